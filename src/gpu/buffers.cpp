#include "gpu/buffers.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/error.h"
#include "memory/page_cache.h"

namespace ebb::gpu {
namespace {

constexpr size_t granule = 256;
// The cache is searched from end to end.
constexpr size_t most_cached = 1024;

constinit std::atomic<size_t> held_bytes = 0;
constinit std::atomic<size_t> peak_held_bytes = 0;

void count_held(size_t bytes) {
  const size_t held = held_bytes += bytes;
  size_t peak = peak_held_bytes;
  while (peak < held && !peak_held_bytes.compare_exchange_weak(peak, held)) {
  }
}

}  // namespace

MemoryUse memory_use() { return {held_bytes, peak_held_bytes}; }

Buffer Buffers::obtain(Session& session, size_t bytes, Use use) {
  const MemoryStatistics memory = ledger::statistics();
  if (memory.limit != 0 && memory.tensor_bytes + bytes > memory.limit) empty_cache(session);
  page_cache::charge(use, bytes);
  try {
    Buffer buffer = bytes >> GpuAddress::offset_bits == 0 ? session.allocate(bytes) : 0;
    if (buffer == 0 && cached_bytes_ > 0) {
      empty_cache(session);
      if (bytes >> GpuAddress::offset_bits == 0) buffer = session.allocate(bytes);
    }
    if (buffer != 0) return buffer;
    fail(ErrorKind::out_of_memory,
         "out of memory: the GPU refused {} ({} bytes) for {}, with {} in use there", byte_size(bytes), bytes,
         use, byte_size(live_bytes_));
  } catch (...) {
    ledger::credit(use, bytes);
    throw;
  }
}

uint32_t Buffers::take(Session& session, size_t bytes, Use use) {
  bytes = (std::max<size_t>(bytes, 1) + granule - 1) / granule * granule;
  const auto fits = [&](uint32_t number) { return slots_[number].bytes == bytes; };
  uint32_t number = 0;
  if (const auto found = std::find_if(cached_.rbegin(), cached_.rend(), fits); found != cached_.rend()) {
    number = *found;
    cached_.erase(std::next(found).base());
    cached_bytes_ -= bytes;
    ledger::move(Use::cached, use, bytes);
    slots_[number].use = use;
  } else {
    const size_t needed = live_bytes_ + bytes;
    shrink_cache_to(session, std::max({peak_, earlier_peak_, needed}) - needed);
    if (vacant_.empty()) {
      if (slots_.size() >> GpuAddress::buffer_bits != 0) {
        fail(ErrorKind::out_of_memory, "out of memory: a GPU cannot hold more than {} arrays", slots_.size());
      }
      if (slots_.size() == slots_.capacity()) {
        const size_t room = std::max<size_t>(2 * slots_.size(), 64);
        vacant_.reserve(room);
        cached_.reserve(room);
        slots_.reserve(room);
      }
      vacant_.push_back(static_cast<uint32_t>(slots_.size()));
      slots_.emplace_back();
    }
    const Buffer buffer = obtain(session, bytes, use);
    number = vacant_.back();
    vacant_.pop_back();
    slots_[number] = {buffer, bytes, use};
    count_held(bytes);
  }
  live_bytes_ += bytes;
  peak_ = std::max(peak_, live_bytes_);
  return number;
}

void Buffers::give(Session& session, uint32_t number) noexcept {
  Slot& slot = slots_[number];
  live_bytes_ -= slot.bytes;
  if (slot.use != Use::arrays || cached_.size() == most_cached) return drop(session, number);
  ledger::move(std::exchange(slot.use, Use::cached), Use::cached, slot.bytes);
  cached_bytes_ += slot.bytes;
  cached_.push_back(number);
}

void Buffers::age(Session& session) noexcept {
  earlier_peak_ = std::exchange(peak_, live_bytes_);
  shrink_cache_to(session, earlier_peak_ - live_bytes_);
}

void Buffers::drop(Session& session, uint32_t number) noexcept {
  const Slot slot = std::exchange(slots_[number], {});
  session.release(slot.buffer);
  ledger::credit(slot.use, slot.bytes);
  held_bytes -= slot.bytes;
  vacant_.push_back(number);
}

void Buffers::shrink_cache_to(Session& session, size_t bytes) noexcept {
  auto next = cached_.begin();
  for (; cached_bytes_ > bytes; ++next) {
    cached_bytes_ -= slots_[*next].bytes;
    drop(session, *next);
  }
  cached_.erase(cached_.begin(), next);
}

}  // namespace ebb::gpu
