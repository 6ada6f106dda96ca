// Puts the library's small objects on its own slabs, out of the host's heap. exports.map keeps these
// operators from the host, and the host's from us. A sanitizer needs to see each allocation, so it keeps its
// own.
#ifndef EBB_SANITIZED

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>

#include "memory/slab.h"

namespace {

using std::align_val_t;
using std::nothrow_t;

// What slab::allocate() gives to a size that is a multiple of it.
constexpr size_t slab_alignment = 64;

void* allocate(size_t bytes) noexcept { return ebb::slab::allocate(std::max<size_t>(bytes, 1)); }

void* allocate(size_t bytes, align_val_t wanted) noexcept {
  const auto alignment = static_cast<size_t>(wanted);
  if (bytes > PTRDIFF_MAX) return nullptr;
  bytes = (std::max<size_t>(bytes, 1) + slab_alignment - 1) / slab_alignment * slab_alignment;
  if (alignment <= slab_alignment) return allocate(bytes);
  // The object goes at the next boundary, and the address to free goes just before it.
  auto* start = static_cast<std::byte*>(allocate(bytes + alignment));
  if (start == nullptr) return nullptr;
  void* object = start + (alignment - reinterpret_cast<uintptr_t>(start) % alignment);
  static_cast<void**>(object)[-1] = start;
  return object;
}

void release(void* object) noexcept {
  if (object != nullptr) ebb::slab::free(object);
}

void release(void* object, align_val_t alignment) noexcept {
  const bool shifted = object != nullptr && static_cast<size_t>(alignment) > slab_alignment;
  release(shifted ? static_cast<void**>(object)[-1] : object);
}

void* or_throw(void* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

}  // namespace

void* operator new(size_t bytes) { return or_throw(allocate(bytes)); }
void* operator new[](size_t bytes) { return or_throw(allocate(bytes)); }
void* operator new(size_t bytes, const nothrow_t&) noexcept { return allocate(bytes); }
void* operator new[](size_t bytes, const nothrow_t&) noexcept { return allocate(bytes); }
void* operator new(size_t bytes, align_val_t to) { return or_throw(allocate(bytes, to)); }
void* operator new[](size_t bytes, align_val_t to) { return or_throw(allocate(bytes, to)); }
void* operator new(size_t bytes, align_val_t to, const nothrow_t&) noexcept { return allocate(bytes, to); }
void* operator new[](size_t bytes, align_val_t to, const nothrow_t&) noexcept { return allocate(bytes, to); }

void operator delete(void* object) noexcept { release(object); }
void operator delete[](void* object) noexcept { release(object); }
void operator delete(void* object, size_t) noexcept { release(object); }
void operator delete[](void* object, size_t) noexcept { release(object); }
void operator delete(void* object, const nothrow_t&) noexcept { release(object); }
void operator delete[](void* object, const nothrow_t&) noexcept { release(object); }
void operator delete(void* object, align_val_t to) noexcept { release(object, to); }
void operator delete[](void* object, align_val_t to) noexcept { release(object, to); }
void operator delete(void* object, size_t, align_val_t to) noexcept { release(object, to); }
void operator delete[](void* object, size_t, align_val_t to) noexcept { release(object, to); }
void operator delete(void* object, align_val_t to, const nothrow_t&) noexcept { release(object, to); }
void operator delete[](void* object, align_val_t to, const nothrow_t&) noexcept { release(object, to); }

#endif
