#include "analysis/verdict.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/suspects.h"

namespace ebb::watch {
namespace {

using Shape = Trend::Shape;

// One of the totals that can show growth without any site.
struct Total {
  std::string_view name;
  std::optional<Part> part;
  bool has_sites;
  const Series* series;
  Trend trend;
};

Part part_of(Site::Kind kind) { return kind == Site::Kind::malloc ? Part::heap : Part::mappings; }

Rate sum_of(const std::vector<Site>& sites) {
  double centre = 0;
  double variance = 0;
  for (const Site& site : sites) {
    centre += site.rate.bytes_per_second;
    variance += std::pow(site.rate.high - site.rate.bytes_per_second, 2);
  }
  return {centre, centre - std::sqrt(variance), centre + std::sqrt(variance)};
}

// What the sites add to the totals, which count the allocator's headers and rounding too.
double footprint_rate(const std::vector<Site>& sites) {
  double sum = 0;
  for (const Site& site : sites) sum += site.rate.bytes_per_second + 32 * site.blocks_per_second;
  return sum;
}

class Judge {
 public:
  Judge(const History& history, const Circumstances& circumstances,
        const std::function<Site(size_t)>& stacks_of)
      : run_(history, circumstances),
        given_(circumstances),
        stacks_of_(stacks_of),
        suspects_(find_suspects(run_, stacks_of)) {}

  Findings judge() {
    describe_run();
    const double seconds = run_.history.end() - run_.history.start();
    const bool too_brief = seconds < shortest_run_seconds;
    if ((!too_brief || given_.killed) && find_growth()) return std::move(found_);
    if (too_brief) {
      conclude(Verdict::inconclusive, "The run was too short to tell growth from warm-up.", {});
      found_.run_longer_seconds = 30 - seconds;
      found_.process.smallest_visible = 0;
      found_.process.warm_up_end = 0;
      found_.sites = find_gainers(run_, stacks_of_, run_.windows() / 2);
      found_.settled.clear();
    } else if (!find_unsettled() && !find_retention()) {
      conclude(Verdict::flat, flat_reason(), found_.process.rate);
    }
    return std::move(found_);
  }

 private:
  double least(double bytes) const { return given_.is_jvm ? std::max(bytes, least_jvm_growth) : bytes; }

  void measure_totals() {
    const auto add_part = [&](std::string_view name, Part part, double least_growth, bool has_sites = false) {
      totals_.push_back({name, part, has_sites, &run_.part(part), run_.trend(run_.part(part), least_growth)});
    };
    if (!given_.counts_heap) add_part("The heap", Part::heap, least(least_total_growth));
    constexpr std::array<std::string_view, kind_count> names = {"The live heap", "Mapped memory",
                                                                "The data segment", "Ebbnet's memory"};
    for (size_t kind = 0; given_.probed && kind < kind_count; ++kind) {
      const double noise = 4 * std::sqrt(run_.history.largest_variances[kind]);
      totals_.push_back({names[kind], part_of(static_cast<Site::Kind>(kind)), true, &run_.history.held[kind],
                         run_.trend(run_.history.held[kind], std::max(least(least_total_growth), noise))});
    }
    // An array that doubles is allocated in a few steps, but touched steadily.
    const Floors live = run_.floors(run_.held(Site::Kind::malloc));
    const double late = gain_since(live, run_.windows() * 2 / 5);
    const double early = gain_since(live, run_.windows() / 8) - late;
    if (given_.counts_heap && late > run_.gain(run_.part(Part::heap)) / 2 && early > late / 8) {
      add_part("The live heap", Part::heap, least(mebibyte), true);
    }
    // The collector's tables are touched along with the heap that they describe.
    const double with_java_heap = run_.gain(run_.part(Part::java_heap)) / 10;
    const double least_resident = given_.probed ? mebibyte : least_total_growth;
    add_part("Resident memory in mappings", Part::mappings, least(least_resident) + with_java_heap, true);
    add_part("The JVM's own memory", Part::runtime, least_jvm_growth + with_java_heap);
    add_part("The memory in threads' stacks", Part::stacks, given_.is_jvm ? 2 * mebibyte : least_resident);
    add_part("Static data", Part::other, least(mebibyte));
    totals_.push_back({"GPU memory", std::nullopt, false, &run_.history.gpu_bytes,
                       run_.trend(run_.history.gpu_bytes, 4 * mebibyte)});
  }

