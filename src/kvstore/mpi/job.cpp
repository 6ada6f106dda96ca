#include "kvstore/mpi/job.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/immortal.h"
#include "base/setting.h"
#include "base/thread.h"

namespace ebb::kvstore::mpi {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<bool> has_joined = false;

std::chrono::duration<double> read_patience() {
  const std::string given = setting("EBB_DIST_TIMEOUT");
  if (given.empty()) return 600s;
  char* end = nullptr;
  const double seconds = std::strtod(given.c_str(), &end);
  require(*end == '\0' && seconds > 0 && seconds <= 1e8,
          "EBB_DIST_TIMEOUT is {}, but must be a positive number of seconds", quote(given));
  return std::chrono::duration<double>(seconds);
}

// With another MPI than the launcher's, each process would train alone and in silence.
void check_launcher(int size) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string launched = setting(name);
    if (launched.empty()) continue;
    require(size > 1 || launched == "1",
            "{} is {}, but MPI sees only this process. Set EBB_MPI_LIBRARY to the library of the launcher's "
            "MPI, or give srun --mpi=pmix",
            name, quote(launched));
    return;
  }
}

// The thread and the handler for exit run this library's code.
void forbid_unloading() {
  Dl_info self{};
  if (dladdr(&has_joined, &self) != 0) dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
}

size_t bytes_of(const Exchange& exchange) { return exchange.given ? exchange.given.bytes() : 0; }

}  // namespace

Job& Job::join() {
  auto& job = immortal<Job>();
  job.connect();
  return job;
}

bool Job::is_joined() { return has_joined; }

void Job::check_process() const {
  require(process_ == 0 || process_ == getpid(),
          "a forked process cannot use its parent's distributed KVStore");
}

void Job::connect() {
  check_process();
  std::unique_lock lock(mutex_);
  if (process_ == 0) {
    patience_ = read_patience();
    mpi_.emplace();
    forbid_unloading();
    const auto body = [](void* job) -> void* {
      static_cast<Job*>(job)->serve();
      return nullptr;
    };
    const std::optional<pthread_t> thread = start_thread("ebb-mpi", body, this);
    require(thread.has_value(), "the system refused a thread for MPI");
    thread_ = *thread;
    process_ = getpid();
    on_exit([](int status, void* job) { static_cast<Job*>(job)->leave(status); }, this);
  }
  if (!has_progressed_.wait_for(lock, patience_, [&] { return is_connected_ || failure_; })) {
    failure_.emplace(
        ErrorKind::general,
        text("not every rank has made a distributed KVStore within {} s. EBB_DIST_TIMEOUT sets this limit",
             patience_.count()));
  }
  if (failure_) throw Error(*failure_);
  has_joined = true;
}

Job::Ticket Job::start(Exchange::Kind kind, std::string action, Tensor given) {
  check_process();
  auto exchange = std::make_shared<Exchange>(Exchange{kind, std::move(action), std::move(given)});
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  queue_.push_back(exchange);
  queued_bytes_ += bytes_of(*exchange);
  if (queue_.size() == 1 || queued_bytes_ >= Collectives::bucket_bytes) has_work_.notify_one();
  return {done_ + queue_.size(), std::move(exchange)};
}

std::vector<Tensor> Job::wait(const Ticket& ticket) {
  check_process();
  std::unique_lock lock(mutex_);
  wanted_ = std::max(wanted_, ticket.number);
  has_work_.notify_one();
  has_progressed_.wait(lock, [&] { return done_ >= ticket.number || failure_; });
  if (done_ < ticket.number) throw Error(*failure_);
  return std::move(ticket.exchange->results);
}

// Small sums wait a moment for company, unless someone is waiting for them.
void Job::fill_round(std::unique_lock<std::mutex>& lock) {
  has_work_.wait(lock, [&] { return !queue_.empty() || stop_; });
  has_work_.wait_for(lock, 5ms,
                     [&] { return wanted_ > done_ || queued_bytes_ >= Collectives::bucket_bytes || stop_; });
  require(!stop_, "the process is exiting");
  const auto joins_round = [&](const Exchange& next) {
    const Exchange& first = *round_[0];
    return first.kind == Exchange::Kind::sum && next.kind == first.kind &&
           next.given.dtype() == first.given.dtype();
  };
  size_t bytes = 0;
  for (const std::shared_ptr<Exchange>& next : queue_) {
    if (!round_.empty() && !joins_round(*next)) break;
    round_.push_back(next);
    bytes += bytes_of(*next);
    if (bytes >= Collectives::bucket_bytes || round_.size() == Collectives::most_in_a_round) break;
  }
}

void Job::serve() {
  std::unique_lock lock(mutex_, std::defer_lock);
  try {
    mpi_->start();
    check_launcher(size());
    collectives_.emplace(*mpi_, patience_, stop_);
    lock.lock();
    is_connected_ = true;
    for (bool has_left = false; !has_left;) {
      has_progressed_.notify_all();
      fill_round(lock);
      lock.unlock();
      const size_t count = collectives_->run_round(round_);
      has_left = round_[0]->kind == Exchange::Kind::leave;
      if (has_left) mpi_->finish();
      round_.clear();
      lock.lock();
      for (size_t i = 0; i < count; ++i, ++done_) {
        queued_bytes_ -= bytes_of(*queue_.front());
        queue_.front()->given = {};
        queue_.pop_front();
      }
    }
    failure_.emplace(ErrorKind::general, "this rank has left the job");
  } catch (const std::exception& error) {
    if (!lock) lock.lock();
    failure_.emplace(ErrorKind::general, error.what());
  }
  has_progressed_.notify_all();
}

// A rank that has failed exits without MPI_Finalize, which tells the launcher to end the others.
void Job::leave(int status) {
  if (process_ != getpid()) return;
  try {
    if (status == 0 && has_joined && mpi_->is_ours()) wait(start(Exchange::Kind::leave, "exits"));
  } catch (const std::exception& error) {
    std::fputs(text("ebbnet: {}\n", error.what()).c_str(), stderr);
  }
  std::unique_lock lock(mutex_);
  stop_ = true;
  has_work_.notify_one();
  // Otherwise it may be inside MPI_Init for good.
  const bool will_end = is_connected_;
  lock.unlock();
  if (will_end) pthread_join(thread_, nullptr);
}

}  // namespace ebb::kvstore::mpi
