// The command under watch, started as it would be without the watcher, but for the probe.
#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace ebb::watch {

// A shell would exit with `status` in this case.
struct LaunchError {
  int status;
  std::string message;
};

class Child {
 public:
  // `mask` is the set of blocked signals that it is to start with. Throws LaunchError.
  Child(const std::vector<std::string>& command, const std::string& address, const sigset_t& mask);

  int pid() const { return pid_; }
  // As waitpid gives it, once it has ended. Does not wait.
  std::optional<int> status();

 private:
  int pid_ = 0;
  std::optional<int> status_;
};

// "exited with status 0" or the like.
std::string ending_text(int status);

// Dies of the signal that the child died of, if it did. Otherwise returns its exit status.
int pass_on(int status);

}  // namespace ebb::watch
