// Process-wide state that is never destroyed, because a host's threads may still call us during exit().
#pragma once

#include <cstddef>
#include <new>

namespace ebb {

// The one instance of T, made on first use. Unloading the library unmaps whatever it allocated.
template <class T>
T& immortal() {
  alignas(T) static std::byte bytes[sizeof(T)];
  static T* const instance = new (bytes) T();
  return *instance;
}

}  // namespace ebb
