#include "analysis/trend.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace ebb::watch {
namespace {

constexpr size_t segment_count = 12;
constexpr size_t step_count = segment_count - 1;
// In standard errors. A random walk passes it once in 4,000 tries.
constexpr double significance = 5;
constexpr double student_95 = 2.23;

// The end of a run, cut into segments, with the minimum of each.
class Segments {
 public:
  Segments(Floors floors, size_t first) {
    const size_t size = floors.values.size();
    first = std::min(first, size - segment_count);
    for (size_t i = 0; i < segment_count; ++i) {
      const size_t from = first + (size - first) * i / segment_count;
      const size_t to = first + (size - first) * (i + 1) / segment_count;
      minima_[i] = std::ranges::min(floors.values.subspan(from, to - from));
      seconds_[i] = static_cast<double>(from) * floors.window_seconds;
    }
  }

  double last() const { return minima_.back(); }
  double growth() const { return minima_.back() - minima_.front(); }
  double seconds() const { return seconds_.back() - seconds_.front(); }
  double step(size_t i) const { return minima_[i + 1] - minima_[i]; }
  double slope(size_t from, size_t to) const {
    return (minima_[to] - minima_[from]) / (seconds_[to] - seconds_[from]);
  }

  // Theil and Sen's: the median over all pairs.
  double median_slope() const {
    std::vector<double> slopes;
    for (size_t to = 1; to < segment_count; ++to) {
      for (size_t from = 0; from < to; ++from) slopes.push_back(slope(from, to));
    }
    std::ranges::sort(slopes);
    return slopes[slopes.size() / 2];
  }

  // From the scatter of the steps, not of the levels, which is right for an amount that wanders.
  double standard_error() const {
    double sum = 0;
    for (size_t i = 0; i < step_count; ++i) sum += std::pow(slope(i, i + 1) - slope(0, step_count), 2);
    return std::sqrt(sum / (step_count - 1) / step_count);
  }

  // The same from neighbouring steps alone, so that a curve is not taken for noise.
  double local_error() const {
    double sum = 0;
    for (size_t i = 1; i < step_count; ++i) sum += std::pow(slope(i, i + 1) - slope(i - 1, i), 2);
    return std::sqrt(sum / 2 / (step_count - 1) / step_count);
  }

  size_t rises() const {
    size_t count = 0;
    for (size_t i = 0; i < step_count; ++i) count += step(i) > growth() / 100 ? 1 : 0;
    return count;
  }

  // A leak of a few large blocks has too few steps for statistics.
  bool is_staircase() const {
    for (size_t i = 0; i < step_count; ++i) {
      if (step(i) < -growth() / 100 || step(i) > growth() * 0.4) return false;
    }
    return rises() >= 5;
  }

  double median_step_slope(size_t from, size_t to) const {
    std::vector<double> slopes;
    for (size_t i = from; i < to; ++i) slopes.push_back(slope(i, i + 1));
    std::ranges::sort(slopes);
    return slopes[slopes.size() / 2];
  }

  // What the usual step would add up to, which leaves out a burst, or a cache that filled along the way.
  double usual_growth() const { return median_step_slope(0, step_count) * seconds(); }

  // Nearly every step is up, and none is down.
  bool is_relentless() const {
    size_t small = 0;
    for (size_t i = 0; i < step_count; ++i) {
      if (step(i) < -usual_growth() / 100) return false;
      small += step(i) <= usual_growth() / 100 ? 1 : 0;
    }
    return small <= 2;
  }

  Rate rate() const {
    const double centre = median_slope();
    const double margin = student_95 * standard_error();
    return {centre, centre - margin, centre + margin};
  }

