// From one process's history to a verdict on it, and the sites behind that.
#pragma once

#include <functional>

#include "analysis/history.h"

namespace ebb::watch {

struct Circumstances {
  bool probed = false;
  bool counts_heap = false;  // the probe sees its malloc
  bool is_jvm = false;
  bool exited = false;  // so that its last moments may show it freeing everything
  bool killed = false;  // by SIGKILL, so that a longer run may not be possible
  bool slack_is_in_threads = false;
  double largest_unsampled = 0;  // the bytes that one sample stands for, in the most thinly sampled stratum
  double ignore_below = 0;       // bytes per second
};

struct Findings {
  ProcessReport process;
  std::string advice;
  double run_longer_seconds = 0;
  std::vector<Site> sites;
  std::vector<Site> settled;
  std::vector<std::string> notes;
};

inline constexpr double shortest_run_seconds = 4;

// `stacks_of` gives a site of the history its kind and its stacks.
Findings judge(const History& history, const Circumstances& circumstances,
               const std::function<Site(size_t)>& stacks_of);

}  // namespace ebb::watch
