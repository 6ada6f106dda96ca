#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <exception>

#include "base/cores.h"
#include "base/futex.h"
#include "base/immortal.h"
#include "base/shape.h"
#include "base/thread.h"

namespace ebb {
namespace {

using Task = FunctionRef<void(int64_t, int)>;

constexpr auto spin_time = std::chrono::microseconds(400);
constexpr int idle_milliseconds = 1000;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Spins until `done` holds, or for about spin_time. It yields as it goes, in case the thread that it waits
// for needs this core.
template <class Condition>
bool spin_until(const Condition& done) {
  for (std::chrono::steady_clock::time_point deadline;;) {
    for (int i = 0; i < 256; ++i) {
      if (done()) return true;
      relax();
    }
    const auto now = std::chrono::steady_clock::now();
    if (deadline == decltype(deadline)()) deadline = now + spin_time;
    if (now > deadline) return false;
    sched_yield();
  }
}

// One caller at a time owns the pool, posts a job and works on it too. It never waits for a worker to
// arrive, only for those that did to finish, so a worker that is asleep, exiting or missing costs nothing
// but speed.
class Pool {
 public:
  Pool() {
    pthread_atfork(nullptr, nullptr, [] { immortal<Pool>().forget_threads(); });
  }

  // Returns false, having done nothing, if the caller should work alone.
  bool run(int64_t count, const Task& task) {
    const int cores = thread_count() - std::max(computing.load(std::memory_order_relaxed) - 1, 0);
    const int team = static_cast<int>(std::min<int64_t>(count, cores));
    if (team <= 1 || owned_.exchange(true, std::memory_order_acquire)) return false;

    for (int worker = 0; worker < team; ++worker) {
      if (worker > 0) ensure_running(worker);
      shares_[worker].next.store(count * worker / team, std::memory_order_relaxed);
      shares_[worker].end = count * (worker + 1) / team;
    }
    task_ = &task;
    team_.store(team);
    post();
    work(0, team);
    // A worker raises inside_ before it reads team_, and we clear team_ before we read inside_: it either
    // sees that the job is closed or is waited for.
    team_.store(0);
    while (!spin_until([&] { return inside_.load() == 0; })) usleep(50);

    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    failed_.store(false, std::memory_order_relaxed);
    owned_.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
    return true;
  }

  void stop() {
    if (owned_.exchange(true, std::memory_order_acquire)) return;
    stopping_.store(true);
    post();
    for (Worker& worker : workers_) join(worker);
    stopping_.store(false);
    owned_.store(false, std::memory_order_release);
  }

  std::atomic<int> computing = 0;

 private:
  struct alignas(64) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };
  struct Worker {
    std::optional<pthread_t> thread;  // stays joinable after it exits, so that unloading can wait for it
    std::atomic<bool> running = false;
  };

  void post() {
    posted_.fetch_add(1);
    if (sleeping_.load() > 0) wake_all(posted_);
  }

  static void join(Worker& worker) {
    if (worker.thread) pthread_join(*worker.thread, nullptr);
    worker.thread.reset();
  }

  void ensure_running(int index) {
    Worker& worker = workers_[index];
    if (worker.running.load(std::memory_order_relaxed)) return;
    join(worker);
    worker.running = true;
    const auto body = [](void* self) -> void* {
      immortal<Pool>().serve(*static_cast<Worker*>(self));
      return nullptr;
    };
    worker.thread = start_thread("ebbnet-worker", body, &worker);
    if (!worker.thread) worker.running = false;
  }

  void serve(Worker& self) {
    const int index = static_cast<int>(&self - workers_.data());
    while (true) {
      const uint32_t seen = posted_.load();
      if (stopping_.load()) break;
      inside_.fetch_add(1);
      const int team = team_.load();
      if (index < team) work(index, team);
      inside_.fetch_sub(1);
      if (!await_post(seen)) break;
    }
    self.running = false;
  }

  bool await_post(uint32_t seen) {
    if (spin_until([&] { return posted_.load(std::memory_order_relaxed) != seen; })) return true;
    sleeping_.fetch_add(1);
    const bool woken = sleep_while_equal(posted_, seen, idle_milliseconds);
    sleeping_.fetch_sub(1);
    return woken;
  }

  void work(int worker, int team) noexcept {
    try {
      for (int turn = 0; turn < team; ++turn) {
        Share& share = shares_[(worker + turn) % team];
        for (int64_t index = share.next++; index < share.end; index = share.next++) (*task_)(index, worker);
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  // In the child of a fork, where no other thread exists.
  void forget_threads() {
    for (Worker& worker : workers_) {
      worker.thread.reset();
      worker.running = false;
    }
    computing = team_ = inside_ = sleeping_ = 0;
    owned_ = stopping_ = failed_ = false;
    failure_ = nullptr;
  }

  alignas(64) std::atomic<bool> owned_ = false;
  alignas(64) std::atomic<uint32_t> posted_ = 0;
  std::atomic<int> team_ = 0;  // 0 while no job is open
  std::atomic<int> inside_ = 0;
  std::atomic<int> sleeping_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> failed_ = false;
  const Task* task_ = nullptr;
  std::exception_ptr failure_;
  std::array<Share, most_threads> shares_;
  std::array<Worker, most_threads> workers_;
};

}  // namespace

int thread_count() {
  static const int count = usable_cores();
  return count;
}

void parallel_for(int64_t count, Task task) {
  if (count > 1 && immortal<Pool>().run(count, task)) return;
  for (int64_t index = 0; index < count; ++index) task(index, 0);
}

void parallel_ranges(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t, int)> task) {
  if (count <= 0) return;
  // A few ranges a thread let a late or slow worker be relieved by the others.
  const int threads = thread_count();
  int64_t ranges = std::min<int64_t>(count / std::max<int64_t>(grain, 1), threads == 1 ? 1 : 4 * threads);
  if (ranges <= 1) return task(0, count, 0);
  if (ranges > threads) ranges -= ranges % threads;
  parallel_for(ranges, [&](int64_t index, int worker) {
    task(count * index / ranges, count * (index + 1) / ranges, worker);
  });
}

ComputeScope::ComputeScope() { immortal<Pool>().computing.fetch_add(1, std::memory_order_relaxed); }

ComputeScope::~ComputeScope() { immortal<Pool>().computing.fetch_sub(1, std::memory_order_relaxed); }

void stop_workers() { immortal<Pool>().stop(); }

}  // namespace ebb
