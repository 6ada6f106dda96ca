// Small objects, on pages of the library's own, so that the host's malloc heap is never left fragmented.
#pragma once

#include <cstddef>

namespace ebb::slab {

// Requests above this get a mapping of their own.
inline constexpr size_t largest_class = 15 << 10;

// Aligned to 16 bytes, and to 64 if `bytes` is a multiple of 64. Null if the system refuses.
void* allocate(size_t bytes) noexcept;
void free(void* object) noexcept;

// Unmaps the few empty pages that are kept for reuse.
void trim() noexcept;

// Unmaps every page, live objects included. Only for when the library is being unloaded.
void unmap_everything() noexcept;

}  // namespace ebb::slab
