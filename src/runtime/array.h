// MXNet's NDArray: a mutable array that may share its elements with others.
#pragma once

#include <memory>

#include "base/error.h"
#include "base/function_ref.h"
#include "runtime/context.h"
#include "tensor/sparse.h"
#include "trace/value.h"

namespace ebb {

class SparseBuffer;

// A copy of an Array is the same array. Reading gives a Tensor that never changes afterwards: writing the
// whole array swaps another Tensor in, and writing a part first copies a Tensor that is still shared. So
// the tape and the plans need no copies of their own, and an array keeps the layout that its producer chose.
// Any thread may read or write the elements.
class Array {
 public:
  // MXNet's "none": no shape and no elements.
  Array() = default;
  // Shares the tensor's memory, unless that would keep much more alive than the tensor itself.
  explicit Array(Tensor tensor, Context context = {});
  // With the value's storage.
  explicit Array(const Value& value, Context context = {});
  // Takes no memory until it is written in part.
  static Array zeros(const TensorType& type, Context context = {}, StorageType storage = StorageType::dense);
  // Writes go to the tensor's own memory, which is row-major and exposed.
  static Array wrap(Tensor tensor, Context context = {});

  explicit operator bool() const { return buffer_ != nullptr; }
  const TensorType& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }
  DType dtype() const { return type_.dtype; }
  Context context() const { return context_; }

  StorageType storage() const { return storage_; }
  bool is_sparse() const { return storage_ != StorageType::dense; }
  bool shares_elements_with(const Array& other) const { return buffer_ == other.buffer_; }

  bool overlaps(const Array& other) const {
    return shares_elements_with(other) &&
           std::max(first_, other.first_) <
               std::min(first_ + shape().elements(), other.first_ + other.shape().elements());
  }

  // These two keep sparse elements sparse. A value is converted to the array's storage and element type.
  Value value() const;
  void assign(const Value& value) const;
  // Replaces rows of a dense or row-sparse array, at a cost that follows their number. They rise strictly.
  void write_rows(std::span<const int64_t> rows, const Tensor& values) const;
  // Fails for a dense array.
  SparseBuffer& sparse_buffer() const;

  // Dense, with any strides, and in the context's location unless the array is sparse. Raises the error that
  // is stuck to the array, if any, and clears it.
  Tensor read() const;
  // The same, in row-major order.
  Tensor read_to_host() const;
  // Of the array's shape, and any type, strides and location.
  void write(const Tensor& tensor) const;
  // Lets `change` write the row-major elements on the host. With `whole`, it must write every one.
  void update(bool whole, FunctionRef<void(std::byte* elements)> change) const;
  // The same for a dense array, where the elements lie.
  void update_in_place(bool whole, FunctionRef<void(std::byte* elements)> change) const;
  // Lets go of elements that are about to be replaced. Until then they are unspecified.
  void forget() const;
  // The row-major elements, which from now on stay where they are, for a caller who keeps the pointer.
  Tensor expose() const;
  // Moves the elements into `storage`, which is exposed and large enough. Arrays that share them follow.
  void move_to(std::shared_ptr<Storage> storage) const;

  // Whether it has all the elements that it shares with others.
  bool is_whole() const;
  // The elements from row-major position `first` on, under another shape, and with no history.
  Array view(int64_t first, const Shape& shape) const;

  // A kernel's error sticks to its outputs, and passes to what is computed from them, until it is raised.
  class Failure;
  static std::shared_ptr<Failure> make_failure(const Error& error);
  void set_failure(std::shared_ptr<Failure> failure) const;
  // Null if there is none, or if it has been raised through another array.
  std::shared_ptr<Failure> failure() const;
  void raise_failure() const;
  // Raises the oldest failure that nobody has seen, and forgets the others.
  static void raise_any_failure();

  // For deferred.h.
  std::atomic<uint64_t>& last_deferred_write() const;

  // Where autograd last saw the array. Each copy has its own.
  struct History {
    Edge edge;
    bool differentiable = false;  // false for what was recorded but has no gradient, such as an index
  };
  History history;

 private:
  struct Buffer;

  void require_dense(const char* action) const;

  std::shared_ptr<Buffer> buffer_;
  int64_t first_ = 0;
  TensorType type_;
  Context context_;
  StorageType storage_ = StorageType::dense;
};

}  // namespace ebb
