// The malloc family.

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "probe/counters.h"
#include "probe/hooks.h"
#include "probe/names.h"
#include "probe/sampler.h"
#include "probe/samples.h"

namespace ebb::watch::probe {
namespace {

struct Functions {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void (*free)(void*);
  int (*posix_memalign)(void**, size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  void* (*memalign)(size_t, size_t);
  void* (*valloc)(size_t);
  void* (*pvalloc)(size_t);
  size_t (*usable_size)(void*);
};

constinit Functions next{};
constinit bool resolved = false;
constinit bool resolving = false;
constinit bool is_glibc = false;
constinit Module allocator_module;

// Looking the functions up may itself allocate.
alignas(16) constinit std::array<char, 4096> early_blocks{};
constinit size_t early_size = 0;

void* allocate_early(size_t bytes) {
  if (bytes >= early_blocks.size() - early_size) return nullptr;
  void* block = &early_blocks[early_size];
  early_size += (bytes + 15) / 16 * 16;
  return block;
}

bool is_early(const void* block) {
  return reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(&early_blocks) <
         early_blocks.size();
}

// The first allocation comes before any second thread, since starting one allocates.
[[gnu::noinline]] bool resolve() {
  if (resolving) return false;
  resolving = true;
  next_of(next.malloc, "malloc");
  next_of(next.calloc, "calloc");
  next_of(next.realloc, "realloc");
  next_of(next.free, "free");
  next_of(next.posix_memalign, "posix_memalign");
  next_of(next.aligned_alloc, "aligned_alloc");
  next_of(next.memalign, "memalign");
  next_of(next.valloc, "valloc");
  next_of(next.pvalloc, "pvalloc");
  next_of(next.usable_size, "malloc_usable_size");
  const Module module = find_module(reinterpret_cast<const void*>(next.malloc));
  is_glibc = module.holds(find_next("gnu_get_libc_version"));
  if (!is_glibc) allocator_module = module;
  if (!module.holds(reinterpret_cast<const void*>(next.usable_size))) next.usable_size = nullptr;
  resolved = true;
  return true;
}

bool ready() { return resolved || resolve(); }

struct Footprint {
  bool in_arena;
  int64_t bytes;
};

[[gnu::always_inline]] inline Footprint footprint_of(void* block) {
  if (is_glibc) [[likely]] {
    // The word before a block has its size, and a bit that says whether it has a mapping to itself.
    const size_t header = static_cast<const size_t*>(block)[-1];
    return {(header & 2U) == 0, static_cast<int64_t>(header & ~size_t{7})};
  }
  return {false, next.usable_size != nullptr ? static_cast<int64_t>(next.usable_size(block)) : 0};
}

[[gnu::always_inline]] inline void count_block(void* block, int64_t sign) {
  const Footprint footprint = footprint_of(block);
  count(footprint.in_arena, sign * footprint.bytes);
}

[[gnu::always_inline]] inline void* allocated(void* block, size_t bytes, const void* caller) {
  if (block == nullptr) return nullptr;
  count_block(block, 1);
  consider(shared::Source::malloc, block, bytes, caller);
  return block;
}

// Before the allocator has it back, after which another thread may be given the same address.
[[gnu::always_inline]] inline void freeing(void* block) {
  count_block(block, -1);
  blocks::forget(block);
}

[[gnu::always_inline]] inline void* reallocate(void* block, size_t bytes, const void* caller) {
  if (!ready()) return block == nullptr ? allocate_early(bytes) : nullptr;
  if (is_early(block)) {
    void* moved = allocated(next.malloc(bytes), bytes, caller);
    const size_t rest = early_blocks.data() + early_blocks.size() - static_cast<char*>(block);
    return moved != nullptr ? std::memcpy(moved, block, std::min(bytes, rest)) : nullptr;
  }
  if (block == nullptr) return allocated(next.realloc(nullptr, bytes), bytes, caller);
  const Footprint before = footprint_of(block);
  const std::optional<Sample> earlier = blocks::detach(block);
  void* moved = next.realloc(block, bytes);
  if (moved != nullptr) count_block(moved, 1);
  if (moved != nullptr || bytes == 0) count(before.in_arena, -before.bytes);
  consider_resized(shared::Source::malloc, moved, bytes, caller, earlier);
  return moved;
}

}  // namespace

shared::Allocator identify_allocator() {
  ready();
  // Comparing addresses would not do: a program that is not position-independent has a stub for malloc.
  const auto program_malloc = reinterpret_cast<void* (*)(size_t)>(look_up(RTLD_DEFAULT, "malloc"));
  const auto program_free = reinterpret_cast<void (*)(void*)>(look_up(RTLD_DEFAULT, "free"));
  static void* (*real_malloc)(size_t) = nullptr;
  static constinit bool reached = false;
  real_malloc = next.malloc;
  next.malloc = [](size_t bytes) {
    reached = true;
    return real_malloc(bytes);
  };
  program_free(program_malloc(1));
  next.malloc = real_malloc;
  if (!reached) return shared::Allocator::built_in;
  return is_glibc ? shared::Allocator::glibc : shared::Allocator::library;
}

bool is_in_allocator(const void* address) { return allocator_module.holds(address); }

}  // namespace ebb::watch::probe

using namespace ebb::watch::probe;

EBB_EXPORT void* malloc(size_t bytes) noexcept {
  if (!ready()) return allocate_early(bytes);
  return allocated(next.malloc(bytes), bytes, __builtin_return_address(0));
}

EBB_EXPORT void* calloc(size_t count, size_t each) noexcept {
  if (!ready()) return allocate_early(count * each);
  return allocated(next.calloc(count, each), count * each, __builtin_return_address(0));
}

EBB_EXPORT void* realloc(void* block, size_t bytes) noexcept {
  return reallocate(block, bytes, __builtin_return_address(0));
}

EBB_EXPORT void* reallocarray(void* block, size_t count, size_t each) noexcept {
  size_t bytes = 0;
  if (!__builtin_mul_overflow(count, each, &bytes))
    return reallocate(block, bytes, __builtin_return_address(0));
  errno = ENOMEM;
  return nullptr;
}

EBB_EXPORT void free(void* block) noexcept {
  if (block == nullptr || is_early(block) || !ready()) return;
  freeing(block);
  next.free(block);
}

EBB_EXPORT int posix_memalign(void** block, size_t alignment, size_t bytes) noexcept {
  const int error = ready() ? next.posix_memalign(block, alignment, bytes) : ENOMEM;
  if (error == 0) allocated(*block, bytes, __builtin_return_address(0));
  return error;
}

EBB_EXPORT void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return ready() ? allocated(next.aligned_alloc(alignment, bytes), bytes, __builtin_return_address(0))
                 : nullptr;
}

EBB_EXPORT void* memalign(size_t alignment, size_t bytes) noexcept {
  return ready() ? allocated(next.memalign(alignment, bytes), bytes, __builtin_return_address(0)) : nullptr;
}

EBB_EXPORT void* valloc(size_t bytes) noexcept {
  return ready() ? allocated(next.valloc(bytes), bytes, __builtin_return_address(0)) : nullptr;
}

EBB_EXPORT void* pvalloc(size_t bytes) noexcept {
  return ready() ? allocated(next.pvalloc(bytes), bytes, __builtin_return_address(0)) : nullptr;
}
