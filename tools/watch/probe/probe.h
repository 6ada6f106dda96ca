// What all parts of the probe share. It runs inside malloc in someone else's process, so it allocates
// nothing, throws nothing, and does without the C++ library.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tables.h"

#define EBB_EXPORT extern "C" [[gnu::visibility("default")]]

namespace ebb::watch::probe {

struct ThreadState {
  shared::Counter* counter = nullptr;  // null until it is taken, and again when the thread ends
  uint64_t random = 0;
  void* java = nullptr;  // the JNIEnv, while this is a Java thread
  bool busy = false;     // the probe itself is running, so what it causes is not sampled
  bool locked = false;
  bool ended = false;
};

// Any other model of thread-local storage may call malloc.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState self;

// Null before the probe's constructor has run, and where no watcher listens.
inline constinit shared::Tables* tables = nullptr;

constexpr uint64_t mix(uint64_t value) { return (value ^ value >> 29U) * 0x9e3779b97f4a7c15; }

// Its high bits are the good ones.
inline uint64_t next_random() {
  return self.random = self.random * 6364136223846793005 + 1442695040888963407;
}

// True with a chance of 2^-shift.
inline bool wins(unsigned shift) { return (next_random() >> 1U) >> (63 - shift) == 0; }

void lock();
void unlock();

// Guards every table. Nothing that may allocate or block is called while it is held.
struct Lock {
  Lock() { lock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { unlock(); }
};

// The definition that a name would have without the probe, or null.
void* find_next(const char* name);
// The C library's own dlsym.
void* look_up(void* handle, const char* name);

template <class Function>
Function* next_of(Function*& cache, const char* name) {
  if (cache == nullptr) cache = reinterpret_cast<Function*>(find_next(name));
  return cache;
}

}  // namespace ebb::watch::probe
