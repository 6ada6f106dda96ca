// `ebb watch`: whether, and where, a process's native memory grows.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ebb::watch {

struct Options {
  std::vector<std::string> command;
  int pid = 0;  // in place of a command
  std::optional<double> duration;
  std::string json;
  std::string html;
  double ignore_below = 0;  // bytes per second
  bool fail_on_growth = false;
  bool quiet = false;
};

// Returns the exit status, which is usually the command's. It may die of the signal that the command died of.
int watch(const Options& options);

}  // namespace ebb::watch
