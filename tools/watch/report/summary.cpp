// The report for a terminal: the live line, and the summary at the end.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

#include "report/frames.h"
#include "report/layout.h"
#include "report/writers.h"

namespace ebb::watch {
namespace {

constexpr size_t screen_lines = 24;
constexpr std::string_view called_by = " ← ";

// Select Graphic Rendition codes.
constexpr std::string_view plain;
constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";
constexpr std::string_view warning = "33";

std::string_view style_of(Verdict verdict) {
  constexpr std::array styles = {"1;32", "1;36", "1;33", "1;31"};
  return styles.at(static_cast<size_t>(verdict));
}

// Lines in two columns: a label, and what it labels.
class Screen {
 public:
  Screen(int columns, bool colour)
      : columns_(static_cast<size_t>(std::max(columns, 2))),
        margin_(columns < 30 ? 0 : 10),
        colour_(colour) {}

  size_t room() const { return columns_ - margin_; }
  size_t lines() const { return lines_; }
  const std::string& text() const { return text_; }

  // The word may be wider than the margin; the text flows round it.
  void headline(const std::string& word, std::string_view style, std::string_view text) {
    bool first = true;
    for (const std::string& line : wrap(text.empty() ? word : fmt::format("{}  {}", word, text), columns_)) {
      const size_t split = first ? std::min(word.size(), line.size()) : 0;
      put(styled(line.substr(0, split), style) + styled(line.substr(split), bold));
      first = false;
    }
  }

  // The lines are printable, and fit room().
  void add(std::string_view label, const std::vector<std::string>& lines, std::string_view style = plain) {
    if (margin_ == 0 && !label.empty() && !lines.empty()) put(styled(cut(label, columns_), faint));
    for (const std::string& line : lines) {
      put(styled(fmt::format("{:<{}}", label, margin_).substr(0, margin_), label.empty() ? plain : faint) +
          styled(line, style));
      label = "";
    }
  }

  void paragraph(std::string_view label, std::string_view text, std::string_view style = plain) {
    add(label, wrap(text, room()), style);
  }

  void gap() { put(""); }

 private:
  std::string styled(const std::string& text, std::string_view style) const {
    return colour_ && !style.empty() && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  }

  void put(const std::string& line) {
    text_ += line + '\n';
    ++lines_;
  }

