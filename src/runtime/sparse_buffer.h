// The elements of a sparse array, which a caller may give part by part and in any state.
#pragma once

#include <mutex>
#include <optional>

#include "trace/sparse.h"

namespace ebb {

// Any thread may call any function.
class SparseBuffer {
 public:
  explicit SparseBuffer(std::shared_ptr<const SparseTensor> canonical) : canonical_(std::move(canonical)) {}

  // In canonical form. Fails if the parts that were given do not make an array.
  Value read();
  // Of the buffer's shape, with any storage and element type.
  void write(const Value& value);
  // For row-sparse storage. The rows rise strictly, and `values` has the buffer's type.
  void write_rows(IndexSpan rows, const Tensor& values);

  // As they were given, unchecked.
  SparseTensor parts();
  // Replaces a list of indices or, without a number, the values. The part keeps its element type.
  void set_part(std::optional<size_t> list, const Tensor& source);
  // Sets the element type of a list, while nothing is stored.
  void set_list_type(size_t list, DType dtype);
  // Fails unless the parts fit each other and, with `full`, are canonical but for their types.
  void check(bool full);
  // The stored values, which stay where they are until the array is next written.
  Tensor expose_values();

 private:
  // These need the lock.
  const SparseTensor& current() const { return given_ ? *given_ : *canonical_; }
  SparseTensor& edit();
  const std::shared_ptr<const SparseTensor>& canonical();
  void own_values();

  std::mutex mutex_;
  // At least one is there. The first is made from the second on demand.
  std::shared_ptr<const SparseTensor> canonical_;
  std::optional<SparseTensor> given_;
};

// Copies the rows of `source` to those positions among row-major rows of the same width.
void copy_rows(const Tensor& source, IndexSpan positions, std::byte* destination);

}  // namespace ebb
