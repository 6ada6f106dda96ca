#include "analysis/history.h"

#include <algorithm>
#include <cmath>

namespace ebb::watch {

void Series::note(size_t window, size_t skipped, double value) {
  if (window < minima_.size()) {
    minima_[window] = std::min(minima_[window], value);
  } else {
    minima_.resize(window - skipped, latest_);
    for (size_t i = 1; i <= skipped; ++i) {
      minima_.push_back(std::lerp(latest_, value, static_cast<double>(i) / static_cast<double>(skipped + 1)));
    }
    minima_.push_back(value);
  }
  latest_ = value;
}

void Series::merge_pairs() {
  const size_t size = minima_.size();
  for (size_t i = 0; i < size; i += 2)
    minima_[i / 2] = std::min(minima_[i], minima_[std::min(i + 1, size - 1)]);
  minima_.resize((size + 1) / 2);
}

void History::widen() {
  window_seconds_ *= 2;
  for (Series& series : parts) series.merge_pairs();
  for (Series& series : held) series.merge_pairs();
  for (Series* series : {&threads, &descriptors, &gpu_bytes}) series->merge_pairs();
  for (SiteHistory& site : sites) site.bytes.merge_pairs();
}

void History::add(double seconds, const Reading& reading) {
  if (windows() == 0) start_ = seconds;
  end_ = seconds;
  // Readings come once in each of the first windows. The half keeps them clear of the edges.
  const double elapsed = seconds - start_ + first_window_seconds / 2;
  while (elapsed >= window_seconds_ * most_windows) widen();
  const auto window = static_cast<size_t>(elapsed / window_seconds_);
  const size_t skipped = window - std::min(window, windows());

  for (size_t i = 0; i < part_count; ++i) parts[i].note(window, skipped, reading.parts[i]);
  threads.note(window, skipped, reading.threads);
  descriptors.note(window, skipped, reading.descriptors);
  gpu_bytes.note(window, skipped, reading.gpu_bytes);

  std::array<double, kind_count> sums{};
  std::array<double, kind_count> variances{};
  sites.resize(std::max(sites.size(), reading.sites.size()));
  for (size_t i = 0; i < reading.sites.size(); ++i) {
    const Reading::Site& now = reading.sites[i];
    SiteHistory& site = sites[i];
    if (site.latest.generation != now.generation) site = {};
    site.latest = now;
    site.largest_variance = std::max(site.largest_variance, now.variance);
    // Most sites never hold anything for long enough to be seen.
    if (now.bytes > 0 || !site.bytes.minima().empty()) site.bytes.note(window, skipped, now.bytes);
    sums[static_cast<size_t>(now.kind)] += now.bytes;
    variances[static_cast<size_t>(now.kind)] += now.variance;
  }
  sums[static_cast<size_t>(Site::Kind::malloc)] = reading.live_heap;
  variances[static_cast<size_t>(Site::Kind::malloc)] = 0;
  for (size_t i = 0; i < kind_count; ++i) {
    held[i].note(window, skipped, sums[i]);
    largest_variances[i] = std::max(largest_variances[i], variances[i]);
  }
}

}  // namespace ebb::watch