 private:
  std::array<double, segment_count> minima_{};
  std::array<double, segment_count> seconds_{};
};

// What survives from each window to the end.
std::vector<double> survivors(std::span<const double> values) {
  std::vector<double> result(values.begin(), values.end());
  for (size_t i = result.size() - 1; i-- > 0;) result[i] = std::min(result[i], result[i + 1]);
  return result;
}

// The share of the run, at its end, in which the floor rose by no more than `tolerance`.
double quiet_share(std::span<const double> values, double tolerance) {
  const std::vector<double> floor = survivors(values);
  const auto quiet = floor.end() - std::ranges::lower_bound(floor, floor.back() - tolerance);
  return static_cast<double>(quiet - 1) / static_cast<double>(values.size());
}

// `least_ratio` is that of the later rate to the earlier, below which the growth counts as slowing.
bool rises_steadily(Floors floors, size_t first, double least_growth, double least_ratio) {
  const Segments segments(floors, first);
  constexpr size_t half = segment_count / 2;
  // A program may pause before it exits.
  constexpr double usual_pause = 0.12;
  if (segments.usual_growth() >= least_growth && segments.is_relentless() &&
      segments.median_step_slope(half, step_count) >= least_ratio * segments.median_step_slope(0, half - 1) &&
      quiet_share(floors.values, segments.usual_growth() / 100) <= usual_pause) {
    return true;
  }

  if (segments.growth() < least_growth) return false;
  if (segments.slope(0, step_count) < significance * segments.standard_error() && !segments.is_staircase()) {
    return false;
  }
  const double early = segments.slope(0, half - 1);
  const double late = segments.slope(half, step_count);
  if (late + segments.local_error() < least_ratio * early) return false;
  // A staircase is still between its steps.
  const double span = 1 - static_cast<double>(first) / static_cast<double>(floors.values.size());
  const double longest_pause = std::max(usual_pause, 1.5 * span / static_cast<double>(segments.rises()));
  return quiet_share(floors.values, segments.growth() / 100) <= longest_pause;
}

// Whether the last quarter went, in more than one step, well above all that came before.
bool is_still_gaining(Floors floors, double least_gain) {
  const size_t size = floors.values.size();
  const size_t quarter = size / 4 * 3;
  const double before = std::ranges::max(floors.values.subspan(size / 10, quarter - size / 10));
  const std::vector<double> floor = survivors(floors.values);
  const double end = floor[size - 1 - size / 24];
  const double gain = end - before;
  if (gain < least_gain || gain < 0.03 * (end - floor[size / 10])) return false;
  for (size_t i = quarter; i + 1 < size; ++i) {
    if (floor[i + 1] - floor[i - 1] > 0.6 * gain) return false;
  }
  return true;
}

}  // namespace

Trend trend_of(Floors floors, double least_growth) {
  const size_t size = floors.values.size();
  if (size < fewest_windows) return {};
  const Segments most(floors, size / 4);
  Trend trend{.rate = most.rate()};
  trend.smallest_visible = std::max(least_growth / most.seconds(), significance * most.local_error());

  // Growth as the logarithm of time, which is how a warm-up tails off, has ratios of 0.5 and 0.7.
  if (rises_steadily(floors, size / 4, least_growth, 0.6)) {
    trend.shape = Trend::Shape::rising;
    const Rate late = rate_of(floors, size / 2);
    // The warm-up may reach into the span.
    if (late.high - late.low < (trend.rate.high - trend.rate.low) / 3) trend.rate = late;
  } else if (most.last() > std::ranges::max(floors.values.subspan(size / 10, size / 2 - size / 10)) &&
             rises_steadily(floors, size / 2, least_growth, 0.78)) {
    trend.shape = Trend::Shape::rising;
    trend.rate = rate_of(floors, size / 2);
  } else if (is_still_gaining(floors, 4 * least_growth)) {
    trend.shape = Trend::Shape::unsettled;
    trend.rate = rate_of(floors, size / 4 * 3);
  }
  return trend;
}

Rate rate_of(Floors floors, size_t first) {
  return floors.values.size() < segment_count ? Rate{} : Segments(floors, first).rate();
}

double gain_since(Floors floors, size_t first) {
  if (first >= floors.values.size()) return 0;
  const std::vector<double> floor = survivors(floors.values);
  return floor[std::max(first, floor.size() - 1 - floor.size() / 24)] - floor[first];
}

size_t warm_up_of(Floors floors) {
  const size_t size = floors.values.size();
  if (size < fewest_windows) return 0;
  const std::vector<double> floor = survivors(floors.values);
  const Segments end(floors, size / 3 * 2);
  const double step = std::max(end.median_slope(), 0.0) * floors.window_seconds;
  const double tolerance = 0.03 * end.last() + end.local_error() * end.seconds();
  const size_t anchor = size / 4 * 3;
  size_t first = anchor;
  const auto expected = [&](size_t i) { return floor[anchor] - step * static_cast<double>(anchor - i); };
  while (first > 0 && floor[first - 1] >= expected(first - 1) - tolerance) --first;
  return first;
}

}  // namespace ebb::watch
