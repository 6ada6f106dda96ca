#include "kvstore/mpi/collectives.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "base/error.h"

namespace ebb::kvstore::mpi {
namespace {

using namespace std::chrono_literals;
using Bucket = std::span<const std::shared_ptr<Exchange>>;

// Calls visit(exchange, offset in it, offset in the range, bytes) over a range of the bucket's bytes, laid
// end to end.
template <class Visit>
void for_each_piece(Bucket bucket, size_t begin, size_t end, Visit visit) {
  size_t start = 0;
  for (const std::shared_ptr<Exchange>& exchange : bucket) {
    const size_t from = std::max(begin, start);
    const size_t to = std::min(end, start + exchange->given.bytes());
    if (from < to) visit(*exchange, from - start, from - begin, to - from);
    start += exchange->given.bytes();
  }
}

// Adds the later rows to the first.
template <class T>
void add_rows(std::byte* rows, size_t row_bytes, size_t count) {
  const size_t width = row_bytes / sizeof(T);
  T* total = reinterpret_cast<T*>(rows);
  for (size_t row = 1; row < count; ++row)
    std::transform(total, total + width, total + row * width, total, std::plus());
}

Tensor byte_tensor(size_t bytes) { return Tensor::empty({{static_cast<int64_t>(bytes)}, DType::uint8}); }

}  // namespace

size_t Collectives::run_round(Bucket ready) {
  current_ = ready[0].get();
  const size_t count = agree(ready);
  current_->kind == Exchange::Kind::sum ? sum(ready.first(count)) : gather(*ready[0]);
  return count;
}

// Threads reach a round at their own pace, so ranks offer different numbers of exchanges.
size_t Collectives::agree(Bucket ready) {
  offer_ = {ready.size(), ready[0]->given ? ready[0]->given.bytes() : 0, {}};
  for (size_t i = 0; i < ready.size(); ++i) {
    const std::string& action = ready[i]->action;
    offer_.hashes[i] =
        static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(action.data()), action.size()));
  }
  offers_.resize(static_cast<size_t>(mpi_.size()));
  wait(mpi_.all_gather(&offer_, offers_.data(), sizeof offer_));
  const size_t count = std::ranges::min(offers_, {}, &Offer::count).count;
  for (size_t i = 0; i < count; ++i) {
    for (size_t rank = 1; rank < offers_.size(); ++rank) {
      if (offers_[rank].hashes[i] != offers_[0].hashes[i]) report_disagreement(*ready[i], rank);
    }
  }
  return count;
}

void Collectives::report_disagreement(const Exchange& own, size_t other_rank) {
  own.action.copy(action_.data(), action_.size() - 1);
  actions_.resize(offers_.size());
  wait(mpi_.all_gather(action_.data(), actions_.data(), action_.size()));
  fail(
      "the ranks disagree: rank 0 {}, but rank {} {}. All must make the same calls in the same order, and so "
      "take the same number of batches",
      actions_[0].data(), other_rank, actions_[other_rank].data());
}

void Collectives::sum(Bucket bucket) {
  size_t total = 0;
  for (const std::shared_ptr<Exchange>& exchange : bucket) {
    total += exchange->given.bytes();
    exchange->results = {Tensor::empty(exchange->given.layout)};
  }
  const size_t room = std::min(total, bucket_bytes) + sizeof(double) * offers_.size();
  window_ = byte_tensor(room);
  shares_ = byte_tensor(room);
  for (size_t begin = 0; begin < total; begin += bucket_bytes) {
    const size_t end = std::min(total, begin + bucket_bytes);
    for_each_piece(bucket, begin, end, [&](const Exchange& exchange, size_t own, size_t place, size_t bytes) {
      std::memcpy(window_.data() + place, exchange.given.data() + own, bytes);
    });
    sum_window(end - begin, bucket[0]->given.dtype());
    for_each_piece(bucket, begin, end, [&](const Exchange& exchange, size_t own, size_t place, size_t bytes) {
      std::memcpy(exchange.results[0].data() + own, window_.data() + place, bytes);
    });
  }
  window_ = shares_ = {};
}

// Each rank adds up one share, in the order of the ranks. MPI_Allreduce sends as many bytes, but its order
// depends on where in the bucket an element falls, and so on timing: a run would not repeat.
void Collectives::sum_window(size_t bytes, DType dtype) {
  const size_t ranks = offers_.size();
  const size_t unit = ranks * sizeof(double);
  const size_t share = (bytes + unit - 1) / unit * sizeof(double);
  std::memset(window_.data() + bytes, 0, share * ranks - bytes);
  wait(mpi_.all_to_all(window_.data(), shares_.data(), share));
  const bool is_wide = size_of(dtype) == sizeof(double);
  const auto add = is_float(dtype) ? (is_wide ? add_rows<double> : add_rows<float>)
                                   : (is_wide ? add_rows<uint64_t> : add_rows<uint32_t>);
  add(shares_.data(), share, ranks);
  wait(mpi_.all_gather(shares_.data(), window_.data(), share));
}

void Collectives::gather(Exchange& exchange) {
  exchange.results.resize(offers_.size());
  for (int rank = 0; rank < mpi_.size(); ++rank) {
    const size_t bytes = offers_[rank].first_bytes;
    if (bytes == 0) continue;
    const Tensor& part = exchange.results[rank] = byte_tensor(bytes);
    if (rank == mpi_.rank()) std::memcpy(part.data(), exchange.given.data(), bytes);
    for (size_t begin = 0; begin < bytes; begin += bucket_bytes) {
      wait(mpi_.broadcast(part.data() + begin, std::min(bytes - begin, bucket_bytes), rank));
    }
  }
}

void Collectives::wait(Handle request) const {
  const auto start = std::chrono::steady_clock::now();
  while (!mpi_.is_done(request)) {
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    require(!stop_, "the process is exiting");
    if (waited > patience_ && current_->kind != Exchange::Kind::leave) {
      fail(
          "rank {} {}, and has waited {} s for the others: one has died or stalled. EBB_DIST_TIMEOUT sets "
          "this limit",
          mpi_.rank(), current_->action, patience_.count());
    }
    // Bytes move only while MPI is being asked, but a long wait is for a rank that is still computing.
    waited < 20ms ? std::this_thread::yield() : std::this_thread::sleep_for(waited < 1s ? 100us : 2000us);
  }
}

}  // namespace ebb::kvstore::mpi
