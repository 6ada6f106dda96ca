#include "memory/block.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "memory/page_cache.h"
#include "memory/pages.h"
#include "memory/slab.h"
#include "memory/watch.h"

namespace ebb {
namespace {

bool is_small(size_t bytes) { return bytes <= slab::largest_class; }

// What a block really takes, which is what the ledger counts.
size_t footprint(size_t bytes) {
  if (!is_small(bytes)) return pages::rounded(bytes);
  return (std::max<size_t>(bytes, 1) + Block::alignment - 1) & ~(Block::alignment - 1);
}

#ifdef EBB_SANITIZED
// The sanitizers see overruns only in memory that comes from malloc.
constexpr size_t largest_from_malloc = size_t{256} << 20;
#else
constexpr size_t largest_from_malloc = 0;
#endif

bool is_from_cache(size_t bytes, Use use) {
  return use == Use::arrays && !is_small(bytes) && bytes > largest_from_malloc;
}

std::byte* obtain(size_t bytes, Use use) {
#ifdef EBB_SANITIZED
  if (void* start = nullptr; bytes <= largest_from_malloc) {
    return posix_memalign(&start, Block::alignment, bytes) == 0 ? static_cast<std::byte*>(start) : nullptr;
  }
#endif
  const size_t taken = footprint(bytes);
  if (is_small(bytes)) {
    auto* start = static_cast<std::byte*>(slab::allocate(taken));
    if (start != nullptr) ledger::credit(Use::metadata, taken);  // its slab is already counted there
    return start;
  }
  page_cache::give_way(taken);
  std::byte* start = pages::map(taken);
  // These are written in full at once. Huge pages are cheap to fault in, and left for the writers' threads.
  if (start != nullptr && (use == Use::weights || use == Use::packed)) {
    pages::populate(start + taken - taken % pages::huge_page, taken % pages::huge_page);
  }
  return start;
}

void release(std::byte* start, size_t bytes) {
#ifdef EBB_SANITIZED
  if (bytes <= largest_from_malloc) return std::free(start);
#endif
  if (!is_small(bytes)) return pages::unmap(start, footprint(bytes));
  ledger::charge(Use::metadata, footprint(bytes));
  slab::free(start);
}

std::byte* charge_and_obtain(size_t bytes, Use use, page_cache::Contents contents) {
  std::byte* start = nullptr;
  if (is_from_cache(bytes, use)) {
    start = page_cache::take(footprint(bytes), contents);
  } else {
    page_cache::charge(use, footprint(bytes));
    start = obtain(bytes, use);
    if (start == nullptr) {
      page_cache::empty();
      start = obtain(bytes, use);
    }
    if (start == nullptr) ledger::credit(use, footprint(bytes));
  }
  // The slabs report the small ones.
  if (start != nullptr) return is_small(bytes) ? start : watch_hooks::allocated(start, bytes);
  fail(ErrorKind::out_of_memory, "out of memory: the system refused {} ({} bytes) for {}, with {} in use",
       byte_size(bytes), bytes, use, byte_size(ledger::statistics().tensor_bytes));
}

}  // namespace

Block::Block(size_t bytes, Use use, Location location)
    : data_(location.is_host() ? charge_and_obtain(bytes, use, page_cache::Contents::any)
                               : location.memory().allocate(bytes, use)),
      size_(bytes),
      use_(use) {}

Block Block::zeroed(size_t bytes, Use use, Location location) {
  using page_cache::Contents;
  if (!location.is_host()) {
    Block block(bytes, use, location);
    if (bytes > 0) location.memory().zero(block.data_, bytes);
    return block;
  }
  // Clearing cached pages is much quicker than faulting in small ones.
  const bool clears = is_small(bytes) || bytes <= largest_from_malloc ||
                      (is_from_cache(bytes, use) && bytes < pages::huge_page);
  Block block;
  block.data_ = charge_and_obtain(bytes, use, clears ? Contents::any : Contents::zeros);
  block.size_ = bytes;
  block.use_ = use;
  if (clears) std::memset(block.data_, 0, bytes);
  return block;
}

Block::Block(Block&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)), use_(other.use_) {}

Block& Block::operator=(Block&& other) noexcept {
  Block taken(std::move(other));
  std::swap(data_, taken.data_);
  std::swap(size_, taken.size_);
  std::swap(use_, taken.use_);
  return *this;
}

Block::~Block() {
  if (data_ == nullptr) return;
  if (GpuAddress::is_one(data_)) {
    Location::of(data_).memory().release(data_);
    return;
  }
  if (!is_small(size_)) watch_hooks::freeing(data_);
  if (is_from_cache(size_, use_)) {
    page_cache::give(data_, footprint(size_));
  } else {
    release(data_, size_);
    ledger::credit(use_, footprint(size_));
  }
}

}  // namespace ebb
