// Makes the shared tables and hands them to the watcher, when a program starts and in the child of a fork.

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "probe/counters.h"
#include "probe/hooks.h"
#include "probe/managed.h"
#include "probe/names.h"
#include "probe/sampler.h"
#include "probe/samples.h"

// NOLINTNEXTLINE(readability-identifier-naming): the linker's names
extern "C" char __bss_start[], _end[];

namespace ebb::watch::probe {
namespace {

using shared::Tables;
using shared::word_length;

constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit std::array<char, 2 * word_length + 1> address{};

// The parent goes on writing its tables while the child copies them, so their sizes are taken before.
struct Sizes {
  uint32_t sites, modules, text;
};
constinit Sizes at_fork{};

// Straight from the kernel, since the probe's own mmap would count these.
void* map(void* at, int flags, int descriptor) {
  return reinterpret_cast<void*>(
      syscall(SYS_mmap, at, sizeof(Tables), PROT_READ | PROT_WRITE, flags, descriptor, 0));
}

// Null on failure. The pages take no memory until they are written.
Tables* make_tables(int& descriptor) {
  // Past a limit on the size of files, ftruncate would raise a signal.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof(Tables)) return nullptr;
  descriptor = memfd_create(shared::mapping_name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (descriptor < 0 || ftruncate(descriptor, sizeof(Tables)) != 0 ||
      fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK) != 0) {
    return nullptr;
  }
  void* start = map(nullptr, MAP_SHARED, descriptor);
  if (start == MAP_FAILED) return nullptr;
  auto* fresh = static_cast<Tables*>(start);
  fresh->private_start = reinterpret_cast<uintptr_t>(__bss_start);
  fresh->private_end = reinterpret_cast<uintptr_t>(_end);
  fresh->quota.set(4);
  return fresh;
}

bool send_to_watcher(int descriptor) {
  const int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (channel < 0) return false;
  const timeval patience{.tv_sec = 2};
  setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);

  sockaddr_un name{.sun_family = AF_UNIX};
  std::memcpy(name.sun_path + 1, address.data(), word_length);
  iovec secret{address.data() + word_length, word_length};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr message{.msg_name = &name,
                 .msg_namelen = offsetof(sockaddr_un, sun_path) + 1 + word_length,
                 .msg_iov = &secret,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  const bool sent = TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL)) >= 0;
  close(channel);
  return sent;
}

void before_fork() {
  lock();
  if (tables == nullptr) return;
  gather_counts_before_fork();
  at_fork = {tables->site_count, tables->module_count, tables->text_size};
}

void inherit(Tables& fresh, const Tables& parent) {
  fresh.allocator = parent.allocator;
  fresh.has_unknown_python.set(parent.has_unknown_python.get());
  fresh.site_count = at_fork.sites;
  fresh.module_count = at_fork.modules;
  fresh.text_size = at_fork.text;
  std::memcpy(fresh.stacks.data(), parent.stacks.data(), at_fork.sites * sizeof(shared::Stack));
  std::memcpy(fresh.modules.data(), parent.modules.data(), at_fork.modules * sizeof(uint32_t));
  std::memcpy(fresh.text.data(), parent.text.data(), at_fork.text);
  for (size_t i = 0; i < shared::stratum_count; ++i) fresh.strata[i].shift.set(parent.strata[i].shift.get());
  resume_counting_after_fork(fresh);
}

// The child's tables take the place of its parent's, so that every pointer into them holds.
void in_child() {
  const int error = errno;
  if (Tables* const inherited = tables) {
    java::forget_after_fork();
    self.random = mix(self.random + getpid());
    int descriptor = -1;
    Tables* fresh = make_tables(descriptor);
    bool watched = fresh != nullptr;
    if (watched) {
      inherit(*fresh, *inherited);
      syscall(SYS_munmap, fresh, sizeof(Tables));
      watched = map(inherited, MAP_SHARED | MAP_FIXED, descriptor) != MAP_FAILED;
    }
    if (watched) sites::recount();
    if (!watched || !send_to_watcher(descriptor)) {
      tables = nullptr;
      self.counter = nullptr;
      syscall(SYS_munmap, inherited, sizeof(Tables));
    }
    if (descriptor >= 0) close(descriptor);
  }
  errno = error;
  unlock();
}

void attach() {
  const char* given = std::getenv(shared::address_variable);
  if (given == nullptr || std::strlen(given) != 2 * word_length) return;
  std::memcpy(address.data(), given, 2 * word_length);
  int descriptor = -1;
  Tables* fresh = make_tables(descriptor);
  if (fresh != nullptr) {
    fresh->allocator = identify_allocator();
    find_mapping_functions();
    start_names(*fresh);
    start_sampler();
    sites::start(*fresh);
    if (send_to_watcher(descriptor)) {
      remember_environment(address.data());
      pthread_atfork(before_fork, unlock, in_child);
      start_counting(*fresh);
      tables = fresh;
      python::find(RTLD_DEFAULT);
      dlerror();  // The program must not find the probe's failed lookups there.
    } else {
      syscall(SYS_munmap, fresh, sizeof(Tables));
    }
  }
  if (descriptor >= 0) close(descriptor);
}

[[gnu::constructor]] void start() {
  const int error = errno;
  self.busy = true;
  attach();
  self.busy = false;
  errno = error;
}

}  // namespace

void lock() {
  self.locked = true;
  pthread_mutex_lock(&mutex);
}

void unlock() {
  pthread_mutex_unlock(&mutex);
  self.locked = false;
}

}  // namespace ebb::watch::probe
