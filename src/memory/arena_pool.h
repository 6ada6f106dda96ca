// A graph's activation memory, lent out for the length of one call.
#pragma once

#include <mutex>
#include <vector>

#include "memory/block.h"

namespace ebb {

// Holds one arena in each location, and more only while calls overlap. An arena grows to the largest recent
// need, and shrinks once an outsized input has passed.
class ArenaPool {
  struct Arena {
    Block block;
    size_t waste = 0;  // grows with each call that leaves most of the arena idle
    uint64_t returned_at = 0;
  };

 public:
  // Must not outlive its pool.
  class Lease {
   public:
    Lease(ArenaPool& pool, size_t bytes, Location location = {});
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    std::byte* data() const { return arena_.block.data(); }

   private:
    ArenaPool& pool_;
    Arena arena_;
  };

  // Maps an arena of this size now, so that a lack of memory shows before the first run.
  void reserve(size_t bytes, Location location = {});
  // Unmaps the arenas that are not lent.
  void drop_idle();
  // The size of the arena that the next lease would reuse.
  size_t idle_bytes(Location location = {});

 private:
  Arena take(size_t bytes, Location location);
  void put_back(Arena arena) noexcept;

  std::mutex mutex_;
  std::vector<Arena> idle_;  // the most recently used is last
  size_t lent_ = 0;
  uint64_t returns_ = 0;
};

}  // namespace ebb
