#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "analysis/verdict.h"
#include "observe/residency.h"

namespace ebb::watch {
namespace {

using Shape = Trend::Shape;
using Curve = std::function<double(double)>;

constexpr double megabyte = 1e6;

// Over 30 seconds. The curve takes the share of the run that has passed, and gives megabytes.
Trend trend_along(const Curve& curve) {
  std::vector<double> values(120);
  for (size_t i = 0; i < values.size(); ++i) values[i] = megabyte * curve(static_cast<double>(i) / 120);
  return trend_of({values, 0.25}, 16 << 10);
}

Shape shape_of(const Curve& curve) { return trend_along(curve).shape; }

TEST(WatchTrend, ALeakRisesAtItsRate) {
  const Trend trend = trend_along([](double t) { return 50 + 30 * t; });
  EXPECT_EQ(trend.shape, Shape::rising);
  EXPECT_NEAR(trend.rate.bytes_per_second, megabyte, 1);
}

TEST(WatchTrend, ALeakShowsThroughWhatElseAProgramDoes) {
  EXPECT_EQ(shape_of([](double t) { return std::floor(t * 9); }), Shape::rising) << "large blocks";
  EXPECT_EQ(shape_of([](double t) { return t + 50 * std::fmod(std::round(t * 120), 4); }), Shape::rising)
      << "churn";
  EXPECT_EQ(shape_of([](double t) { return t > 0.5 && t < 0.62 ? 0.5 : t; }), Shape::rising) << "a stall";
  EXPECT_EQ(shape_of([](double t) { return t + (t > 0.7 ? 5 : 0); }), Shape::rising) << "a burst";
  EXPECT_EQ(shape_of([](double t) { return std::min(t, 0.92); }), Shape::rising) << "a pause at the end";
  EXPECT_EQ(shape_of([](double t) { return t * t; }), Shape::rising) << "quickening";
  EXPECT_EQ(shape_of([](double t) { return std::max(t, 0.5); }), Shape::rising) << "a late start";
}

TEST(WatchTrend, ALeakBesideACacheHasItsOwnRate) {
  const Trend trend = trend_along([](double t) { return 1000 * std::min(t, 0.45) + 3 * t; });
  EXPECT_EQ(trend.shape, Shape::rising);
  EXPECT_NEAR(trend.rate.bytes_per_second, megabyte / 10, 100);
}

TEST(WatchTrend, WhatStopsOrComesBackIsLevel) {
  for (const double end : {0.1, 0.3, 0.5, 0.7}) {
    EXPECT_EQ(shape_of([&](double t) { return 100 * std::min(t, end); }), Shape::level) << end;
  }
  for (const double period : {0.05, 0.13, 0.3, 0.45, 0.55}) {
    EXPECT_EQ(shape_of([&](double t) { return 100 * std::fmod(t, period); }), Shape::level) << period;
  }
  EXPECT_EQ(shape_of([](double t) { return 100 - 100 * std::exp(-8 * t); }), Shape::level)
      << "ever fewer new keys";
  EXPECT_EQ(shape_of([](double t) { return t > 0.85 ? 100 : 0; }), Shape::level) << "a late load";
  EXPECT_EQ(shape_of([](double t) { return t / 100; }), Shape::level) << "too little";
}

TEST(WatchTrend, WhatHasNotShownItsEndIsUnsettled) {
  EXPECT_EQ(shape_of([](double t) { return 100 - 100 * std::exp(-2.5 * t); }), Shape::unsettled);
  EXPECT_EQ(shape_of([](double t) { return 100 * std::max(t, 0.8); }), Shape::unsettled);
  EXPECT_EQ(shape_of([](double t) { return 100 * std::min(t, 0.82); }), Shape::unsettled);
}

TEST(WatchTrend, NoiseIsSeldomTakenForALeak) {
  std::mt19937 generator(1);
  std::normal_distribution<double> noise;
  int steady_alarms = 0;
  int wandering_alarms = 0;
  for (int run = 0; run < 1000; ++run) {
    steady_alarms += shape_of([&](double) { return 100 + noise(generator); }) == Shape::rising ? 1 : 0;
    double level = 100;
    wandering_alarms += shape_of([&](double) { return level += noise(generator); }) == Shape::rising ? 1 : 0;
  }
  EXPECT_EQ(steady_alarms, 0);
  EXPECT_LE(wandering_alarms, 20);
}

TEST(WatchHistory, AWeekTakesNoMoreRoomThanAMinuteAndShowsASlowLeak) {
  History history;
  Reading reading{.sites = {{.generation = 1}}};
  for (int minute = 0; minute < 7 * 24 * 60; ++minute) {
    reading.live_heap = reading.sites[0].bytes = 60.0 * minute;
    history.add(60.0 * minute, reading);
  }
  EXPECT_LE(history.sites[0].bytes.minima().size(), History::most_windows);
  const Findings findings =
      judge(history, {.probed = true, .counts_heap = true}, [](size_t) { return Site{}; });
  EXPECT_EQ(findings.process.verdict, Verdict::growing);
  EXPECT_NEAR(findings.sites.at(0).rate.bytes_per_second, 1, 0.01);
}

TEST(WatchHistory, FreeingEverythingOnTheWayOutHidesNoGrowth) {
  History history;
  Reading reading{.sites = {{.generation = 1}}};
  for (int tick = 0; tick < 100; ++tick) {
    reading.live_heap = reading.sites[0].bytes = tick < 94 ? megabyte * tick : 0;
    history.add(tick / 10.0, reading);
  }
  const Circumstances exited{.probed = true, .counts_heap = true, .exited = true};
  EXPECT_EQ(judge(history, exited, [](size_t) { return Site{}; }).process.verdict, Verdict::growing);
}

TEST(WatchHistory, SlackThatComesAndGoesBesideASteadyHeapIsRetained) {
  History history;
  Reading reading{.parts = {100 * megabyte}, .live_heap = 100 * megabyte};
  for (int tick = 0; tick < 100; ++tick) {
    reading.parts[static_cast<size_t>(Part::slack)] = (tick % 7 == 0 ? 20 : 50) * megabyte;
    history.add(tick / 10.0, reading);
  }
  EXPECT_EQ(judge(history, {.probed = true, .counts_heap = true}, nullptr).process.verdict,
            Verdict::retained);
}

TEST(WatchResidency, SplitsAJvmByTheShapeOfItsMappings) {
  std::string smaps;
  const auto add = [&](const char* range_and_access, const char* name, int kibibytes) {
    smaps += std::string(range_and_access) + " 00000000 00:00 0    " + name +
             "\nSize:  9999 kB\nRss:  " + std::to_string(kibibytes) + " kB\nSwap:  1 kB\nSwapPss:  1 kB\n";
  };
  add("680000000-690000000 rw-p", "", 999);
  add("55aa00000000-55aa00100000 rw-p", "[heap]", 99);
  add("7f0004000000-7f0004100000 rw-p", "", 199);
  smaps +=
      "7f0004100000-7f0008000000 ---p 00000000 00:00 0\n7f0010000000-7f0010004000 ---p 00000000 00:00 0\n";
  add("7f0010004000-7f0010100000 rw-p", "", 29);
  add("7f0020001000-7f0020800000 rw-p", "", 499);
  add("7f0030000000-7f0030100000 r-xp", "/a folder/libjvm.so", 69);
  add("7f0040000000-7f0040100000 rw-s", "/memfd:ebb-watch-tables (deleted)", 5000);
  const Residency residency = residency_from_smaps(smaps);
  EXPECT_TRUE(residency.is_jvm && residency.has_probe);

  Parts parts = split(
      residency, Allocated{.in_arenas = 250 << 10, .in_large_blocks = 100 << 10, .in_mappings = 40 << 10});
  for (double& part : parts) part /= 1024;
  EXPECT_EQ(parts, (Parts{350, 50, 40, 1000, 360, 30, 70, 0}));
}

}  // namespace
}  // namespace ebb::watch