  size_t columns_;
  size_t margin_;
  bool colour_;
  size_t lines_ = 0;
  std::string text_;
};

enum class Memory : uint8_t { none, brief, full };

// How much of the screen the parts that can be cut may take.
struct Detail {
  size_t sites;
  size_t stack_lines;  // for each of the first site's two stacks
  size_t settled;
  bool gaps;
  Memory memory;
};

std::string signed_size(double bytes) {
  if (!std::isfinite(bytes)) return "?";
  if (std::abs(bytes) < 9.95 && std::abs(bytes) >= 0.05) return fmt::format("{:+.1f} B", bytes);
  return (bytes >= 0.5 ? "+" : "") + size_text(bytes);
}

std::string rate_text(double bytes_per_second) { return signed_size(bytes_per_second) + "/s"; }

std::string counted(double number, std::string_view noun) {
  return fmt::format("{:.0f} {}{}", number, noun, std::lround(number) == 1 ? "" : "s");
}

// Ends each phrase but the last with a comma.
std::vector<std::string> listed(std::vector<std::string> phrases) {
  for (size_t i = 0; i + 1 < phrases.size(); ++i) phrases[i] += ',';
  return phrases;
}

double resident(const Moment& moment) {
  return std::accumulate(moment.parts.begin(), moment.parts.end(), 0.0);
}

const ProcessReport* deciding_process(const Report& report) {
  return report.processes.empty() || report.processes[0].timeline.empty() ? nullptr : report.processes.data();
}

// A run that was too short has an interval of no width, or of no bounds.
bool has_rate(const Report& report) {
  const Rate& rate = report.rate;
  return std::isfinite(rate.bytes_per_second + rate.low + rate.high) &&
         (rate.bytes_per_second != 0 || rate.low != rate.high || report.verdict != Verdict::inconclusive);
}

// Adds to `line` the names from `next` up to `end`, while they fit. Returns the first that does not.
size_t extend(std::string& line, const std::vector<std::string>& names, size_t next, size_t end,
              size_t columns) {
  for (; next < end && width_of(line) + width_of(called_by) + width_of(names[next]) <= columns; ++next) {
    line.append(called_by).append(names[next]);
  }
  return next;
}

// As many callers as fit, innermost first. The one at `kept` is shown even if those before it are not.
std::vector<std::string> chain(const std::vector<std::string>& names, size_t kept, size_t columns,
                               size_t lines) {
  std::vector<std::string> result;
  for (size_t next = 0; next < names.size() && result.size() < lines;) {
    const size_t first = next;
    const std::string start = (first == 0 ? "" : "← ") + names[first];
    std::string line = start;
    next = extend(line, names, first + 1, names.size(), columns);
    if (result.size() + 1 == lines && next <= kept && kept < names.size()) {
      const std::string ending = "… ← " + names[kept];
      line = first == 0 ? ending : "← " + ending;
      if (const size_t tail = width_of(called_by) + width_of(ending); width_of(start) + tail <= columns) {
        line = start;
        extend(line, names, first + 1, kept, columns - tail);
        line.append(called_by).append(ending);
      }
    }
    result.push_back(cut_middle(line, columns));
  }
  return result;
}

std::vector<std::string> native_lines(const Site& site, size_t columns, size_t lines) {
  std::vector<std::string> names;
  size_t entry = std::string::npos;
  size_t first_named = std::string::npos;
  for (const size_t index : telling_frames(site.native_stack)) {
    const NativeFrame& frame = site.native_stack[index];
    if (is_jni_entry(frame)) entry = std::min(entry, names.size());
    if (!frame.function.empty()) first_named = std::min(first_named, names.size());
    const bool placed = names.empty() && !frame.source.empty();
    names.push_back(short_text(frame) + (placed ? " (" + frame.source + ")" : ""));
  }
  return chain(names, entry != std::string::npos ? entry : first_named, columns, lines);
}

std::vector<std::string> managed_lines(const Site& site, size_t columns, size_t lines) {
  std::vector<std::string> names;
  names.reserve(site.managed_stack.size());
  for (const std::string& frame : site.managed_stack) {
    // The innermost frame keeps its package, which names the library.
    names.push_back(names.empty() ? short_text(frame) : without_package(short_text(frame)));
  }
  return chain(names, own_caller(site.managed_stack), columns, lines);
}

void add_rate(Screen& screen, const Report& report) {
  if (!has_rate(report)) return;
  const double rate = report.rate.bytes_per_second;
  std::vector<std::string> phrases = {rate_text(rate)};
  // Only a rate that is known to last is worth carrying forward.
  if (rate > 0 &&
      (report.verdict == Verdict::growing || (report.verdict == Verdict::retained && report.rate.low > 0))) {
    const bool slow = rate * 3600 < 100 << 20;
    phrases[0] +=
        fmt::format(", or {} {}", size_text(rate * (slow ? 86400 : 3600)), slow ? "a day" : "an hour");
  }
  phrases.push_back(
      fmt::format("(95%: {} to {})", signed_size(report.rate.low), rate_text(report.rate.high)));
  screen.add("Rate", wrap_phrases(phrases, screen.room()));
}

void add_run(Screen& screen, const Report& report) {
  std::vector<std::string> phrases = {duration_text(report.seconds)};
  if (const ProcessReport* process = deciding_process(report);
      process != nullptr && process->warm_up_end > 0) {
    phrases[0] += fmt::format(" (warm-up {})", duration_text(process->warm_up_end));
  }
  if (report.smallest_visible > 0 && std::isfinite(report.smallest_visible)) {
    phrases.push_back(
        fmt::format("enough to see growth of {}",
                    rate_text(report.smallest_visible).substr(report.smallest_visible >= 0.05 ? 1 : 0)));
  }
  screen.add("Watched", wrap_phrases(listed(phrases), screen.room()));

  const std::string ending = report.ending.empty() ? "" : ": " + report.ending;
  constexpr size_t shortest_command = 24;
  const size_t room = screen.room() >= width_of(ending) + shortest_command ? screen.room() - width_of(ending)
                                                                           : screen.room() - 1;
  if (!report.command.empty()) {
    screen.paragraph("Program", cut_middle(report.command, room) + ending);
  } else {
    screen.paragraph("Program", report.ending);
  }
  if (report.processes.size() > 1 && report.processes[0].command != report.command) {
    const ProcessReport& process = report.processes[0];
    const std::string start = fmt::format("pid {}, one of {}: ", process.pid, report.processes.size());
    const size_t rest = screen.room() - std::min(screen.room(), start.size());
    screen.add("Process", {cut(start + cut_middle(process.command, rest), screen.room())});
  }
}

void add_advice(Screen& screen, const Report& report) {
  std::string advice = report.advice;
  if (report.run_longer_seconds > 0 && std::isfinite(report.run_longer_seconds)) {
    advice = fmt::format("Run it for about {} longer. {}", duration_text(report.run_longer_seconds), advice);
    if (report.advice.empty()) advice.pop_back();
  }
  screen.paragraph("Next", advice, bold);
}

void add_site(Screen& screen, const Report& report, size_t index, size_t stack_lines) {
  const Site& site = report.sites[index];
  std::string line =
      fmt::format("{} through {}", rate_text(site.rate.bytes_per_second), to_string(site.kind));
  if (report.processes.size() > 1 && site.pid != report.processes[0].pid)
    line += fmt::format(" in pid {}", site.pid);
  if (site.blocks_per_second > 0) {
    line += fmt::format(", about {} a block", size_text(site.rate.bytes_per_second / site.blocks_per_second));
  }
  line += fmt::format("; holds {}", size_text(site.live_bytes));
  screen.add(fmt::format("Site {}", index + 1), {cut(line, screen.room())}, bold);
  screen.add("  in", native_lines(site, screen.room(), stack_lines));
  screen.add("  from", managed_lines(site, screen.room(), stack_lines));
}

void add_sites(Screen& screen, const Report& report, const Detail& detail) {
  const size_t shown = std::min(detail.sites, report.sites.size());
  for (size_t i = 0; i < shown; ++i) add_site(screen, report, i, i == 0 ? detail.stack_lines : 1);
  if (shown == report.sites.size()) return;
  double rest = 0;
  for (size_t i = shown; i < report.sites.size(); ++i) rest += report.sites[i].rate.bytes_per_second;
  screen.add("",
             {cut(fmt::format("and {} at {}; see --html or --json",
                              counted(static_cast<double>(report.sites.size() - shown), "more site"),
                              rate_text(rest)),
                  screen.room())},
             faint);
}

void add_settled(Screen& screen, const Report& report, size_t count) {
  for (size_t i = 0; i < std::min(count, report.settled.size()); ++i) {
    const Site& site = report.settled[i];
    const std::string start = fmt::format("{} filled, then stopped", size_text(site.live_bytes));
    constexpr size_t shortest_place = 30;
    const bool beside = screen.room() >= start.size() + shortest_place;
    const size_t room = screen.room() - (beside ? start.size() + 2 : 0);
    const std::vector<std::string> place =
        site.managed_stack.empty() ? native_lines(site, room, 1) : managed_lines(site, room, 1);
    const std::string line = beside && !place.empty() ? start + ": " + place[0] : start;
    screen.add(i == 0 ? "Settled" : "", {cut(line, screen.room())});
    if (!beside) screen.add("", place);
  }
}

// "12 threads", with the change since the warm-up where there is one.
std::string count_text(double before, double now, std::string_view noun) {
  const double change = std::round(now) - std::round(before);
  return counted(now, noun) + (change == 0 ? "" : fmt::format(" ({:+.0f} since warm-up)", change));
}

// In brief, it has only the part that grows, or else the largest.
void add_memory(Screen& screen, const ProcessReport& process, bool brief) {
  const Moment& last = process.timeline.back();
  std::array<size_t, part_count> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return last.parts[a] > last.parts[b]; });
  std::vector<std::string> phrases;
  for (const size_t i : order) {
    const auto part = static_cast<Part>(i);
    const bool grows = process.growing_part == part;
    if (!grows && (last.parts[i] < 1024 || (brief && (process.growing_part || i != order[0])))) continue;
    const std::string_view name =
        part == Part::heap && !process.probed ? "heap (live and free)" : to_string(part);
    phrases.push_back(fmt::format("{} {}", name, size_text(last.parts[i])));
    if (grows) phrases.back() += fmt::format(" ({})", rate_text(process.part_rates[i]));
  }
  phrases = listed(phrases);
  phrases.insert(phrases.begin(), size_text(resident(last)) + " resident" +
                                      (phrases.empty() ? ""
                                       : brief         ? ", with"
                                                       : ":"));
  screen.add("Memory", wrap_phrases(phrases, screen.room()));

