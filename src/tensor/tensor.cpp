#include "tensor/tensor.h"

#include <atomic>

namespace ebb {
namespace {

constinit std::atomic<uint64_t> next_id = 1;

uint64_t new_id() { return next_id.fetch_add(1, std::memory_order_relaxed); }

}  // namespace

Storage::Storage(Block block)
    : block_(std::move(block)), data_(block_.data()), size_(block_.size()), id_(new_id()) {}

Storage::Storage(std::byte* data, size_t size, std::shared_ptr<void> owner)
    : owner_(std::move(owner)), data_(data), size_(size), id_(new_id()), exposed_(true) {}

void Storage::renew_id() { id_ = new_id(); }

Tensor Tensor::allocate(Layout layout, Use use, Location location) {
  auto storage = std::make_shared<Storage>(Block(layout.bytes(), use, location));
  return {std::move(storage), 0, std::move(layout)};
}

Tensor Tensor::empty(const TensorType& type, Use use, Location location) {
  auto storage = std::make_shared<Storage>(Block(type.bytes(), use, location));
  return {std::move(storage), 0, Layout::row_major(type)};
}

Tensor Tensor::zeros(const TensorType& type, Use use, Location location) {
  auto storage = std::make_shared<Storage>(Block::zeroed(type.bytes(), use, location));
  return {std::move(storage), 0, Layout::row_major(type)};
}

}  // namespace ebb
