// MPI, and drivers that are built on LLVM, install signal handlers. A host, above all a JVM, needs its own.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <string_view>
#include <vector>

namespace ebb {

// Puts back each handler that one of some libraries has replaced during this object's life.
class SignalKeeper {
 public:
  // Each is a part of a file's name.
  explicit SignalKeeper(std::initializer_list<std::string_view> libraries) : libraries_(libraries) {
    for (int number = 1; number < count; ++number) sigaction(number, nullptr, &before_[number]);
  }
  SignalKeeper(const SignalKeeper&) = delete;
  SignalKeeper& operator=(const SignalKeeper&) = delete;

  ~SignalKeeper() {
    for (int number = 1; number < count; ++number) {
      struct sigaction now{};
      sigaction(number, nullptr, &now);
      // Another of the host's threads may have set one meanwhile.
      if (now.sa_handler != before_[number].sa_handler && is_theirs(now))
        sigaction(number, &before_[number], nullptr);
    }
  }

 private:
  static constexpr int count = 32;

  bool is_theirs(const struct sigaction& action) const {
    Dl_info owner{};
    if (dladdr(reinterpret_cast<void*>(action.sa_handler), &owner) == 0 || owner.dli_fname == nullptr)
      return false;
    const std::string_view path = owner.dli_fname;
    return std::ranges::any_of(
        libraries_, [&](std::string_view name) { return path.find(name) != std::string_view::npos; });
  }

  std::vector<std::string_view> libraries_;
  std::array<struct sigaction, count> before_{};
};

}  // namespace ebb
