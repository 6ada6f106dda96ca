// One GPU's buffers, and the cache of those that arrays have left.
#pragma once

#include <vector>

#include "gpu/driver.h"
#include "memory/location.h"

namespace ebb::gpu {

// Live and cached buffers together never exceed the recent peak of the live ones. Not thread-safe.
class Buffers {
 public:
  // Returns the buffer's number. Before it fails for lack of memory, it empties the cache.
  uint32_t take(Session& session, size_t bytes, Use use);
  void give(Session& session, uint32_t number) noexcept;
  void empty_cache(Session& session) noexcept { shrink_cache_to(session, 0); }
  // Forgets the peak before the last call of this.
  void age(Session& session) noexcept;

  Buffer operator[](uint32_t number) const { return slots_[number].buffer; }
  bool has_live() const { return live_bytes_ > 0; }
  size_t bytes() const { return live_bytes_ + cached_bytes_; }
  size_t cached_bytes() const { return cached_bytes_; }

 private:
  struct Slot {
    Buffer buffer = 0;
    size_t bytes = 0;
    Use use = Use::arrays;
  };

  Buffer obtain(Session& session, size_t bytes, Use use);
  void drop(Session& session, uint32_t number) noexcept;
  void shrink_cache_to(Session& session, size_t bytes) noexcept;

  std::vector<Slot> slots_;
  // Both have room for every slot, so that giving back cannot fail.
  std::vector<uint32_t> vacant_;
  std::vector<uint32_t> cached_;  // the oldest is first
  size_t live_bytes_ = 0;
  size_t cached_bytes_ = 0;
  size_t peak_ = 0;
  size_t earlier_peak_ = 0;
};

// Over all GPUs: what the library holds, cached buffers included.
struct MemoryUse {
  size_t bytes = 0;
  size_t peak_bytes = 0;
};
MemoryUse memory_use();

}  // namespace ebb::gpu
