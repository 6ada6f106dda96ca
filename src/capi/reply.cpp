// A thread-local destructor would keep the library loaded, so each thread's store is in a table instead, and
// those of threads that have ended are dropped when new ones come.
#include "capi/reply.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <list>
#include <mutex>

#include "base/immortal.h"

namespace ebb::capi {
namespace {

struct Store {
  pid_t thread;
  std::vector<std::shared_ptr<void>> kept;
};

struct Stores {
  std::mutex mutex;
  std::list<Store> all;
  size_t sweep_at = 4;
};

constinit thread_local Store* own = nullptr;

pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

bool has_ended(const Store& store) {
  return syscall(SYS_tgkill, getpid(), store.thread, 0) != 0 && errno == ESRCH;
}

Store& own_store() {
  if (own != nullptr) return *own;
  Stores& stores = immortal<Stores>();
  const std::lock_guard lock(stores.mutex);
  if (stores.all.size() >= stores.sweep_at) {
    stores.all.remove_if(has_ended);
    stores.sweep_at = 2 * stores.all.size() + 4;
  }
  own = &stores.all.emplace_back(Store{thread_id(), {}});
  return *own;
}

[[gnu::constructor]] void protect_stores_from_fork() {
  pthread_atfork([] { immortal<Stores>().mutex.lock(); }, [] { immortal<Stores>().mutex.unlock(); },
                 [] {
                   if (own != nullptr) own->thread = thread_id();
                   immortal<Stores>().mutex.unlock();
                 });
}

}  // namespace

Reply::Reply() : kept_(own_store().kept) {
  constexpr size_t usual_count = 64;
  kept_.clear();
  if (kept_.capacity() > usual_count) kept_.shrink_to_fit();
}

const char* Reply::keep(std::string string) {
  const auto owner = std::make_shared<std::string>(std::move(string));
  kept_.push_back(owner);
  return owner->c_str();
}

const char** Reply::keep(std::vector<std::string> strings) {
  const size_t count = strings.size();
  const std::string* stored = keep<std::string>(std::move(strings));
  std::vector<const char*> pointers(count);
  for (size_t i = 0; i < count; ++i) pointers[i] = stored[i].c_str();
  return keep(std::move(pointers));
}

}  // namespace ebb::capi
