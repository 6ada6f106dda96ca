#include "memory/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "memory/watch.h"

namespace ebb::pages {

size_t rounded(size_t bytes) noexcept {
  const auto page = static_cast<size_t>(getpagesize());
  return (bytes + page - 1) & ~(page - 1);
}

std::byte* map(size_t bytes, size_t alignment) noexcept {
  if (bytes >= huge_page) alignment = std::max(alignment, huge_page);
  const size_t slack = rounded(alignment) - rounded(1);
  watch_hooks::mapping(true);
  void* mapping = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  watch_hooks::mapping(false);
  if (mapping == MAP_FAILED) return nullptr;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) & (alignment - 1);
  std::byte* start = static_cast<std::byte*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  if (slack > lead) munmap(start + bytes, slack - lead);
  // Where huge pages are always on, the kernel would merge small neighbours into one, and keep resident
  // what nothing has touched.
  madvise(start, bytes, bytes >= huge_page ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return start;
}

void unmap(void* start, size_t bytes) noexcept { munmap(start, bytes); }

void populate([[maybe_unused]] void* start, [[maybe_unused]] size_t bytes) noexcept {
#ifdef MADV_POPULATE_WRITE
  madvise(start, bytes, MADV_POPULATE_WRITE);
#endif
}

}  // namespace ebb::pages
