// Arrays of which only some elements are stored. The others are zero.
#pragma once

#include <string_view>

#include "tensor/tensor.h"

namespace ebb {

// Numbered as in MXNet's files and C API. The number is also how many lists of indices the format has.
enum class StorageType : uint8_t { dense, row_sparse, csr };

// MXNet's name: "default", "row_sparse" or "csr".
std::string_view to_string(StorageType storage);
StorageType storage_type_from_code(int64_t code);

// All parts are row-major. In canonical form they fit each other, the indices are int64 and in range, and
// those of a row-sparse array, or of one row of a CSR matrix, rise strictly.
struct SparseTensor {
  StorageType storage = StorageType::row_sparse;
  TensorType type;
  Tensor values;   // row_sparse: the stored rows. csr: a vector of the stored elements
  Tensor indices;  // row_sparse: their rows. csr: their columns
  Tensor starts;   // csr only: where each row begins in the two above, and then where the last one ends

  // Stores nothing. Fails for a shape that the format cannot have.
  static SparseTensor zeros(const TensorType& type, StorageType storage);

  // The lists of indices, as MXNet numbers them. Fails for a number that the format lacks.
  size_t list_count() const { return static_cast<size_t>(storage); }
  Tensor& list(size_t number);
  const Tensor& list(size_t number) const;

  // The shape of `values` when there are so many indices.
  Shape values_shape(int64_t count) const;

  // These need int64 indices, and fail with the cause. The first is enough to keep reads within bounds only
  // together with the second, which returns whether the indices rise strictly.
  void check_sizes() const;
  bool check_indices() const;
};

// Fails unless an array of this shape can have that storage.
void check_storage_shape(const Shape& shape, StorageType storage);

}  // namespace ebb
