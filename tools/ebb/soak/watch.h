// Runs a job in a child process, so that a freeze or a crash becomes a finding.
#pragma once

#include "base/function_ref.h"
#include "ebb/soak/protocol.h"

namespace ebb::cli {

struct Outcome {
  enum class End : uint8_t { finished, failed, froze, crashed };
  End end = End::crashed;
  std::string cause;  // unless it finished
  bool loaded = false;
  int64_t rounds = 0;
  double seconds = 0;
  std::vector<double> memory;    // bytes at each report
  std::vector<int64_t> settled;  // bytes at each `settled` report
  int64_t peak = 0;
  int64_t kept = 0;  // the most that stayed with no handle left
  int64_t threads_left = 0;
  // As `peak` and `kept`. Negative if there is no GPU, or it cannot be measured.
  int64_t gpu_peak = -1;
  int64_t gpu_kept = -1;
};

// The child has frozen once it is silent for `timeout` seconds, and for ten times its slowest round.
Outcome watch_job(const Job& job, double timeout, FunctionRef<void(const Outcome& so_far)> progress);

}  // namespace ebb::cli
