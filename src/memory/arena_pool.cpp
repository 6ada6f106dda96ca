#include "memory/arena_pool.h"

#include <algorithm>

#include "memory/page_cache.h"

namespace ebb {
namespace {

// A call that needs half the arena adds 2 to its waste, and one that needs an eighth or less adds 8. So it
// shrinks after 4 to 16 such calls in a row, and sizes that alternate do not remap it.
constexpr size_t most_waste_in_one_call = 8;
constexpr size_t waste_to_shrink = 32;
// An arena that a burst of overlapping calls left behind goes after this many calls without it.
constexpr uint64_t calls_to_expire = 32;

bool fits_in_place_of(size_t bytes, const Block& old) {
  const MemoryStatistics memory = ledger::statistics();
  return memory.limit == 0 || memory.tensor_bytes - old.size() + bytes <= memory.limit;
}

auto lying_at(Location location) {
  return [location](const auto& arena) { return Location::of(arena.block.data()) == location; };
}

}  // namespace

ArenaPool::Lease::Lease(ArenaPool& pool, size_t bytes, Location location)
    : pool_(pool), arena_(pool.take(bytes, location)) {
  const size_t ratio = arena_.block.size() / std::max<size_t>(bytes, 1);
  arena_.waste = ratio < 2 ? 0 : arena_.waste + std::min(ratio, most_waste_in_one_call);
}

ArenaPool::Lease::~Lease() {
  if (arena_.waste >= waste_to_shrink) arena_ = {};  // the next call maps what it needs
  pool_.put_back(std::move(arena_));
}

void ArenaPool::reserve(size_t bytes, Location location) { put_back(take(bytes, location)); }

void ArenaPool::drop_idle() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

size_t ArenaPool::idle_bytes(Location location) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), lying_at(location));
  return found == idle_.rend() ? 0 : found->block.size();
}

ArenaPool::Arena ArenaPool::take(size_t bytes, Location location) {
  Arena arena;
  {
    const std::lock_guard lock(mutex_);
    idle_.reserve(idle_.size() + lent_ + 1);  // so that put_back() cannot fail
    ++lent_;
    if (const auto found = std::find_if(idle_.rbegin(), idle_.rend(), lying_at(location));
        found != idle_.rend()) {
      arena = std::move(*found);
      idle_.erase(std::next(found).base());
    }
    if (arena.block.size() >= bytes) return arena;
    // The others are likely too small as well, and the room may be needed.
    std::erase_if(idle_, lying_at(location));
  }
  // Work is moving into a plan, so the pages that it used outside one will not be wanted again.
  page_cache::empty();
  try {
    // A request that is going to be refused must not cost the caller the arena that it has.
    if (fits_in_place_of(bytes, arena.block)) arena = {};
    return {Block(bytes, Use::activations, location)};
  } catch (...) {
    put_back(std::move(arena));
    throw;
  }
}

void ArenaPool::put_back(Arena arena) noexcept {
  const std::lock_guard lock(mutex_);
  --lent_;
  arena.returned_at = ++returns_;
  std::erase_if(idle_, [&](const Arena& other) { return returns_ - other.returned_at > calls_to_expire; });
  if (arena.block.data() != nullptr) idle_.push_back(std::move(arena));
}

}  // namespace ebb
