#include "memory/page_cache.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <mutex>
#include <utility>

#include "base/futex.h"
#include "base/thread.h"
#include "memory/pages.h"

namespace ebb::page_cache {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int tick_milliseconds = 200;
constexpr auto idle_time = std::chrono::milliseconds(1000 - tick_milliseconds);
// A peak is forgotten after one to two of these. It must outlast a training step.
constexpr auto peak_time = std::chrono::seconds(5);
// So that a loop which makes and drops one modest array does not fault it in each time.
constexpr size_t kept_after_collapse = size_t{4} << 20;

// Runs of free pages, in order of address, with neighbours joined. Freeing must not allocate, so their number
// is fixed.
class Extents {
 public:
  size_t bytes() const { return bytes_; }

  // Returns false if there is no room to note them.
  bool add(std::byte* start, size_t bytes) {
    Extent* next = std::ranges::lower_bound(begin(), end(), start, std::less(), &Extent::start);
    const bool joins_previous = next != begin() && next[-1].start + next[-1].bytes == start;
    const bool joins_next = next != end() && start + bytes == next->start;
    if (joins_previous) {
      next[-1].bytes += bytes + (joins_next ? next->bytes : 0);
      if (joins_next) erase(next);
    } else if (joins_next) {
      *next = {start, bytes + next->bytes};
    } else {
      if (count_ == extents_.size()) return false;
      std::move_backward(next, end(), end() + 1);
      *next = {start, bytes};
      ++count_;
    }
    bytes_ += bytes;
    return true;
  }

  // Cuts them from the shortest extent that is long enough. Null if none is.
  std::byte* cut(size_t bytes) {
    Extent* best = shortest(bytes);
    if (best == nullptr) return nullptr;
    std::byte* start = best->start;
    *best = {start + bytes, best->bytes - bytes};
    if (best->bytes == 0) erase(best);
    bytes_ -= bytes;
    return start;
  }

  // Short extents go first, since a long one can stand in for them.
  void shrink_to(size_t most) {
    while (bytes_ > most) {
      Extent* extent = shortest(0);
      const size_t excess = std::min(extent->bytes, pages::rounded(bytes_ - most));
      extent->bytes -= excess;
      bytes_ -= excess;
      pages::unmap(extent->start + extent->bytes, excess);
      ledger::credit(Use::cached, excess);
      if (extent->bytes == 0) erase(extent);
    }
  }

 private:
  struct Extent {
    std::byte* start;
    size_t bytes;
  };

  Extent* begin() { return extents_.data(); }
  Extent* end() { return begin() + count_; }

  Extent* shortest(size_t at_least) {
    Extent* best = nullptr;
    for (Extent* extent = begin(); extent != end(); ++extent) {
      if (extent->bytes >= at_least && (best == nullptr || extent->bytes < best->bytes)) best = extent;
    }
    return best;
  }

  void erase(Extent* extent) {
    std::move(extent + 1, end(), extent);
    --count_;
  }

  std::array<Extent, 1024> extents_{};
  size_t count_ = 0;
  size_t bytes_ = 0;
};

struct Live {
  size_t bytes = 0;
  size_t arrays = 0;
};

// A backward pass frees much too, but it allocates as it goes and the weights outlast it. Only dropping a
// model frees most of the arrays, or nearly all the bytes, with no allocation in between.
bool has_collapsed(Live before, Live now) {
  const bool most_arrays = now.arrays <= before.arrays / 2 && before.arrays - now.arrays >= 8;
  return now.bytes <= before.bytes / (most_arrays ? 2 : 16);
}

// The mutex guards everything below it. Nothing is allocated while it is held.
constinit std::mutex mutex;
constinit Extents extents;
constinit Live live;
constinit Live live_at_last_take;
constinit std::array<size_t, 2> peaks{};  // in this period and in the last
constinit bool used = false;              // since the watcher last looked
// The watcher leaves once it has emptied the cache. It stays joinable, so that unloading can wait for it.
constinit std::optional<pthread_t> watcher;
constinit bool watching = false;
constinit std::atomic<uint32_t> watcher_number = 0;  // a watcher leaves when this is no longer its own

size_t room() { return std::max({peaks[0], peaks[1], live.bytes}) - live.bytes; }

void drop_all() {
  extents.shrink_to(0);
  peaks = {live.bytes, 0};
}

void* watch(void* argument) {
  const auto number = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(argument));
  auto last_use = Clock::now();
  auto period_start = last_use;
  while (true) {
    sleep_while_equal(watcher_number, number, tick_milliseconds);
    const std::lock_guard lock(mutex);
    if (watcher_number != number) return nullptr;
    const auto now = Clock::now();
    if (std::exchange(used, false)) last_use = now;
    if (now - last_use >= idle_time) {
      drop_all();
      watching = false;
      return nullptr;
    }
    if (now - period_start < peak_time) continue;
    period_start = now;
    peaks = {live.bytes, peaks[0]};
    extents.shrink_to(room());
  }
}

