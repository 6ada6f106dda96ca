// Sleeping on a word until another thread changes it. Unlike a condition variable, this survives fork.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <ctime>

namespace ebb {

// Returns false if the time ran out. It may also return early for no reason.
inline bool sleep_while_equal(std::atomic<uint32_t>& word, uint32_t value, int milliseconds) {
  const timespec timeout{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, &timeout, nullptr, 0) == 0 ||
         errno != ETIMEDOUT;
}

inline void wake_all(std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace ebb