  void describe_run() {
    measure_totals();
    ProcessReport& process = found_.process;
    const History& history = run_.history;
    const std::vector<double> demand = run_.demand();
    const size_t warm_up = warm_up_of({demand, history.window_seconds()});
    const size_t first = std::max(warm_up, run_.windows() / 4);
    process.probed = given_.probed;
    process.warm_up_end = history.start() + static_cast<double>(warm_up) * history.window_seconds();
    process.rate = rate_of({demand, history.window_seconds()}, first);
    for (size_t i = 0; i < part_count; ++i) {
      process.part_rates[i] = rate_of(run_.floors(history.parts[i]), first).bytes_per_second;
    }
    for (size_t i = 0; i < run_.windows(); ++i) {
      Moment& moment = process.timeline.emplace_back();
      moment.seconds = history.start() + static_cast<double>(i) * history.window_seconds();
      for (size_t part = 0; part < part_count; ++part) moment.parts[part] = history.parts[part].minima()[i];
      moment.threads = history.threads.minima()[i];
      moment.descriptors = history.descriptors.minima()[i];
      moment.gpu_bytes = history.gpu_bytes.minima()[i];
    }

    // A leak shows in the exact total, or once about sixteen of its blocks have been sampled.
    process.smallest_visible = totals_[0].trend.smallest_visible;
    if (given_.counts_heap) {
      const double at_a_site = std::max(least_site_growth, 16 * given_.largest_unsampled);
      process.smallest_visible = std::min(process.smallest_visible, at_a_site / (0.7 * run_.seconds()));
    }
    if (!suspects_.rising.empty()) {
      process.smallest_visible =
          std::min(process.smallest_visible, suspects_.rising.back().rate.bytes_per_second);
    }
    process.smallest_visible = std::max(process.smallest_visible, given_.ignore_below);

    note_count(history.threads, "threads");
    note_count(history.descriptors, "open descriptors");
    found_.settled = std::move(suspects_.settled);
  }

  void note_count(const Series& series, std::string_view things) {
    const Trend trend = trend_of(run_.floors(series), 20);
    if (trend.shape != Shape::rising) return;
    found_.notes.push_back(fmt::format("The number of {} keeps rising, by {:.1f} a second.", things,
                                       trend.rate.bytes_per_second));
  }

  void conclude(Verdict verdict, std::string reason, Rate rate) {
    found_.process.verdict = verdict;
    found_.process.reason = std::move(reason);
    found_.process.rate = rate;
    if (verdict != Verdict::growing) return;
    found_.process.smallest_visible = std::min(found_.process.smallest_visible, rate.bytes_per_second);
  }

  const Total* fastest(Shape shape) const {
    const Total* best = nullptr;
    for (const Total& total : totals_) {
      if (total.trend.shape != shape) continue;
      // The first are exact, so they win a near tie.
      if (best == nullptr || total.trend.rate.bytes_per_second > 1.3 * best->trend.rate.bytes_per_second) {
        best = &total;
      }
    }
    return best;
  }

  void blame_gainers(const Total& total) {
    found_.process.growing_part = total.part;
    if (!total.has_sites) return;
    // With a margin, since the last of a large cache's filling is small only beside the cache.
    const size_t first =
        std::max(warm_up_of(run_.floors(*total.series)) + run_.windows() / 10, run_.windows() / 4);
    found_.sites = find_gainers(run_, stacks_of_, first);
    std::erase_if(found_.sites, [&](const Site& site) { return part_of(site.kind) != total.part; });
    std::erase_if(found_.settled, [&](const Site& settled) {
      return std::ranges::any_of(found_.sites,
                                 [&](const Site& site) { return site.history == settled.history; });
    });
  }