bool start_watching() {
  if (watching) return true;
  if (watcher) pthread_join(*watcher, nullptr);
  watcher = start_thread("ebbnet-cache", watch, reinterpret_cast<void*>(uintptr_t{++watcher_number}));
  watching = watcher.has_value();
  return watching;
}

// Cached pages would be copied in one process or the other as soon as they were reused, so they go first.
// These handlers come just after the slabs', so a fork takes this lock after any that guards an array.
[[gnu::constructor(102)]] void survive_fork() {
  pthread_atfork(
      [] {
        mutex.lock();
        extents.shrink_to(0);
      },
      [] { mutex.unlock(); },
      [] {
        watcher.reset();
        watching = false;
        mutex.unlock();
      });
}

// Notes a new array, and finds it cached pages or else makes room for fresh ones.
std::byte* admit(size_t bytes, Contents contents) {
  const std::lock_guard lock(mutex);
  used = true;
  std::byte* start = contents == Contents::any ? extents.cut(bytes) : nullptr;
  if (start != nullptr) {
    ledger::credit(Use::cached, bytes);
  } else {
    extents.shrink_to(room() - std::min(room(), bytes));
  }
  return start;
}

std::byte* map_fresh(size_t bytes, Contents contents) {
  std::byte* start = pages::map(bytes);
  if (start == nullptr) {
    empty();
    start = pages::map(bytes);
  }
  const size_t on_small_pages = bytes % pages::huge_page;
  if (start != nullptr && contents == Contents::any && on_small_pages > 0) {
    pages::populate(start + bytes - on_small_pages, on_small_pages);
  }
  return start;
}

// Returns false if the limit has no room for them, as when it was lowered after they were taken.
bool charge_as_cached(size_t bytes) noexcept {
  try {
    ledger::charge(Use::cached, bytes);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

void charge(Use use, size_t bytes) {
  try {
    ledger::charge(use, bytes);
  } catch (const std::exception&) {
    empty();
    ledger::charge(use, bytes);
  }
}

std::byte* take(size_t bytes, Contents contents) {
  std::byte* start = admit(bytes, contents);
  try {
    charge(Use::arrays, bytes);
  } catch (...) {
    if (start != nullptr) pages::unmap(start, bytes);
    throw;
  }
  if (start == nullptr) start = map_fresh(bytes, contents);
  if (start == nullptr) {
    ledger::credit(Use::arrays, bytes);
    return nullptr;
  }
  const std::lock_guard lock(mutex);
  live_at_last_take = live = {live.bytes + bytes, live.arrays + 1};
  peaks[0] = std::max(peaks[0], live.bytes);
  return start;
}

void give(std::byte* start, size_t bytes) noexcept {
  ledger::credit(Use::arrays, bytes);
  const bool charged = charge_as_cached(bytes);
  const std::lock_guard lock(mutex);
  used = true;
  live = {live.bytes - bytes, live.arrays - 1};
  if (has_collapsed(live_at_last_take, live)) peaks = {live.bytes + std::min(room(), kept_after_collapse), 0};
  if (!charged || !start_watching() || !extents.add(start, bytes)) {
    pages::unmap(start, bytes);
    if (charged) ledger::credit(Use::cached, bytes);
  }
  extents.shrink_to(room());
}

void give_way(size_t bytes) noexcept {
  const std::lock_guard lock(mutex);
  extents.shrink_to(extents.bytes() - std::min(extents.bytes(), bytes));
}

void empty() noexcept {
  std::unique_lock lock(mutex);
  drop_all();
  const std::optional<pthread_t> thread = std::exchange(watcher, std::nullopt);
  if (!thread) return;
  watching = false;
  ++watcher_number;
  lock.unlock();
  wake_all(watcher_number);
  pthread_join(*thread, nullptr);
}

}  // namespace ebb::page_cache
