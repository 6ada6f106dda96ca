#include "analysis/run.h"

namespace ebb::watch {

Run::Run(const History& whole, const Circumstances& given)
    : history(whole), circumstances(given), windows_(whole.windows()) {
  if (!circumstances.exited || windows_ < fewest_windows) return;
  // Leave out the program's clearing up, from the last peak on.
  const std::vector<double> total = demand();
  const auto peak = std::max_element(total.rbegin(), total.rbegin() + static_cast<ptrdiff_t>(windows_ / 8));
  windows_ = std::max<size_t>(total.rend() - peak - 1, fewest_windows);
}

Trend Run::trend(const Series& series, double least_growth) const {
  Trend result = trend_of(floors(series), least_growth);
  if (result.rate.bytes_per_second < circumstances.ignore_below) result.shape = Trend::Shape::level;
  return result;
}

std::vector<double> Run::demand() const {
  std::vector<double> total(windows_);
  const auto add = [&](const Series& series) {
    for (size_t i = 0; i < windows_; ++i) total[i] += series.minima()[i];
  };
  if (circumstances.probed) {
    std::ranges::for_each(history.held, add);
  } else {
    for (const Part which : {Part::heap, Part::mappings, Part::runtime, Part::stacks}) add(part(which));
  }
  return total;
}

}  // namespace ebb::watch
