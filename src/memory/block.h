// Owned memory for tensors. It bypasses malloc, and goes back to the system when the block is destroyed.
#pragma once

#include <cstddef>

#include "memory/location.h"

namespace ebb {

class Block {
 public:
  static constexpr size_t alignment = 64;

  Block() = default;
  // The contents are undefined. Fails, with the sizes named, past the limit or when the system refuses.
  Block(size_t bytes, Use use, Location location = {});
  // On the host, large blocks are fresh pages, which take no memory until they are written.
  static Block zeroed(size_t bytes, Use use, Location location = {});
  Block(Block&& other) noexcept;
  Block& operator=(Block&& other) noexcept;
  ~Block();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
  Use use_ = Use::arrays;
};

}  // namespace ebb