  bool find_growth() {
    const Total* total = fastest(Shape::rising);
    const std::vector<Site>& rising = suspects_.rising;
    if (!rising.empty() && (total == nullptr || total->trend.rate.low < 2 * footprint_rate(rising))) {
      conclude(Verdict::growing,
               rising.size() == 1
                   ? "One site keeps adding memory that is never freed."
                   : fmt::format("{} sites keep adding memory that is never freed.", rising.size()),
               sum_of(rising));
      found_.process.growing_part = part_of(rising[0].kind);
      found_.sites = std::move(suspects_.rising);
      return true;
    }
    if (total == nullptr) return false;
    conclude(Verdict::growing, fmt::format("{} keeps growing.", total->name), total->trend.rate);
    blame_gainers(*total);
    if (found_.sites.empty()) found_.sites = std::move(suspects_.rising);
    if (total->part == Part::stacks) {
      found_.advice = "Look for threads that never end, or that are neither joined nor detached.";
    } else if (total->part == Part::runtime) {
      found_.advice =
          "Look for class loaders that stay reachable. -XX:NativeMemoryTracking=summary splits this part.";
    } else if (given_.probed && total->part == Part::mappings && found_.sites.empty()) {
      found_.advice =
          "No call of mmap adds it: look for an allocator or a buffer that fills pages mapped earlier.";
    }
    return true;
  }

  bool find_unsettled() {
    const Total* total = fastest(Shape::unsettled);
    if (suspects_.unsettled.empty() && total == nullptr) return false;
    conclude(Verdict::inconclusive,
             "Memory was still rising at the end, but had slowed down or only just begun.",
             suspects_.unsettled.empty() ? total->trend.rate : sum_of(suspects_.unsettled));
    found_.run_longer_seconds = 2 * run_.seconds();
    if (suspects_.unsettled.empty()) {
      blame_gainers(*total);
    } else {
      found_.process.growing_part = part_of(suspects_.unsettled[0].kind);
      found_.sites = std::move(suspects_.unsettled);
    }
    return true;
  }

  bool find_retention() {
    const Floors slack = run_.floors(run_.part(Part::slack));
    std::vector<double> lately(slack.values.end() - static_cast<ptrdiff_t>(run_.windows() / 4),
                               slack.values.end());
    std::ranges::sort(lately);
    const double kept = lately[lately.size() / 2];
    const double live = run_.floors(run_.part(Part::heap)).values.back();
    const Trend trend = run_.trend(run_.part(Part::slack), given_.is_jvm ? 32 * mebibyte : 4 * mebibyte);
    const bool is_large = kept >= (given_.is_jvm ? 96 : 32) * mebibyte && kept >= live / 4;
    if (!is_large && trend.shape != Shape::rising) return false;
    conclude(Verdict::retained,
             fmt::format("The program has freed {} that malloc keeps, beside {} in use.", size_text(kept),
                         size_text(live)),
             trend.shape == Shape::rising ? trend.rate : found_.process.rate);
    if (trend.shape == Shape::rising) found_.process.growing_part = Part::slack;
    found_.advice =
        fmt::format("Set {}MALLOC_MMAP_THRESHOLD_=65536, or call malloc_trim(0) after large frees.",
                    given_.slack_is_in_threads ? "MALLOC_ARENA_MAX=2 and " : "");
    return true;
  }

  std::string flat_reason() const {
    if (run_.trend(run_.part(Part::java_heap), 4 * mebibyte).shape != Shape::level) {
      return "Native memory is steady. Only the Java heap grows, and -Xmx bounds that.";
    }
    return "Native memory is steady after the warm-up.";
  }

  Run run_;
  const Circumstances& given_;
  const std::function<Site(size_t)>& stacks_of_;
  Suspects suspects_;
  std::vector<Total> totals_;
  Findings found_;
};

}  // namespace

Findings judge(const History& history, const Circumstances& circumstances,
               const std::function<Site(size_t)>& stacks_of) {
  return Judge(history, circumstances, stacks_of).judge();
}

}  // namespace ebb::watch
