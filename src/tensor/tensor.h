// An array that shares ownership of its memory.
#pragma once

#include <atomic>
#include <memory>

#include "memory/block.h"
#include "tensor/layout.h"

namespace ebb {

class Storage {
 public:
  explicit Storage(Block block);
  // Memory from elsewhere, which is valid while `owner` lives. It counts as exposed.
  Storage(std::byte* data, size_t size, std::shared_ptr<void> owner);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  // Never reused, unlike an address, so a cache may keep it without keeping the storage.
  uint64_t id() const { return id_; }
  // For the sole owner, after a write: whatever was derived from the old contents is no longer found.
  void renew_id();

  // Whether a pointer to it is held outside the library, so that its contents may change at any time.
  bool is_exposed() const { return exposed_.load(std::memory_order_relaxed); }
  void expose() { exposed_.store(true, std::memory_order_relaxed); }
  const std::shared_ptr<void>& owner() const { return owner_; }

 private:
  Block block_;
  std::shared_ptr<void> owner_;
  std::byte* data_;
  size_t size_;
  uint64_t id_;
  std::atomic<bool> exposed_ = false;
};

struct Tensor {
  std::shared_ptr<Storage> storage;
  int64_t offset = 0;  // in bytes
  Layout layout;

  // `layout` must be dense. The contents are undefined.
  static Tensor allocate(Layout layout, Use use, Location location = {});
  // These two are row-major.
  static Tensor empty(const TensorType& type, Use use = Use::arrays, Location location = {});
  static Tensor zeros(const TensorType& type, Use use = Use::arrays, Location location = {});

  explicit operator bool() const { return storage != nullptr; }
  const Shape& shape() const { return layout.shape; }
  DType dtype() const { return layout.dtype; }
  size_t bytes() const { return layout.bytes(); }
  std::byte* data() const { return storage->data() + offset; }
  Location location() const { return storage ? Location::of(storage->data()) : Location(); }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data());
  }
  // Valid while this object stays where it is.
  View view() const { return {data(), &layout}; }
};

using Tensors = SmallVector<Tensor, 1>;

}  // namespace ebb
