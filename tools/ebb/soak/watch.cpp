#include "ebb/soak/watch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "ebb/files.h"
#include "ebb/stopwatch.h"

namespace ebb::cli {
namespace {

class Child {
 public:
  Child(const Job& job, const Descriptor& reports) {
    std::vector<std::string> arguments = job.to_arguments();
    arguments.insert(arguments.begin(), {"ebb", std::string(soak_child_flag)});
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(),
                           [](std::string& argument) { return argument.data(); });
    id_ = fork();
    if (id_ < 0) fail("cannot start a process: {}", std::strerror(errno));
    if (id_ > 0) return;

    // A frozen child must not outlive an interrupted parent.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(reports.number(), report_descriptor);
    fcntl(report_descriptor, F_SETFD, 0);
    // MXNet logs as it loads, which would break up the report.
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    execv("/proc/self/exe", pointers.data());
    _exit(127);
  }
  ~Child() {
    if (id_ > 0) end();
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Returns its wait status. A child that is already exiting keeps its own.
  int end() {
    int status = 0;
    kill(id_, SIGKILL);
    waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

 private:
  pid_t id_;
};

// Returns whether more reports follow.
bool record(const Report& report, Outcome& outcome) {
  using Kind = Report::Kind;
  if (report.kind == Kind::failed) {
    outcome.end = Outcome::End::failed;
    outcome.cause.assign(report.message, strnlen(report.message, sizeof report.message));
    return false;
  }
  outcome.loaded = true;
  outcome.memory.push_back(static_cast<double>(report.bytes));
  outcome.peak = std::max(outcome.peak, report.bytes);
  if (report.kind == Kind::step) ++outcome.rounds;
  if (report.kind == Kind::settled) outcome.settled.push_back(report.bytes);
  if (report.kind == Kind::freed) outcome.kept = std::max(outcome.kept, report.bytes);
  outcome.gpu_peak = std::max(outcome.gpu_peak, report.gpu_bytes);
  if (report.kind == Kind::freed) outcome.gpu_kept = std::max(outcome.gpu_kept, report.gpu_bytes);
  if (report.kind != Kind::finished) return true;
  outcome.end = Outcome::End::finished;
  outcome.threads_left = report.threads;
  return false;
}

std::string describe_death(int status) {
  if (WIFSIGNALED(status)) return text("crashed ({})", strsignal(WTERMSIG(status)));
  return text("ended the process with status {}", WEXITSTATUS(status));
}

}  // namespace

Outcome watch_job(const Job& job, double timeout, FunctionRef<void(const Outcome& so_far)> progress) {
  // Nothing is known of the model's speed until one round is done. The child's last wait for threads is
  // silent too.
  constexpr double first_round_allowance = 6;
  constexpr double longest_pause = 2.5;
  constexpr int poll_milliseconds = 100;

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
  const Descriptor reports(ends[0]);
  Child child(job, Descriptor(ends[1]));

  Outcome outcome;
  const Stopwatch watch;
  double last_report = 0;
  double last_progress = 0;
  double slowest = 0;
  bool finishing = false;
  for (;;) {
    pollfd waiting{reports.number(), POLLIN, 0};
    const bool ready = poll(&waiting, 1, poll_milliseconds) > 0;
    outcome.seconds = watch.seconds();
    const double silence = outcome.seconds - last_report;
    if (ready) {
      Report report;
      if (read(reports.number(), &report, sizeof report) != sizeof report) {
        outcome.cause = describe_death(child.end());
        return outcome;
      }
      if (outcome.rounds > 0) slowest = std::max(slowest, silence);
      if (!record(report, outcome)) return outcome;
      last_report = outcome.seconds;
      finishing = report.kind == Report::Kind::freed;
    } else if (silence > std::max({timeout * (outcome.rounds == 0 ? first_round_allowance : 1), 10 * slowest,
                                   finishing ? longest_pause : 0})) {
      outcome.end = Outcome::End::froze;
      outcome.cause = text("froze (no progress for {:.0f} s)", silence);
      return outcome;
    }
    if (outcome.seconds - last_progress > poll_milliseconds / 1e3) {
      progress(outcome);
      last_progress = outcome.seconds;
    }
  }
}

}  // namespace ebb::cli