  const auto warm = std::ranges::find_if(
      process.timeline, [&](const Moment& moment) { return moment.seconds >= process.warm_up_end; });
  const Moment& first = warm == process.timeline.end() ? last : *warm;
  phrases = {count_text(first.threads, last.threads, "thread"),
             count_text(first.descriptors, last.descriptors, "descriptor")};
  if (process.has_gpu) {
    phrases.push_back(size_text(last.gpu_bytes) + " on the GPU");
    if (last.gpu_bytes != first.gpu_bytes) {
      phrases.back() += fmt::format(" ({} since warm-up)", signed_size(last.gpu_bytes - first.gpu_bytes));
    }
  }
  screen.add("Also", wrap_phrases(listed(phrases), screen.room()));
}

Screen draw(const Report& report, Screen screen, const Detail& detail) {
  std::string verdict(to_string(report.verdict));
  for (char& letter : verdict) letter = static_cast<char>(std::toupper(letter));
  screen.headline(verdict, style_of(report.verdict), report.reason);
  add_rate(screen, report);
  add_run(screen, report);
  add_advice(screen, report);
  if (detail.gaps && !report.sites.empty()) screen.gap();
  add_sites(screen, report, detail);
  const ProcessReport* process = deciding_process(report);
  if (detail.gaps && (process != nullptr || !report.settled.empty() || !report.notes.empty())) screen.gap();
  if (process != nullptr && detail.memory != Memory::none)
    add_memory(screen, *process, detail.memory == Memory::brief);
  add_settled(screen, report, detail.settled);
  for (const std::string& note : report.notes) screen.paragraph("Note", note, warning);
  return screen;
}

}  // namespace

