#include "gpu/janitor.h"

#include <mutex>
#include <utility>

#include "base/futex.h"
#include "base/thread.h"

namespace ebb::gpu::janitor {
namespace {

constexpr int tick_milliseconds = 500;

constinit std::mutex mutex;
constinit std::optional<pthread_t> thread;  // stays joinable after it has left
constinit bool is_at_work = false;
constinit bool is_wanted = false;
constinit Tidy task = nullptr;
constinit std::atomic<uint32_t> shift = 0;  // a thread leaves when this is no longer its own

void* work(void* argument) {
  const auto own = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(argument));
  while (true) {
    sleep_while_equal(shift, own, tick_milliseconds);
    std::unique_lock lock(mutex);
    if (shift != own) return nullptr;
    is_wanted = false;
    const auto tidy = task;
    lock.unlock();
    const bool has_more = tidy();
    lock.lock();
    if (shift != own) return nullptr;
    is_at_work = has_more || is_wanted;
    if (!is_at_work) return nullptr;
  }
}

}  // namespace

bool summon(Tidy tidy) noexcept {
  const std::lock_guard lock(mutex);
  is_wanted = true;
  if (is_at_work) return true;
  if (thread) pthread_join(*thread, nullptr);
  task = tidy;
  thread = start_thread("ebbnet-gpu", work, reinterpret_cast<void*>(uintptr_t{++shift}));
  is_at_work = thread.has_value();
  return is_at_work;
}

void dismiss() noexcept {
  std::unique_lock lock(mutex);
  const std::optional<pthread_t> leaving = std::exchange(thread, std::nullopt);
  is_at_work = false;
  ++shift;
  lock.unlock();
  if (!leaving) return;
  wake_all(shift);
  pthread_join(*leaving, nullptr);
}

}  // namespace ebb::gpu::janitor
