#include "runtime/deferred.h"

#include <atomic>
#include <list>
#include <mutex>

#include "base/immortal.h"
#include "runtime/autograd.h"

namespace ebb::deferred {
namespace {

// Steps are numbered from 1.
constinit std::atomic<uint64_t> added = 0;
constinit std::atomic<uint64_t> finished = 0;
constinit thread_local bool is_in_step = false;

struct Queue {
  std::mutex turn;  // held through a step, since whoever else wants its result has to wait anyway
  std::mutex mutex;
  std::list<std::function<void()>> steps;
};

struct StepScope {
  StepScope() { is_in_step = true; }
  ~StepScope() { is_in_step = false; }
  StepScope(const StepScope&) = delete;
  StepScope& operator=(const StepScope&) = delete;

  autograd::ModeScope mode{false, false};
};

void finish_up_to(uint64_t last) {
  if (last <= finished || is_in_step) return;
  auto& queue = immortal<Queue>();
  const std::scoped_lock turn(queue.turn);
  const StepScope scope;
  while (finished < last) {
    std::list<std::function<void()>> taken;  // which outlives the lock
    std::unique_lock lock(queue.mutex);
    taken.splice(taken.end(), queue.steps, queue.steps.begin());
    lock.unlock();
    try {
      taken.front()();
    } catch (...) {
      lock.lock();
      taken.splice(taken.end(), queue.steps);
      finished = added.load();
      throw;
    }
    ++finished;
  }
}

}  // namespace

bool has_work() { return !is_in_step && finished != added; }

void add(std::function<void()> step, std::span<const Array> destinations) {
  auto& queue = immortal<Queue>();
  const std::scoped_lock lock(queue.mutex);
  queue.steps.push_back(std::move(step));
  ++added;
  for (const Array& array : destinations) array.last_deferred_write() = added.load();
}

void finish_for(const Array& array) {
  if (array && finished != added) finish_up_to(array.last_deferred_write());
}

void finish_all() { finish_up_to(added); }

}  // namespace ebb::deferred
