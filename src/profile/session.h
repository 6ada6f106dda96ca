// The process's one profiler. It has no thread: whoever records an event also writes those that are due. Any
// thread may call any function. The child of a fork starts with the profiler stopped and empty.
#pragma once

#include "profile/span.h"
#include "profile/statistics.h"

namespace ebb::profile {

struct Settings {
  unsigned subjects = subject::symbolic | subject::api | subject::memory;
  std::string filename = "profile.json";  // empty for no trace
  bool continuous_dump = false;
  double dump_period = 1;  // in seconds
  bool aggregate_stats = false;
};

// Ends the trace so far. The next one replaces the file when the profiler runs.
void configure(Settings settings);

void run();
void stop();
void set_paused(bool paused);

// Writes what is pending, and stops if `finished`. Fails if events could not be written since the last dump.
void dump(bool finished);

// Empty without Settings::aggregate_stats.
std::string print_statistics(const PrintOptions& options, bool reset);

// Each does nothing unless its subject is being recorded.
void record_duration(unsigned subject, const Duration& duration);
void record_count(const Count& count);
void record_marker(const Marker& marker);
// Records the figures of the ledger that have changed.
void sample_memory();

}  // namespace ebb::profile
