#include "watch.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>

#include "child.h"
#include "ebb/terminal.h"
#include "family.h"
#include "observe/executable.h"
#include "report/writers.h"
#include "signals.h"
#include "status_line.h"

namespace ebb::watch {
namespace {

constexpr int exit_growth = 3;
// Apart from the statuses that programs use, as with timeout and env.
constexpr int exit_own_failure = 125;
constexpr double grace_seconds = 10;
constexpr double tick_seconds = History::first_window_seconds;

// Before the run, which may take hours.
void check_writable(const std::string& path) {
  if (path.empty()) return;
  require(!std::filesystem::is_directory(path), "cannot write {}: it is a folder", quote_path(path));
  const std::string folder = std::filesystem::absolute(path).parent_path();
  const bool exists = access(path.c_str(), F_OK) == 0;
  if (access(exists ? path.c_str() : folder.c_str(), W_OK) != 0) fail_to("write", path);
}

class Watch {
 public:
  explicit Watch(const Options& options) : options_(options) {
    if (options.command.empty()) {
      require(proc::status(options.pid).has_value(), "there is no running process {}", options.pid);
      command_ = proc::command(options.pid);
    } else {
      for (const std::string& word : options.command) command_ += (command_.empty() ? "" : " ") + word;
      obstacle_ = obstacle_to_probe(find_on_path(options.command[0]));
      child_.emplace(options.command, listener_.address(), signals_.earlier_mask());
    }
    first_pid_ = child_ ? child_->pid() : options.pid;
    family_.emplace(first_pid_, child_.has_value(), options.ignore_below);
  }

  int run() {
    observe_until_end();
    line_.hide();
    Report report = make_report();
    // The files come first, in case whoever ended the watch loses patience with the program.
    const bool saved = save(report);
    if (child_) await_end();
    if (!options_.quiet)
      std::fputs(summary_text(report, terminal_columns(), terminal_has_colour()).c_str(), stderr);

    const bool succeeded = !child_ || ran_out_ || *child_->status() == 0;
    if (options_.fail_on_growth && report.verdict == Verdict::growing && (succeeded || interrupted_))
      return exit_growth;
    if (!succeeded) return pass_on(*child_->status());
    return saved ? 0 : exit_own_failure;
  }

 private:
  double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

  // Returns early for a signal or a new probe.
  void wait_until(double seconds) {
    std::array<pollfd, 2> sources{{{signals_.descriptor(), POLLIN, 0}, {listener_.descriptor(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), static_cast<int>(std::ceil(std::max(seconds - now(), 0.0) * 1000)));
    while (const auto arrival = listener_.receive()) family_->welcome(*arrival);
    while (const auto signal = signals_.receive()) take(*signal);
  }

  void take(Signals::Arrival signal) {
    if (signal.number == SIGCHLD || signal.number == SIGPIPE) return;
    if (child_ && !child_->status() && !signal.from_terminal) kill(first_pid_, signal.number);
    interrupted_ |=
        signal.number == SIGINT || signal.number == SIGTERM || (!child_ && signal.number == SIGHUP);
    if (signal.number == SIGTSTP) {
      line_.hide();
      raise(SIGSTOP);
    }
  }

  bool has_ended() {
    if (!child_) return !family_->is_alive(first_pid_);
    // With a duration, the watch stays with a service that its launcher left in the background.
    return child_->status() && (!options_.duration || *child_->status() != 0 || family_->living().empty());
  }

  void observe_until_end() {
    for (double next_tick = 0, next_line = 0; !interrupted_ && !has_ended(); wait_until(next_tick)) {
      if (now() < next_tick) continue;
      family_->observe(now());
      ran_out_ = options_.duration && now() >= *options_.duration;
      if (ran_out_) break;
      next_tick = (std::floor(now() / tick_seconds) + 1) * tick_seconds;
      if (!options_.quiet && now() >= next_line && StatusLine::can_show()) {
        line_.show(live_line(family_->report(now(), false), terminal_columns() - 1));
        next_line = std::floor(now()) + 1;
      }
    }
    // A launcher that was left behind long ago has no failure to report.
    if (child_ && child_->status() && *child_->status() != 0) ran_out_ = false;
  }

  Report make_report() {
    const double seconds = now();
    const std::optional<int> status = child_ ? child_->status() : std::nullopt;
    if (status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL) family_->note_killed(first_pid_);
    if (!ran_out_ && !interrupted_) family_->observe(seconds);

    Report report = family_->report(seconds, true);
    report.command = command_;
    if (ran_out_) {
      report.ending = child_ ? "stopped when the time was up" : "left running";
    } else if (interrupted_) {
      report.ending = child_ ? "interrupted" : "left running";
    } else {
      report.ending = status ? ending_text(*status) : "ended";
    }
    if (!obstacle_.empty()) {
      const std::string name = std::filesystem::path(options_.command[0]).filename();
      // The kernel hides a setuid program's file, so only the launch knows why it had no probe.
      std::erase_if(report.notes, [&](const std::string& note) {
        return note == unprobed_note(name, "") || note == unprobed_note(name, obstacle_);
      });
      report.notes.insert(report.notes.begin(), unprobed_note(name, obstacle_));
    }
    if (status && !ran_out_ && !interrupted_ && !family_->living().empty()) {
      report.notes.emplace_back(
          "The command left other processes running. With --duration, the watch stays with them.");
    }
    return report;
  }

  bool save(const Report& report) const {
    bool saved = true;
    for (const auto& [path, writer] :
         {std::pair(options_.json, &json_text), std::pair(options_.html, &html_text)}) {
      try {
        if (!path.empty()) write_file_atomically(path, writer(report));
      } catch (const Error& error) {
        cli::print_error(error.what());
        saved = false;
      }
    }
    return saved;
  }

  void await_end() {
    if (ran_out_) {
      // A launcher script does not pass a signal on, so each process gets its own.
      std::vector<std::pair<int, uint64_t>> stopping;
      std::vector<int> pids = family_->living();
      std::ranges::copy(proc::descendants(pids), std::back_inserter(pids));
      for (const int pid : pids) {
        if (const auto status = proc::status(pid)) stopping.emplace_back(pid, status->start_time);
      }
      for (const auto& [pid, start_time] : stopping) kill(pid, SIGTERM);
      for (const double deadline = now() + grace_seconds; !stopping.empty() && now() < deadline;) {
        wait_until(now() + tick_seconds / 4);
        std::erase_if(stopping, [](const auto& process) {
          const auto status = proc::status(process.first);
          return !status || status->start_time != process.second;
        });
      }
      for (const auto& [pid, start_time] : stopping) kill(pid, SIGKILL);
    }
    while (!child_->status()) wait_until(now() + 1);
  }

  const Options& options_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Signals signals_;
  Listener listener_;
  std::optional<Child> child_;
  std::optional<Family> family_;
  StatusLine line_;
  std::string command_;
  std::string obstacle_;
  int first_pid_ = 0;
  bool interrupted_ = false;
  bool ran_out_ = false;
};

}  // namespace

int watch(const Options& options) {
  try {
    check_writable(options.json);
    check_writable(options.html);
    return Watch(options).run();
  } catch (const LaunchError& error) {
    cli::print_error(error.message);
    return error.status;
  } catch (const std::exception& error) {
    cli::print_error(error.what());
    return exit_own_failure;
  }
}

}  // namespace ebb::watch
