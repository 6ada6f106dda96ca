#include "probe/counters.h"

#include <pthread.h>

namespace ebb::watch::probe {
namespace {

// What was counted before the present tables were made.
constinit shared::Counter earlier;
constinit std::array<std::atomic<bool>, shared::counter_count> taken{};
constinit pthread_key_t thread_end;

// A counter keeps its value for the next thread, since only the sum means anything.
void give_back(void* flag) {
  self.counter = nullptr;
  self.ended = true;
  static_cast<std::atomic<bool>*>(flag)->store(false, std::memory_order_release);
}

void take_counter() {
  // Whatever comes of this, it is not tried again, not even by a calloc inside pthread_setspecific.
  self.ended = true;
  static constinit std::atomic<uint64_t> threads = 0;
  self.random = mix(mix(reinterpret_cast<uintptr_t>(&self)) + ++threads);
  for (size_t i = 1; i < taken.size(); ++i) {
    if (taken[i].load(std::memory_order_relaxed) || taken[i].exchange(true, std::memory_order_acquire))
      continue;
    if (pthread_setspecific(thread_end, &taken[i]) == 0) self.counter = &tables->counters[i];
    return;
  }
}

void carry_over(shared::Tables& fresh) {
  fresh.counters[0].arena_bytes.set(earlier.arena_bytes.get());
  fresh.counters[0].mapped_bytes.set(earlier.mapped_bytes.get());
}

}  // namespace

void count_slowly(bool in_arena, int64_t bytes) {
  if (tables != nullptr && !self.ended) take_counter();
  shared::Counter& counter = tables != nullptr ? tables->counters[0] : earlier;
  (in_arena ? counter.arena_bytes : counter.mapped_bytes).add_atomically(bytes);
}

void start_counting(shared::Tables& fresh) {
  pthread_key_create(&thread_end, give_back);
  carry_over(fresh);
}

void gather_counts_before_fork() {
  earlier.arena_bytes.set(0);
  earlier.mapped_bytes.set(0);
  for (const shared::Counter& counter : tables->counters) {
    earlier.arena_bytes.add(counter.arena_bytes.get());
    earlier.mapped_bytes.add(counter.mapped_bytes.get());
  }
}

void resume_counting_after_fork(shared::Tables& fresh) {
  for (size_t i = 0; i < taken.size(); ++i) taken[i] = self.counter == &tables->counters[i];
  carry_over(fresh);
}

}  // namespace ebb::watch::probe
