#include "analysis/suspects.h"

#include <cmath>

namespace ebb::watch {
namespace {

constexpr size_t most_sites = 100;
constexpr size_t most_settled = 5;

struct Candidate {
  size_t index;
  Rate rate;
  double rank;
};

class Sorter {
 public:
  Sorter(const Run& run, const std::function<Site(size_t)>& stacks_of) : run_(run), stacks_of_(stacks_of) {}

  Suspects sort() {
    for (size_t i = 0; i < run_.history.sites.size(); ++i) place(i);
    drop_transfers();
    return {describe(rising_, most_sites), describe(unsettled_, most_sites),
            describe(settled_, most_settled)};
  }

  std::vector<Site> gainers(size_t first) const {
    std::vector<Candidate> candidates;
    const double seconds = static_cast<double>(run_.windows() - first) * run_.history.window_seconds();
    for (size_t i = 0; i < run_.history.sites.size(); ++i) {
      const Floors floors = run_.floors(run_.history.sites[i].bytes);
      const double gain = gain_since(floors, first);
      if (gain < least_site_growth) continue;
      const Rate fitted = rate_of(floors, first);
      const double margin = fitted.high - fitted.bytes_per_second;
      candidates.push_back({i, {gain / seconds, gain / seconds - margin, gain / seconds + margin}, gain});
    }
    return describe(candidates, most_sites);
  }

 private:
  void place(size_t index) {
    const SiteHistory& site = run_.history.sites[index];
    const Floors floors = run_.floors(site.bytes);
    if (floors.values.empty() || floors.values.back() < least_site_growth) return;
    const double least = std::max(least_site_growth, 3 * std::sqrt(site.largest_variance));
    Trend trend = run_.trend(site.bytes, least);
    if (trend.shape != Trend::Shape::level && run_.circumstances.is_jvm &&
        belongs_to_jvm(stacks_of_(index))) {
      trend = run_.trend(site.bytes, std::max(least, least_jvm_growth));
    }
    if (trend.shape == Trend::Shape::rising)
      rising_.push_back({index, trend.rate, trend.rate.bytes_per_second});
    if (trend.shape == Trend::Shape::unsettled) {
      unsettled_.push_back({index, trend.rate, trend.rate.bytes_per_second});
    }

    // What was there almost from the start is the program's loading, not its filling.
    const double filled = gain_since(floors, std::min<size_t>(run_.windows() / 32, 2));
    if (trend.shape == Trend::Shape::level && run_.windows() >= fewest_windows &&
        filled >= std::max(mebibyte, least)) {
      settled_.push_back({index, rate_of(floors, run_.windows() / 4 * 3), floors.values.back()});
    }
  }

  // When a full cache's entries are replaced from another stack, that one grows and the process does not.
  void drop_transfers() {
    for (size_t kind = 0; kind < kind_count; ++kind) {
      const auto is_of_kind = [&](const Candidate& candidate) {
        return static_cast<size_t>(run_.history.sites[candidate.index].latest.kind) == kind;
      };
      for (std::vector<Candidate>* list : {&rising_, &unsettled_}) {
        double sum = 0;
        for (const Candidate& candidate : *list) sum += is_of_kind(candidate) ? candidate.rank : 0;
        const Floors total = run_.floors(run_.history.held[kind]);
        const size_t first = list == &rising_ ? run_.windows() / 4 : run_.windows() / 4 * 3;
        // A slow fall in the total proves nothing, since the JVM gives back what its compilers used.
        const Rate rate = rate_of(total, first);
        if (rate.high < sum / 3 && rate.low > -sum / 3) std::erase_if(*list, is_of_kind);
      }
    }
  }

  std::vector<Site> describe(std::vector<Candidate>& candidates, size_t most) const {
    std::ranges::sort(candidates, std::greater(), &Candidate::rank);
    std::vector<Site> sites;
    for (const Candidate& candidate : std::span(candidates).first(std::min(most, candidates.size()))) {
      const SiteHistory& history = run_.history.sites[candidate.index];
      Site site = stacks_of_(candidate.index);
      site.rate = candidate.rate;
      site.live_bytes = run_.floors(history.bytes).values.back();
      if (history.latest.bytes > 0) {
        site.blocks_per_second = site.rate.bytes_per_second * history.latest.blocks / history.latest.bytes;
      }
      const std::span<const double> values = run_.floors(history.bytes).values;
      site.history.assign(values.begin(), values.end());
      site.history.resize(run_.windows(), site.live_bytes);
      sites.push_back(std::move(site));
    }
    return sites;
  }

  const Run& run_;
  const std::function<Site(size_t)>& stacks_of_;
  std::vector<Candidate> rising_, unsettled_, settled_;
};

}  // namespace

Suspects find_suspects(const Run& run, const std::function<Site(size_t)>& stacks_of) {
  return Sorter(run, stacks_of).sort();
}

std::vector<Site> find_gainers(const Run& run, const std::function<Site(size_t)>& stacks_of, size_t first) {
  return Sorter(run, stacks_of).gainers(first);
}

bool belongs_to_jvm(const Site& site) {
  if (!site.managed_stack.empty() && site.managed_stack[0].find("llocateMemory") != std::string::npos)
    return false;
  bool in_jvm = false;
  for (const NativeFrame& frame : site.native_stack) {
    const std::string_view name = std::string_view(frame.module).substr(frame.module.rfind('/') + 1);
    in_jvm |= name == "libjvm.so";
    const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
    const auto own = {"libjvm.", "libjli.", "libjava.", "libc.", "libc-", "libpthread", "libstdc++"};
    if (name != "java" && std::ranges::none_of(own, starts)) return false;
  }
  return in_jvm || site.native_stack.empty();
}

}  // namespace ebb::watch
