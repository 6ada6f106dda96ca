// This process's part in an MPI job. One thread makes every MPI call, while the program goes on computing.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "kvstore/mpi/collectives.h"

namespace ebb::kvstore::mpi {

// MPI cannot be started twice, so the job and its thread last until the process exits. After any failure,
// every call fails in the same way.
class Job {
 public:
  // The first call waits for all ranks.
  static Job& join();
  static bool is_joined();

  int rank() const { return mpi_->rank(); }
  int size() const { return mpi_->size(); }

  struct Ticket {
    uint64_t number;
    std::shared_ptr<Exchange> exchange;
  };
  Ticket start(Exchange::Kind kind, std::string action, Tensor given = {});
  std::vector<Tensor> wait(const Ticket& ticket);

 private:
  void connect();
  void serve();
  void fill_round(std::unique_lock<std::mutex>& lock);
  void leave(int status);
  void check_process() const;

  std::optional<Library> mpi_;
  std::optional<Collectives> collectives_;
  std::chrono::duration<double> patience_{};
  pid_t process_ = 0;
  pthread_t thread_{};
  Exchanges round_;
  std::atomic<bool> stop_ = false;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  bool is_connected_ = false;
  std::deque<std::shared_ptr<Exchange>> queue_;
  size_t queued_bytes_ = 0;
  uint64_t done_ = 0;
  uint64_t wanted_ = 0;  // the latest exchange that anyone has waited for
  std::optional<Error> failure_;
};

}  // namespace ebb::kvstore::mpi
