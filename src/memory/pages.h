// Anonymous mappings: the only place where the library asks the system for memory.
#pragma once

#include <cstddef>

namespace ebb::pages {

inline constexpr size_t huge_page = size_t{2} << 20;

// `bytes` rounded up to whole pages.
size_t rounded(size_t bytes) noexcept;

// `bytes` is a whole number of pages and `alignment` a power of two. Null if the system refuses. Extents of
// a huge page or more are aligned for huge pages and advised to use them.
std::byte* map(size_t bytes, size_t alignment = 1) noexcept;
void unmap(void* start, size_t bytes) noexcept;

// Faults pages in with one call, which is much cheaper than touching them one by one.
void populate(void* start, size_t bytes) noexcept;

}  // namespace ebb::pages
