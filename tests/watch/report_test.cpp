#include <gtest/gtest.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <limits>
#include <map>
#include <sstream>

#include "ebb/unicode.h"
#include "report/frames.h"
#include "report/writers.h"

namespace ebb::watch {
namespace {

using namespace std::string_literals;

constexpr double kibibyte = 1024;
constexpr double mebibyte = 1024 * 1024;

const std::string hostile =
    "</script><!--\"'\\ \x1b[2J\r\n\0\xff\xc0\xed\xa0\x80\xc2\x9b\xe2\x80\xae {0} %s @END"s;

NativeFrame frame(std::string function, std::string module = "/lib/libapp.so") {
  return {.function = std::move(function), .module = std::move(module), .offset = 0x1a2b};
}

Report leaking_report() {
  ProcessReport process{.pid = 7, .command = "java Loop", .probed = true, .verdict = Verdict::growing};
  process.warm_up_end = 6;
  process.growing_part = Part::heap;
  process.part_rates[0] = 200 * kibibyte;
  process.timeline = {{0, {mebibyte}, 1, 3},
                      {6, {8 * mebibyte}, 20, 9},
                      {30, {12 * mebibyte, 3 * mebibyte, 2 * mebibyte, 40 * mebibyte}, 20, 14}};

  Site site{.pid = 7, .rate = {200 * kibibyte, 190 * kibibyte, 210 * kibibyte}, .live_bytes = 5 * mebibyte};
  site.blocks_per_second = 25600;
  site.native_stack = {frame("operator new(unsigned long)", "/lib/libstdc++.so.6"),
                       frame("engine::Pool<float, std::allocator<float> >::take(unsigned long) const")};
  for (int i = 0; i < 20; ++i) site.native_stack.push_back(frame("engine::a_step_on_the_way(int)"));
  site.native_stack.push_back(frame("Java_demo_Session_run"));
  site.managed_stack = {"demo.Session.run (Native Method)", "Loop.main (Loop.java:12)"};
  site.history = {0, mebibyte, 5 * mebibyte};

  Report report{.command = "java Loop", .seconds = 30, .ending = "exited with status 0"};
  report.verdict = Verdict::growing;
  report.reason = "The live heap keeps growing.";
  report.rate = site.rate;
  report.smallest_visible = 2 * kibibyte;
  report.sites = {site};
  report.processes = {process};
  return report;
}

Report hostile_report() {
  Report report = leaking_report();
  report.command = report.ending = report.reason = report.advice = report.processes[0].command = hostile;
  report.notes = {hostile};
  report.sites[0].native_stack = {{hostile, hostile, 1, hostile}};
  report.sites[0].managed_stack = {hostile};
  report.settled = report.sites;
  report.processes.push_back(report.processes[0]);
  return report;
}

Report unmeasured_report() {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Report report;
  report.rate = {nan, -infinity, infinity};
  report.smallest_visible = report.run_longer_seconds = infinity;
  report.sites = report.settled = {Site{.rate = report.rate, .history = {nan}}};
  report.processes = {ProcessReport{.timeline = {Moment{}}}};
  return report;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

testing::AssertionResult has(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in\n" << text;
}

using Leaves = std::map<std::string, std::string>;

// Lists a document's values as text, by paths such as "/sites/0/kind".
struct Flattener : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Flattener> {
  struct Level {
    std::string path;
    int next_index;  // -1 in an object
  };
  std::vector<Level> levels;
  std::string key;
  Leaves leaves;

  std::string next_path() {
    if (levels.empty()) return "";
    Level& level = levels.back();
    return level.path + "/" + (level.next_index < 0 ? key : std::to_string(level.next_index++));
  }
  bool leaf(std::string text) { return leaves.emplace(next_path(), std::move(text)).second; }
  bool open(int next_index) {
    levels.push_back({next_path(), next_index});
    return true;
  }
  bool close() {
    levels.pop_back();
    return true;
  }

  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method): RapidJSON's
  // names
  bool Null() { return leaf("null"); }
  bool String(const char* text, unsigned length, bool) { return leaf({text, length}); }
  bool Key(const char* text, unsigned length, bool) {
    key.assign(text, length);
    return true;
  }
  bool Bool(bool truth) { return leaf(truth ? "true" : "false"); }
  bool StartObject() { return open(-1); }
  bool StartArray() { return open(0); }
  bool EndObject(unsigned) { return close(); }
  bool EndArray(unsigned count) {
    if (count == 0) leaves[levels.back().path] = "[]";
    return close();
  }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
};

Leaves parsed(const Report& report) {
  const std::string text = json_text(report);
  rapidjson::StringStream stream(text.c_str());
  Flattener flattener;
  constexpr unsigned flags = rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;
  EXPECT_FALSE(rapidjson::Reader().Parse<flags>(stream, flattener).IsError()) << text;
  return flattener.leaves;
}

std::vector<std::string> telling_names(const std::vector<NativeFrame>& stack) {
  std::vector<std::string> names;
  for (const size_t index : telling_frames(stack)) names.push_back(short_text(stack[index]));
  return names;
}

TEST(WatchFrames, LongNamesLoseTheirTypes) {
  const std::pair<const char*, const char*> cases[] = {
      {"plain_c", "plain_c"},
      {"void a::B<std::pair<int, int> >::c<3>(int (*)(char)) const &", "a::B::c"},
      {"a::(anonymous namespace)::name[abi:cxx11](int) [clone .cold]", "a::name"},
      {"a::run(int) const::{lambda(int)#1}::operator()(int) const", "a::run::{lambda#1}::operator()"},
      {"std::ostream& a::operator<< <int>(std::ostream&, int)", "a::operator<<"},
      {"a::Pointer<int>::operator->() const", "a::Pointer::operator->"},
      {"operator new[](unsigned long)", "operator new[]"},
      {"a::B::operator unsigned long() const", "a::B::operator unsigned long"},
      {"not a signature <", "not a signature <"}};
  for (const auto& [full, expected] : cases) EXPECT_EQ(short_function(full), expected);
}

TEST(WatchFrames, PlumbingAndInterpretersGiveWayToBetterFrames) {
  const NativeFrame allocator = frame("operator new(unsigned long)");
  const NativeFrame foreign_call = frame("ffi_call", "/lib/libffi.so.8");
  const NativeFrame loop = frame("_PyEval_EvalFrameDefault", "/bin/python3");
  using Names = std::vector<std::string>;
  EXPECT_EQ(
      telling_names({allocator, frame("std::vector<int>::resize(int)"), frame("keep"), foreign_call, loop}),
      Names{"keep"});
  EXPECT_EQ(telling_names({foreign_call, loop}), Names{"ffi_call"});
  EXPECT_EQ(telling_names({allocator}), Names{"operator new"});
  EXPECT_EQ(telling_names({frame(""), frame(""), frame("main")}), (Names{"libapp.so+0x1a2b", "main"}));
  EXPECT_EQ(telling_names({}), Names{});
}

TEST(WatchFrames, TheProgramsOwnCallerLiesBeyondItsLibraries) {
  EXPECT_EQ(own_caller({"a.b.Session.run (Native Method)", "a.b.Session$Runner.run (Session.java:9)",
                        "java.util.List.forEach (List.java:1)", "shop.Main.main (Main.java:2)"}),
            3U);
  EXPECT_EQ(own_caller({"zeros (/env/lib/python3.11/site-packages/x.py:3)", "serve (/srv/app.py:4)"}), 1U);
  EXPECT_EQ(own_caller({"java.lang.Thread.run (Thread.java:1)"}), 0U);
  EXPECT_EQ(without_package("a.b.C.d (C.java:1)"), "C.d (C.java:1)");
  EXPECT_EQ(without_package("f (x.y.py:3)"), "f (x.y.py:3)");
}

TEST(WatchSummary, GivesTheVerdictThenTheRateAndTheSite) {
  const std::string text = summary_text(leaking_report(), 80, false);
  EXPECT_EQ(lines_of(text).at(0), "GROWING  The live heap keeps growing.");
  for (const char* part :
       {"+200 KiB/s, or 703 MiB an hour (95%: +190 KiB to +210 KiB/s)", "warm-up 6.0 s",
        "growth of 2.0 KiB/s", "about 8 B a block", "engine::Pool::take", "Java_demo_Session_run",
        "Loop.main (Loop.java:12)", "57.0 MiB resident", "live heap 12.0 MiB (+200 KiB/s)",
        "20 threads, 14 descriptors (+5 since warm-up)"}) {
    EXPECT_TRUE(has(text, part));
  }
  EXPECT_FALSE(has(text, "operator new"));
}

TEST(WatchSummary, SaysThatTheHeapHasItsSlackWithoutAProbe) {
  Report report = leaking_report();
  report.processes[0].probed = false;
  EXPECT_TRUE(has(summary_text(report, 80, false), "heap (live and free) 12.0 MiB"));
}

TEST(WatchSummary, SaysHowMuchLongerToRunAndInventsNoRate) {
  const std::string text = summary_text({.seconds = 1, .run_longer_seconds = 20}, 80, false);
  EXPECT_TRUE(has(text, "Run it for about 20 s longer."));
  EXPECT_FALSE(has(text, "B/s"));
}

TEST(WatchSummary, AFullReportFitsOneScreen) {
  Report report = leaking_report();
  report.sites.resize(100, report.sites[0]);
  report.settled.resize(5, report.sites[0]);
  report.processes.resize(32, report.processes[0]);
  report.command = std::string(5000, 'x');
  report.notes.resize(3,
                      "This program has an allocator of its own, so its blocks show only as whole mappings.");
  for (const int columns : {60, 80, 200}) {
    const std::string text = summary_text(report, columns, false);
    EXPECT_LE(lines_of(text).size(), 24U) << text;
    EXPECT_TRUE(has(text, "Java_demo_Session_run"));
    EXPECT_TRUE(has(text, "more sites"));
  }
}

TEST(WatchSummary, NoNoteIsCutOff) {
  Report report = leaking_report();
  report.notes.resize(30, std::string(100, '#'));
  EXPECT_EQ(std::ranges::count(summary_text(report, 80, false), '#'), 3000);
}

TEST(WatchSummary, EveryLineIsPrintableAndFitsAnyWidth) {
  for (const Report& report : {Report{}, leaking_report(), hostile_report(), unmeasured_report()}) {
    for (const int columns : {2, 3, 11, 29, 30, 45, 80}) {
      std::vector<std::string> lines = lines_of(summary_text(report, columns, false));
      lines.push_back(live_line(report, columns));
      for (const std::string& line : lines) {
        EXPECT_EQ(line, cli::printable(line));
        EXPECT_LE(cli::display_width(line), static_cast<size_t>(columns)) << line;
        EXPECT_FALSE(has(line, "nan") || has(line, "inf"));
      }
    }
  }
}

TEST(WatchSummary, ColourComesOnlyFromTheWriter) {
  const std::string text = summary_text(hostile_report(), 80, true);
  EXPECT_TRUE(text.starts_with("\x1b[1;31mGROWING\x1b[0m"));
  EXPECT_FALSE(has(text, "\x1b[2J"));
}

TEST(WatchLiveLine, DropsWholePhrasesToFit) {
  EXPECT_EQ(live_line(leaking_report(), 80),
            "ebb watch 30 s · growing so far · +200 KiB/s · 57.0 MiB resident · 20 threads");
  EXPECT_EQ(live_line(leaking_report(), 40), "ebb watch 30 s · growing so far");
}

TEST(WatchJson, HasTheVerdictTheRateAndWholeStacks) {
  Report report = leaking_report();
  report.sites[0].native_stack = {
      {"a::b(int)", "/lib/x.so", 0x10, "b.cpp:3"}, {"", "/lib/x.so", 0x20}, {"c"}, {}};
  const Leaves expected = {{"/format_version", "1"},
                           {"/verdict", "growing"},
                           {"/bytes_per_second", "204800"},
                           {"/sites/0/bytes_per_second", "204800"},
                           {"/sites/0/native_stack/0", "a::b(int) (/lib/x.so+0x10) b.cpp:3"},
                           {"/sites/0/native_stack/1", "(/lib/x.so+0x20)"},
                           {"/sites/0/native_stack/2", "c"},
                           {"/sites/0/native_stack/3", "(0x0)"},
                           {"/sites/0/managed_stack/1", "Loop.main (Loop.java:12)"},
                           {"/processes/0/growing_part", "heap"},
                           {"/processes/0/timeline/2/resident_bytes/java_heap", "41943040"}};
  Leaves leaves = parsed(report);
  for (const auto& [path, value] : expected) EXPECT_EQ(leaves[path], value) << path;
}

TEST(WatchJson, IsValidWhateverTheNamesHold) {
  EXPECT_EQ(parsed(hostile_report())["/sites/0/managed_stack/0"], cli::valid_utf8(hostile));
}

TEST(WatchJson, WhatWasNotMeasuredIsNull) {
  Leaves leaves = parsed(unmeasured_report());
  EXPECT_EQ(leaves["/interval/high"], "null");
  EXPECT_EQ(leaves["/sites/0/live_bytes_history/0"], "null");
  EXPECT_EQ(leaves["/processes/0/timeline/0/gpu_bytes"], "null");
  EXPECT_EQ(parsed(Report{})["/sites"], "[]");
}

size_t occurrences(const std::string& text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST(WatchPage, NamesAddNoMarkup) {
  const std::string empty = html_text(Report{});
  for (const Report& report : {hostile_report(), unmeasured_report()}) {
    const std::string page = html_text(report);
    EXPECT_EQ(occurrences(page, "<"), occurrences(empty, "<"));
    EXPECT_EQ(page, cli::valid_utf8(page));
    EXPECT_EQ(page.find('\0'), std::string::npos);
  }
  EXPECT_TRUE(has(html_text(hostile_report()), "\\u003c/script>\\u003c!--"));
}

TEST(WatchPage, ItsPolicyAllowsOnlyItsOwnStyleAndScript) {
  const std::string page = html_text(leaking_report());
  const std::string start = "default-src 'none'; script-src 'nonce-";
  ASSERT_TRUE(has(page, start));
  const std::string nonce = page.substr(page.find(start) + start.size(), 32);
  EXPECT_EQ(occurrences(page, "nonce=\"" + nonce + "\""), 2U);
  EXPECT_FALSE(has(html_text(leaking_report()), nonce));
}

}  // namespace
}  // namespace ebb::watch
