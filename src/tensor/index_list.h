// Lists of indices that the host works on.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "memory/block.h"

namespace ebb {

// For containers as large as arrays: their memory counts towards the limit, and its pages are reused.
template <class T>
struct BlockAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard's

  BlockAllocator() = default;
  template <class Other>
  explicit BlockAllocator(const BlockAllocator<Other>& /*other*/) {}

  // The block lies at the start of its own memory, before the elements.
  T* allocate(size_t count) {
    static_assert(sizeof(Block) <= Block::alignment);
    Block block(Block::alignment + count * sizeof(T), Use::arrays);
    std::byte* start = block.data();
    std::construct_at(reinterpret_cast<Block*>(start), std::move(block));
    return reinterpret_cast<T*>(start + Block::alignment);
  }

  void deallocate(T* elements, size_t /*count*/) noexcept {
    auto* owner = reinterpret_cast<Block*>(reinterpret_cast<std::byte*>(elements) - Block::alignment);
    const Block block = std::move(*owner);
    std::destroy_at(owner);
  }

  bool operator==(const BlockAllocator&) const = default;
};

using IndexList = std::vector<int64_t, BlockAllocator<int64_t>>;
using IndexSpan = std::span<const int64_t>;

}  // namespace ebb
