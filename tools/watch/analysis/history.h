// What one process held over time. Its size is bounded: as the watch goes on, the windows widen.
#pragma once

#include <vector>

#include "analysis/trend.h"
#include "report/report.h"

namespace ebb::watch {

inline constexpr size_t kind_count = 4;  // of Site::Kind

// The least that an amount was in each window.
class Series {
 public:
  // It was zero until its first value. `skipped` windows before this one had no reading, and are
  // interpolated.
  void note(size_t window, size_t skipped, double value);
  void merge_pairs();

  const std::vector<double>& minima() const { return minima_; }

 private:
  std::vector<double> minima_;
  double latest_ = 0;
};

// What a process holds at one moment.
struct Reading {
  struct Site {
    uint32_t generation = 0;  // changes when its place is given to another stack
    watch::Site::Kind kind = watch::Site::Kind::malloc;
    double bytes = 0;
    double blocks = 0;
    double variance = 0;  // of `bytes`, which is an estimate
  };

  Parts parts{};
  double threads = 0;
  double descriptors = 0;
  double gpu_bytes = 0;

  // The rest needs a probe.
  double live_heap = 0;  // exact, and resident or not
  std::vector<Site> sites;
};

struct SiteHistory {
  Reading::Site latest;
  double largest_variance = 0;
  Series bytes;
};

class History {
 public:
  static constexpr double first_window_seconds = 0.1;
  static constexpr size_t most_windows = 128;

  // `seconds` is since the watch began.
  void add(double seconds, const Reading& reading);

  double start() const { return start_; }
  double end() const { return end_; }
  double window_seconds() const { return window_seconds_; }
  size_t windows() const { return threads.minima().size(); }

  std::array<Series, part_count> parts;
  // By Site::Kind. That of malloc is exact, and the others are the sums of their sites.
  std::array<Series, kind_count> held;
  std::array<double, kind_count> largest_variances{};
  Series threads;
  Series descriptors;
  Series gpu_bytes;
  std::vector<SiteHistory> sites;

 private:
  void widen();

  double start_ = 0;
  double end_ = 0;
  double window_seconds_ = first_window_seconds;
};

}  // namespace ebb::watch
