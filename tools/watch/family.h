// The processes under one watch, and the report on them all.
#pragma once

#include <map>

#include "ebb/gpu_meter.h"
#include "observe/listener.h"
#include "observe/target.h"

namespace ebb::watch {

class Family {
 public:
  // `launched` says that the first process was started under the probe. `ignore_below` is in bytes per
  // second.
  Family(int first_pid, bool launched, double ignore_below);

  void welcome(const Listener::Arrival& arrival);
  // Takes a reading of each process. `seconds` is since the watch began.
  void observe(double seconds);
  void note_killed(int pid) { killed_ = pid; }

  std::vector<int> living() const;
  bool is_alive(int pid) const { return targets_.contains(pid); }

  // All but the command and the ending. Naming the native frames takes a while.
  Report report(double seconds, bool with_symbols);

 private:
  struct Outcome {
    Findings findings;
    double seconds_watched;
    double end;
  };

  void look_for_children();
  void retire(const Target& target, double seconds);
  Outcome outcome_of(const Target& target, double seconds, bool exited) const;

  bool launched_;
  double ignore_below_;
  int killed_ = 0;
  double seconds_ = 0;
  double next_search_ = 0;
  double next_gpu_reading_ = 0;
  std::map<int, Target> targets_;
  // Those that ended since the last reading. Whether one was killed may not be known yet.
  std::vector<Target> just_ended_;
  std::vector<Outcome> ended_;
  Symbols symbols_;
  cli::GpuMeter gpu_;
  std::map<int, double> gpu_bytes_;
};

}  // namespace ebb::watch
