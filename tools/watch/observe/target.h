// One program in one process, for as long as it is watched. An exec starts another.
#pragma once

#include <memory>

#include "analysis/verdict.h"
#include "observe/probe_reader.h"
#include "observe/proc.h"
#include "observe/symbols.h"

namespace ebb::watch {

class Target {
 public:
  enum class State : uint8_t { running, ended, replaced };

  // `probe` may be null.
  Target(int pid, std::unique_ptr<ProbeReader> probe);

  // Adds a reading to its history. `seconds` is since the watch began.
  State observe(double seconds, std::optional<double> gpu_bytes, Symbols& symbols);

  int pid() const { return pid_; }
  bool has_history() const { return history_.windows() > 0; }
  double seconds_watched() const { return history_.end() - history_.start(); }

  // Needs a history. The caller says how it ended, and what growth to ignore.
  Findings judge(Circumstances circumstances) const;
  // What could not be seen in it.
  std::vector<std::string> limits(bool expected_probe) const;

 private:
  bool read_residency();

  int pid_;
  std::optional<uint64_t> start_time_;
  std::string command_;
  std::string obstacle_;
  std::unique_ptr<ProbeReader> probe_;
  bool has_gpu_ = false;
  bool may_read_mappings_ = true;
  double next_residency_ = 0;
  std::array<double, 4> residency_costs_{};  // the latest few, in seconds
  Residency residency_;
  Reading reading_;
  History history_;
};

// The note for a program that runs without the probe. `obstacle` may be empty.
std::string unprobed_note(std::string_view program, std::string_view obstacle);

}  // namespace ebb::watch
