// mmap, mremap and brk as programs call them, and Ebbnet's ledger. glibc's own calls do not come this way.

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

#include "probe/hooks.h"
#include "probe/managed.h"
#include "probe/sampler.h"
#include "probe/samples.h"

extern "C" void* __sbrk(intptr_t change) noexcept;  // NOLINT(readability-identifier-naming): glibc's name

namespace ebb::watch::probe {
namespace {

using shared::Source;

// Set while Ebbnet maps pages, whose blocks it reports one by one.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool for_ledger = false;

size_t whole_pages(size_t bytes) {
  const auto page = static_cast<size_t>(getpagesize());
  return (bytes + page - 1) & ~(page - 1);
}

void forget(const void* start, size_t bytes) {
  ranges::forget(reinterpret_cast<uintptr_t>(start), whole_pages(bytes));
}

// An allocator may map pages while dlsym is calling it. So until the probe has started, calls go straight to
// the kernel.
template <class Result, class... Arguments>
Result call_next(Result (*&cache)(Arguments...), const char* name, long number, Arguments... arguments) {
  if (tables != nullptr) return next_of(cache, name)(arguments...);
  const long result = syscall(number, (long)arguments...);  // NOLINT(*-casting): integers and pointers alike
  return (Result)result;                                    // NOLINT(*-casting)
}

void* (*next_mmap)(void*, size_t, int, int, int, off_t) = nullptr;
int (*next_munmap)(void*, size_t) = nullptr;
int (*next_brk)(void*) = nullptr;

[[gnu::always_inline]] inline void* map(void* address, size_t bytes, int protection, int flags,
                                        int descriptor, off_t offset, const void* caller) {
  void* start = call_next(next_mmap, "mmap", SYS_mmap, address, bytes, protection, flags, descriptor, offset);
  if (start == MAP_FAILED) return start;
  if ((flags & MAP_FIXED) != 0) forget(start, bytes);
  // What the JVM maps is its heap and its own spaces, which the watcher judges by their resident size.
  if (protection == PROT_NONE || for_ledger || is_in_allocator(caller) || java::is_in_jvm(caller))
    return start;
  consider((flags & MAP_ANONYMOUS) != 0 ? Source::mapping : Source::file_mapping, start, whole_pages(bytes),
           caller);
  return start;
}

[[gnu::always_inline]] inline void moved_break(char* from, char* to, const void* caller) {
  if (to < from) ranges::forget(reinterpret_cast<uintptr_t>(to), from - to);
  if (to > from && !is_in_allocator(caller)) consider(Source::brk, from, to - from, caller);
}

}  // namespace

void find_mapping_functions() {
  next_of(next_mmap, "mmap");
  next_of(next_munmap, "munmap");
  next_of(next_brk, "brk");
}

}  // namespace ebb::watch::probe

using namespace ebb::watch::probe;

EBB_EXPORT void* mmap(void* address, size_t bytes, int protection, int flags, int descriptor,
                      off_t offset) noexcept {
  return map(address, bytes, protection, flags, descriptor, offset, __builtin_return_address(0));
}

EBB_EXPORT void* mmap64(void* address, size_t bytes, int protection, int flags, int descriptor,
                        off64_t offset) noexcept {
  return map(address, bytes, protection, flags, descriptor, offset, __builtin_return_address(0));
}

EBB_EXPORT int munmap(void* start, size_t bytes) noexcept {
  forget(start, bytes);
  return call_next(next_munmap, "munmap", SYS_munmap, start, bytes);
}

EBB_EXPORT void* mremap(void* old_start, size_t old_bytes, size_t bytes, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* wanted = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  const auto earlier = ranges::detach(reinterpret_cast<uintptr_t>(old_start), whole_pages(old_bytes));
  auto* start = reinterpret_cast<void*>(syscall(SYS_mremap, old_start, old_bytes, bytes, flags, wanted));
  if (start != MAP_FAILED) forget(start, bytes);
  const void* caller = __builtin_return_address(0);
  const bool counts = start != MAP_FAILED && !is_in_allocator(caller);
  consider_resized(Source::mapping, counts ? start : nullptr, whole_pages(bytes), caller, earlier);
  return start;
}

EBB_EXPORT void* sbrk(intptr_t change) noexcept {
  auto* from = static_cast<char*>(__sbrk(change));
  if (from != MAP_FAILED) moved_break(from, from + change, __builtin_return_address(0));
  return from;
}

EBB_EXPORT int brk(void* to) noexcept {
  auto* from = static_cast<char*>(__sbrk(0));
  const int status = next_of(next_brk, "brk")(to);
  if (status == 0) moved_break(from, static_cast<char*>(to), __builtin_return_address(0));
  return status;
}

// These four are declared in src/memory/watch.h.

EBB_EXPORT void ebb_watch_allocated(const void* block, size_t bytes) noexcept {
  if (self.random == 0) self.random = mix(reinterpret_cast<uintptr_t>(block));
  consider(Source::ledger, block, bytes, __builtin_return_address(0));
}

EBB_EXPORT void ebb_watch_freeing(const void* block) noexcept { blocks::forget(block); }

EBB_EXPORT void ebb_watch_mapping(bool in_progress) noexcept { for_ledger = in_progress; }

EBB_EXPORT void ebb_watch_unloading() noexcept {
  if (tables == nullptr || self.locked) return;
  const Lock lock;
  sites::drop_all_from(Source::ledger);
}
