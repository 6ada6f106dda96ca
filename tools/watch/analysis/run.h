// The part of a history that is judged, and the least growth that counts in it.
#pragma once

#include <algorithm>

#include "analysis/verdict.h"

namespace ebb::watch {

inline constexpr double kibibyte = 1024;
inline constexpr double mebibyte = 1024 * kibibyte;

// Over a run, less than these is what warming up leaves in any program.
inline constexpr double least_site_growth = 16 * kibibyte;
inline constexpr double least_total_growth = 256 * kibibyte;
// The JVM's compilers and collectors go on adding to their tables for minutes.
inline constexpr double least_jvm_growth = 8 * mebibyte;

class Run {
 public:
  Run(const History& whole, const Circumstances& given);

  size_t windows() const { return windows_; }
  double seconds() const { return static_cast<double>(windows_) * history.window_seconds(); }

  Floors floors(const Series& series) const {
    return {std::span(series.minima()).first(std::min(windows_, series.minima().size())),
            history.window_seconds()};
  }
  const Series& part(Part which) const { return history.parts[static_cast<size_t>(which)]; }
  const Series& held(Site::Kind kind) const { return history.held[static_cast<size_t>(kind)]; }

  // Level if it is slower than the user cares about.
  Trend trend(const Series& series, double least_growth) const;
  // Since the first quarter.
  double gain(const Series& series) const { return gain_since(floors(series), windows_ / 4); }
  // What the program has asked for, which is steadier than what is resident. Without a probe, the latter.
  std::vector<double> demand() const;

  const History& history;
  const Circumstances& circumstances;

 private:
  size_t windows_;
};

}  // namespace ebb::watch