std::string summary_text(const Report& report, int columns, bool colour) {
  // From the fullest to the barest. Notes say what could not be seen, so they outrank the screen's height.
  using enum Memory;
  constexpr Detail details[] = {{5, 3, 3, true, full},   {4, 3, 2, true, full},  {3, 3, 2, true, full},
                                {3, 2, 1, true, full},   {2, 3, 1, true, full},  {2, 2, 1, true, full},
                                {2, 2, 1, false, full},  {1, 2, 1, false, full}, {1, 2, 1, false, brief},
                                {1, 1, 0, false, brief}, {1, 1, 0, false, none}};
  std::string text;
  for (const Detail& detail : details) {
    const Screen screen = draw(report, Screen(columns, colour), detail);
    text = screen.text();
    if (screen.lines() <= screen_lines) break;
  }
  return text;
}

std::string live_line(const Report& report, int columns) {
  std::vector<std::string> phrases = {"ebb watch " + duration_text(report.seconds)};
  phrases.push_back(report.verdict == Verdict::inconclusive
                        ? "no verdict yet"
                        : fmt::format("{} so far", to_string(report.verdict)));
  if (has_rate(report)) phrases.push_back(rate_text(report.rate.bytes_per_second));
  if (const ProcessReport* process = deciding_process(report)) {
    const Moment& last = process->timeline.back();
    phrases.push_back(size_text(resident(last)) + " resident");
    if (process->has_gpu) phrases.push_back(size_text(last.gpu_bytes) + " on the GPU");
    phrases.push_back(counted(last.threads, "thread"));
  }
  const auto room = static_cast<size_t>(std::max(columns, 0));
  std::string line = phrases[0];
  for (size_t i = 1; i < phrases.size() && width_of(line + " · " + phrases[i]) <= room; ++i) {
    line += " · " + phrases[i];
  }
  return cut(line, room);
}

}  // namespace ebb::watch
