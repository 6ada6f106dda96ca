#include "profile/session.h"

#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/immortal.h"
#include "memory/ledger.h"
#include "profile/trace_file.h"

namespace ebb::profile {
namespace {

struct Session {
  void publish() const {
    recorded_subjects.store(running && !paused ? settings.subjects | subject::annotations : 0);
  }

  void flush() noexcept {
    if (trace) trace->flush();
    last_flush = now();
  }

  void flush_if_due(int64_t time) noexcept {
    if (settings.continuous_dump && static_cast<double>(time - last_flush) >= settings.dump_period * 1e9)
      flush();
  }

  void stop() noexcept {
    running = false;
    publish();
    flush();
  }

  void open_trace() {
    if (trace || settings.filename.empty()) return;
    trace.emplace(inherited ? text("{}.{}", settings.filename, getpid()) : settings.filename);
  }

  void add(const Count& count) {
    const int64_t time = now();
    if (settings.aggregate_stats) statistics.add(count);
    if (trace) trace->add(count, time);
    flush_if_due(time);
  }

  Settings settings;
  bool inherited = false;  // the settings are a parent's, so their file is too
  bool running = false;
  bool paused = false;
  bool has_run = false;
  std::optional<TraceFile> trace;
  int64_t last_flush = 0;
  Statistics statistics;
  std::optional<MemoryStatistics> last_sample;
};

// Guards the session. The allocator's are the only locks that are taken under it.
constinit std::mutex mutex;

Session& session() { return immortal<Session>(); }

// The priority makes fork() take this lock before the allocator's, and after all the others.
[[gnu::constructor(103)]] void survive_fork() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                 [] {
                   session() = {.settings = std::move(session().settings), .inherited = true};
                   session().publish();
                   mutex.unlock();
                 });
}

// Runs at exit() and at dlclose, before the library's heap goes.
[[gnu::destructor(103)]] void finish() {
  const std::lock_guard lock(mutex);
  session().stop();
  session() = {};
}

}  // namespace

void configure(Settings settings) {
  const std::lock_guard lock(mutex);
  Session& current = session();
  current.flush();
  std::optional<TraceFile> trace;
  if (current.running && !settings.filename.empty()) trace.emplace(settings.filename);
  current.trace = std::move(trace);
  current.settings = std::move(settings);
  current.inherited = false;
  current.last_sample.reset();
  if (!current.settings.aggregate_stats) current.statistics = {};
  current.publish();
}

void run() {
  const std::lock_guard lock(mutex);
  Session& current = session();
  current.open_trace();
  current.running = current.has_run = true;
  current.paused = false;
  current.last_flush = now();
  current.last_sample.reset();
  current.publish();
}

void stop() {
  const std::lock_guard lock(mutex);
  if (session().running) session().stop();
}

void set_paused(bool paused) {
  const std::lock_guard lock(mutex);
  session().paused = paused;
  session().publish();
}

void dump(bool finished) {
  const std::lock_guard lock(mutex);
  Session& current = session();
  require(current.has_run,
          "the profiler has not run, so there is nothing to dump. Set its state to 'run' first");
  current.open_trace();
  if (finished) {
    current.stop();
  } else {
    current.flush();
  }
  if (current.trace) current.trace->report_losses();
}

std::string print_statistics(const PrintOptions& options, bool reset) {
  const std::lock_guard lock(mutex);
  Session& current = session();
  if (current.running) current.flush();
  if (!current.settings.aggregate_stats) return {};
  std::string printed = current.statistics.print(options);
  if (reset) {
    current.statistics = {};
    current.last_sample.reset();
  }
  return printed;
}

void record_duration(unsigned subject, const Duration& duration) {
  const std::lock_guard lock(mutex);
  if (!is_recorded(subject)) return;
  Session& current = session();
  if (current.settings.aggregate_stats) current.statistics.add(duration);
  if (current.trace) current.trace->add(duration);
  current.flush_if_due(duration.end);
}

void record_count(const Count& count) {
  const std::lock_guard lock(mutex);
  if (is_recorded(subject::annotations)) session().add(count);
}

void record_marker(const Marker& marker) {
  const std::lock_guard lock(mutex);
  Session& current = session();
  if (!is_recorded(subject::annotations) || !current.trace) return;
  const int64_t time = now();
  current.trace->add(marker, time);
  current.flush_if_due(time);
}

void sample_memory() {
  const std::lock_guard lock(mutex);
  if (!is_recorded(subject::memory)) return;
  Session& current = session();
  const MemoryStatistics sample = ledger::statistics();
  const std::optional<MemoryStatistics> last = std::exchange(current.last_sample, sample);
  size_t in_use = 0;
  size_t was_in_use = 0;
  for (size_t index = 0; index < use_count; ++index) {
    const auto use = static_cast<Use>(index);
    // The profiler's own memory is metadata.
    if (use == Use::metadata) continue;
    const size_t before = last ? (*last)[use] : 0;
    if (sample[use] != before) {
      current.add(
          {memory_domain, std::string("Memory: ").append(to_string(use)), static_cast<int64_t>(sample[use])});
    }
    if (use == Use::cached) continue;
    in_use += sample[use];
    was_in_use += before;
  }
  if (!last || in_use != was_in_use)
    current.add({memory_domain, "Memory: cpu/0", static_cast<int64_t>(in_use)});
}

}  // namespace ebb::profile
