// What all ranks do together, one round at a time. Every wait has a deadline.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kvstore/mpi/library.h"
#include "tensor/tensor.h"

namespace ebb::kvstore::mpi {

struct Exchange {
  enum class Kind : uint8_t {
    sum,     // results[0] is the sum of every rank's `given`, which has 32-bit or 64-bit elements
    gather,  // results[r] is the bytes of rank r's `given`, or empty. If no rank gives any, it is a barrier
    leave,   // a barrier with no deadline, since a rank may have much to do after the others' last exchange
  };

  Kind kind;
  std::string action;  // such as "pushes key 3 of shape (2,)". All ranks' must be equal
  Tensor given;        // row-major, on the host
  std::vector<Tensor> results;
};
using Exchanges = std::vector<std::shared_ptr<Exchange>>;

// For one thread. After a failure it must be neither used nor destroyed, as MPI may still write to its
// buffers.
class Collectives {
 public:
  static constexpr size_t most_in_a_round = 128;
  static constexpr size_t bucket_bytes = size_t{4} << 20;

  // Once `stop` is set, a wait fails.
  Collectives(const Library& mpi, std::chrono::duration<double> patience, const std::atomic<bool>& stop)
      : mpi_(mpi), patience_(patience), stop_(stop) {}

  // Takes one exchange, or several sums of one type. Does those that every rank has come to, and returns
  // their number.
  size_t run_round(std::span<const std::shared_ptr<Exchange>> ready);

 private:
  struct Offer {
    uint64_t count;
    uint64_t first_bytes;
    std::array<uint32_t, most_in_a_round> hashes;  // of the actions
  };
  using Action = std::array<char, 512>;

  size_t agree(std::span<const std::shared_ptr<Exchange>> ready);
  [[noreturn]] void report_disagreement(const Exchange& own, size_t other_rank);
  void sum(std::span<const std::shared_ptr<Exchange>> bucket);
  void sum_window(size_t bytes, DType dtype);
  void gather(Exchange& exchange);
  void wait(Handle request) const;

  const Library& mpi_;
  std::chrono::duration<double> patience_;
  const std::atomic<bool>& stop_;
  const Exchange* current_ = nullptr;
  Offer offer_{};
  std::vector<Offer> offers_;
  Action action_{};
  std::vector<Action> actions_;
  Tensor window_;
  Tensor shares_;
};

}  // namespace ebb::kvstore::mpi
