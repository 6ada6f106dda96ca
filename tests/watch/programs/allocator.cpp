// An allocator for one thread that takes its pages from mmap, and never reuses a block.

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

extern "C" {

void* malloc(size_t bytes) noexcept {
  static char* next = nullptr;
  static size_t room = 0;
  const size_t taken = (bytes + 31) / 16 * 16;
  if (taken > room) {
    room = std::max<size_t>(taken, 64 << 10);
    next =
        static_cast<char*>(mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  }
  char* header = next;
  next += taken;
  room -= taken;
  std::memcpy(header, &bytes, sizeof bytes);
  return header + 16;
}

size_t malloc_usable_size(void* block) noexcept { return static_cast<size_t*>(block)[-2]; }

void free(void*) noexcept {}

void* calloc(size_t count, size_t each) noexcept { return malloc(count * each); }

void* realloc(void* block, size_t bytes) noexcept {
  void* moved = malloc(bytes);
  return block != nullptr ? std::memcpy(moved, block, std::min(bytes, malloc_usable_size(block))) : moved;
}
}
