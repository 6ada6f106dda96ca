// Whether an amount keeps growing. A leak adds to its floor at a steady rate; a cache or a warm-up slows and
// stops; what waits for a collector comes back down.
#pragma once

#include <span>

#include "report/report.h"

namespace ebb::watch {

// The least that an amount was in each of some equal windows of time.
struct Floors {
  std::span<const double> values;
  double window_seconds = 0;
};

// With fewer, every amount is level.
inline constexpr size_t fewest_windows = 16;

struct Trend {
  enum class Shape : uint8_t {
    level,
    unsettled,  // still gaining, but it is slowing down or began late
    rising,
  };

  Shape shape = Shape::level;
  Rate rate;
  double smallest_visible = 0;  // per second
};

// Growth of less than `least_growth` over the run is not counted.
Trend trend_of(Floors floors, double least_growth);

// A robust slope, from the window at `first` on.
Rate rate_of(Floors floors, size_t first);

// How much higher the floor is at the end than it was at the window `first`.
double gain_since(Floors floors, size_t first);

// The first window from which the amount keeps to the line that it ends on.
size_t warm_up_of(Floors floors);

}  // namespace ebb::watch
