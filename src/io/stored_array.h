// Arrays on their way out of a file, and into one.
#pragma once

#include <memory>
#include <span>
#include <string>

#include <variant>

#include "tensor/sparse.h"

namespace ebb {

// An array in a file. It points into the file's bytes, and is valid as long as they are.
struct StoredArray {
  std::string name;  // as saved, with any "arg:" or "aux:"; empty in a file without names
  TensorType type;   // the shape is unknown for the placeholder that MXNet saves for an empty NDArray

  // Whether it was saved in NumPy shape mode. Unknown for a format that has no such mark.
  std::optional<bool> numpy_shapes;

  struct Indices {
    DType dtype = DType::int64;
    std::span<const std::byte> bytes;
  };
  StorageType format = StorageType::dense;
  std::span<const std::byte> values;  // row-major and little-endian, but not aligned
  SmallVector<Indices, 2> indices;    // row_sparse: rows; csr: row starts, then columns
  // What the spans point into where the file has the elements compressed, or in another order.
  SmallVector<std::shared_ptr<Storage>, 1> decoded;

  // Fails unless the numbers of values and indices suit the shape and the format.
  void check_sizes() const;
  // A dense, row-major copy. Fails for a placeholder, and for sparse indices that are out of range.
  Tensor load(Use use) const;
  // A copy of a sparse array's parts. Their indices are not checked.
  SparseTensor load_parts() const;
};

// An empty Tensor is MXNet's "none". Any other is row-major.
using ArrayToSave = std::variant<Tensor, SparseTensor>;

struct NamedTensor {
  std::string name;
  Tensor tensor;  // row-major
};

}  // namespace ebb
