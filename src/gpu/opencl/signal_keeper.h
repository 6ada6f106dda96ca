// Drivers that are built on LLVM install signal handlers as they start and compile. A host, above all a JVM,
// needs its own.
#pragma once

#include <dlfcn.h>

#include <array>
#include <csignal>
#include <string_view>

namespace ebb::gpu {

// Puts back each handler that such a driver has replaced during this object's life.
class SignalKeeper {
 public:
  SignalKeeper() {
    for (int number = 1; number < count; ++number) sigaction(number, nullptr, &before_[number]);
  }
  SignalKeeper(const SignalKeeper&) = delete;
  SignalKeeper& operator=(const SignalKeeper&) = delete;

  ~SignalKeeper() {
    for (int number = 1; number < count; ++number) {
      struct sigaction now{};
      sigaction(number, nullptr, &now);
      // Another of the host's threads may have set one meanwhile.
      if (now.sa_handler != before_[number].sa_handler && is_drivers(now))
        sigaction(number, &before_[number], nullptr);
    }
  }

 private:
  static constexpr int count = 32;

  static bool is_drivers(const struct sigaction& action) {
    Dl_info owner{};
    if (dladdr(reinterpret_cast<void*>(action.sa_handler), &owner) == 0 || owner.dli_fname == nullptr)
      return false;
    const std::string_view path = owner.dli_fname;
    return path.find("libLLVM") != std::string_view::npos || path.find("libpocl") != std::string_view::npos;
  }

  std::array<struct sigaction, count> before_{};
};

}  // namespace ebb::gpu
