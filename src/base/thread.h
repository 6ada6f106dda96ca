// Starting a thread that belongs to the library.
#pragma once

#include <pthread.h>

#include <csignal>
#include <optional>

namespace ebb {

// The thread blocks every signal, so the host's handlers run on the host's threads. Empty if the system
// refuses; the library then does without.
inline std::optional<pthread_t> start_thread(const char* name, void* (*body)(void*), void* argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  // A blocked fault would kill the process without running the host's crash reporter.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!started) return std::nullopt;
  pthread_setname_np(thread, name);
  return thread;
}

}  // namespace ebb
