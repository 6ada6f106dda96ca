// Tells the probe of `ebb watch`, in a process that has one, about the blocks that bypass malloc.
#pragma once

#include <cstddef>

extern "C" {
[[gnu::weak, gnu::visibility("default")]] void ebb_watch_allocated(const void* block, size_t bytes) noexcept;
[[gnu::weak, gnu::visibility("default")]] void ebb_watch_freeing(const void* block) noexcept;
[[gnu::weak, gnu::visibility("default")]] void ebb_watch_mapping(bool in_progress) noexcept;
[[gnu::weak, gnu::visibility("default")]] void ebb_watch_unloading() noexcept;
}

namespace ebb::watch_hooks {

template <class T>
T* allocated(T* block, size_t bytes) noexcept {
  if (ebb_watch_allocated != nullptr && block != nullptr) ebb_watch_allocated(block, bytes);
  return block;
}

inline void freeing(const void* block) noexcept {
  if (ebb_watch_freeing != nullptr) ebb_watch_freeing(block);
}

// Around a call of mmap, whose pages would otherwise be counted twice.
inline void mapping(bool in_progress) noexcept {
  if (ebb_watch_mapping != nullptr) ebb_watch_mapping(in_progress);
}

// Every block is gone, freed or not.
inline void unloading() noexcept {
  if (ebb_watch_unloading != nullptr) ebb_watch_unloading();
}

}  // namespace ebb::watch_hooks
