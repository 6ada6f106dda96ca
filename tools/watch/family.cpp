#include "family.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <tuple>

namespace ebb::watch {
namespace {

constexpr size_t most_processes = 32;
constexpr size_t most_targets = 1024;
constexpr size_t most_sites = 100;
constexpr size_t most_notes = 6;

double resident_of(const ProcessReport& process) {
  double sum = 0;
  for (const double bytes : process.timeline.back().parts) sum += bytes;
  return sum;
}

void add_notes(Report& report, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    if (report.notes.size() < most_notes && std::ranges::find(report.notes, note) == report.notes.end()) {
      report.notes.push_back(note);
    }
  }
}

}  // namespace

Family::Family(int first_pid, bool launched, double ignore_below)
    : launched_(launched), ignore_below_(ignore_below) {
  targets_.try_emplace(first_pid, first_pid, nullptr);
}

void Family::welcome(const Listener::Arrival& arrival) {
  std::unique_ptr<ProbeReader> probe = ProbeReader::open(arrival.tables);
  if (probe == nullptr) return;
  if (const auto earlier = targets_.extract(arrival.pid)) retire(earlier.mapped(), seconds_);
  if (targets_.size() < most_targets) targets_.try_emplace(arrival.pid, arrival.pid, std::move(probe));
}

// This finds those that cannot announce themselves, such as static programs.
void Family::look_for_children() {
  const auto began = std::chrono::steady_clock::now();
  for (const int pid : proc::descendants(living())) {
    if (pid != getpid() && targets_.size() < most_targets) targets_.try_emplace(pid, pid, nullptr);
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  next_search_ = seconds_ + std::clamp(seconds_ / 4, 0.2, std::clamp(2000 * taken.count(), 1.0, 10.0));
}

void Family::observe(double seconds) {
  seconds_ = seconds;
  for (const Target& target : std::exchange(just_ended_, {})) retire(target, seconds);
  if (seconds >= next_search_) look_for_children();
  if (seconds >= next_gpu_reading_) {
    gpu_bytes_ = gpu_.read();
    next_gpu_reading_ = seconds + 0.25;
  }
  for (const int pid : living()) {
    const auto gpu = gpu_bytes_.find(pid);
    const Target::State state = targets_.at(pid).observe(
        seconds, gpu != gpu_bytes_.end() ? std::optional(gpu->second) : std::nullopt, symbols_);
    if (state == Target::State::running) continue;
    just_ended_.push_back(std::move(targets_.extract(pid).mapped()));
    if (state == Target::State::replaced) targets_.try_emplace(pid, pid, nullptr);
  }
}

std::vector<int> Family::living() const {
  std::vector<int> pids;
  pids.reserve(targets_.size());
  for (const auto& [pid, target] : targets_) pids.push_back(pid);
  return pids;
}

Family::Outcome Family::outcome_of(const Target& target, double seconds, bool exited) const {
  const bool killed = target.pid() == killed_;
  Outcome outcome{
      target.judge({.exited = exited && !killed, .killed = killed, .ignore_below = ignore_below_}),
      target.seconds_watched(), seconds};
  // Between its fork and its exec, any process is briefly without a probe.
  if (target.seconds_watched() >= 1)
    std::ranges::move(target.limits(launched_), std::back_inserter(outcome.findings.notes));
  return outcome;
}

void Family::retire(const Target& target, double seconds) {
  if (!target.has_history()) return;
  ended_.push_back(outcome_of(target, seconds, true));
  if (ended_.size() <= most_processes) return;
  ended_.erase(std::ranges::min_element(ended_, {}, [](const Outcome& outcome) {
    return std::pair(outcome.findings.process.verdict == Verdict::growing, outcome.seconds_watched);
  }));
}

Report Family::report(double seconds, bool with_symbols) {
  std::vector<Outcome> outcomes = ended_;
  for (const Target& target : just_ended_) {
    if (target.has_history()) outcomes.push_back(outcome_of(target, seconds, true));
  }
  for (const auto& [pid, target] : targets_) {
    if (target.has_history()) outcomes.push_back(outcome_of(target, seconds, false));
  }

  // A step that a launcher ran on the way does not speak for the whole, and a brief one has no verdict to
  // give.
  const auto has_say = [&](const Outcome& outcome) {
    if (outcome.seconds_watched >= seconds / 2) return true;
    const bool lasted = outcome.end >= seconds && outcome.seconds_watched >= shortest_run_seconds;
    return lasted ||
           (outcome.findings.process.verdict == Verdict::growing && outcome.seconds_watched >= seconds / 4);
  };
  std::ranges::stable_sort(outcomes, std::greater(), [&](const Outcome& outcome) {
    const ProcessReport& process = outcome.findings.process;
    const bool grows = process.verdict == Verdict::growing;
    return std::tuple(has_say(outcome), process.verdict,
                      grows ? process.rate.bytes_per_second : resident_of(process));
  });

  Report report{.seconds = seconds};
  report.reason = "The run was too short to tell growth from warm-up.";
  report.run_longer_seconds = 30;
  if (outcomes.empty()) return report;
  const Findings& first = outcomes[0].findings;
  report.verdict = first.process.verdict;
  report.reason = first.process.reason;
  report.advice = first.advice;
  report.rate = first.process.rate;
  report.smallest_visible = first.process.smallest_visible;
  report.run_longer_seconds = first.run_longer_seconds;
  report.settled = first.settled;
  if (report.verdict == Verdict::growing && !launched_ && report.advice.empty()) {
    report.advice = "To see where, start the program with `ebb watch -- COMMAND`.";
  }

  for (const Outcome& outcome : outcomes) {
    const Findings& findings = outcome.findings;
    const bool is_first = &findings == &first;
    const bool grows = findings.process.verdict == Verdict::growing;
    if (report.processes.size() == most_processes || (!is_first && outcome.seconds_watched < 1)) continue;
    report.processes.push_back(findings.process);
    add_notes(report, findings.notes);
    if (is_first || (grows && has_say(outcome))) {
      report.sites.insert(report.sites.end(), findings.sites.begin(), findings.sites.end());
    } else if (grows) {
      add_notes(report, {text("Process {} grew for the {} that it ran.", findings.process.pid,
                              duration_text(outcome.seconds_watched))});
    }
  }
  std::ranges::stable_sort(report.sites, std::greater(),
                           [](const Site& site) { return site.rate.bytes_per_second; });
  report.sites.resize(std::min(report.sites.size(), most_sites));

  for (std::vector<Site>* sites : {&report.sites, &report.settled}) {
    for (Site& site : *sites) {
      for (NativeFrame& frame : site.native_stack) {
        if (with_symbols) symbols_.name(frame);
      }
    }
  }
  return report;
}

}  // namespace ebb::watch
