// What the system says about this process, and threads for tests.
#pragma once

#include <cstdint>
#include <functional>

namespace ebb::test {

// A sanitizer has its own heap, threads and address space, which hide the library's.
#ifdef EBB_SANITIZED
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

inline constexpr int64_t mebibyte = int64_t{1} << 20;

// Anonymous and shared pages, so not the code.
int64_t resident_bytes();
int64_t address_space_bytes();

// Leaves out threads that have been joined but that the kernel still lists.
int running_threads();

// Runs body(0) to body(count - 1), each on a thread of its own, and starts them together.
void on_threads(int count, const std::function<void(int)>& body);

}  // namespace ebb::test
