#include "io/stored_array.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "io/bytes.h"

namespace ebb {
namespace {

using Indices = StoredArray::Indices;

size_t count_of(const Indices& indices) { return indices.bytes.size() / size_of(indices.dtype); }

// Fails unless the index is in [0, end).
size_t index_at(const Indices& indices, size_t position, size_t end, const char* what) {
  ByteReader reader(indices.bytes, position * size_of(indices.dtype));
  const int64_t index =
      indices.dtype == DType::int32 ? reader.read<int32_t>(what) : reader.read<int64_t>(what);
  require(index >= 0 && std::cmp_less(index, end),
          "the file is corrupt: {} {} is out of range, since it must be below {}", what, index, end);
  return static_cast<size_t>(index);
}

size_t row_bytes(const TensorType& type) {
  return static_cast<size_t>(type.shape.product(1, type.shape.rank())) * size_of(type.dtype);
}

void scatter_rows(const StoredArray& array, std::byte* dense) {
  const size_t width = row_bytes(array.type);
  const auto rows = static_cast<size_t>(array.type.shape[0]);
  for (size_t i = 0; i < count_of(array.indices[0]); ++i) {
    const size_t row = index_at(array.indices[0], i, rows, "row index");
    std::ranges::copy(array.values.subspan(i * width, width), dense + row * width);
  }
}

void scatter_elements(const StoredArray& array, std::byte* dense) {
  const Indices& starts = array.indices[0];
  const size_t stored = count_of(array.indices[1]);
  const size_t width = size_of(array.type.dtype);
  const auto columns = static_cast<size_t>(array.type.shape[1]);
  for (size_t row = 0; row + 1 < count_of(starts); ++row) {
    const size_t end = index_at(starts, row + 1, stored + 1, "row start");
    for (size_t i = index_at(starts, row, end + 1, "row start"); i < end; ++i) {
      const size_t column = index_at(array.indices[1], i, columns, "column index");
      std::ranges::copy(array.values.subspan(i * width, width), dense + (row * columns + column) * width);
    }
  }
}

bool sizes_agree(const StoredArray& array) {
  const size_t bytes = array.values.size();
  if (array.format == StorageType::dense) return bytes == array.type.bytes();
  const Shape& shape = array.type.shape;
  const size_t first_count = count_of(array.indices[0]);
  if (array.format == StorageType::row_sparse) {
    return !shape.empty() && std::cmp_less_equal(first_count, shape[0]) &&
           bytes == first_count * row_bytes(array.type);
  }
  // A matrix that was never written to has no row starts.
  return shape.rank() == 2 && bytes == count_of(array.indices[1]) * size_of(array.type.dtype) &&
         (first_count == 0 ? bytes == 0 : std::cmp_equal(first_count - 1, shape[0]));
}

}  // namespace

void StoredArray::check_sizes() const {
  for (const Indices& list : indices) {
    require(list.dtype == DType::int64 || list.dtype == DType::int32,
            "sparse indices must be int64 or int32, but these are {}", list.dtype);
  }
  if (!type.shape.is_known() || !sizes_agree(*this)) {
    fail("the file is corrupt: the stored values and indices do not fit shape {}", type.shape);
  }
}

SparseTensor StoredArray::load_parts() const {
  const auto copy_of = [](const TensorType& part, Bytes bytes) {
    Tensor tensor = Tensor::empty(part);
    std::ranges::copy(bytes, tensor.data());
    return tensor;
  };
  check_storage_shape(type.shape, format);
  SparseTensor parts{format, type, {}, {}, {}};
  for (size_t i = 0; i < indices.size(); ++i) {
    parts.list(i) =
        copy_of({{static_cast<int64_t>(count_of(indices[i]))}, indices[i].dtype}, indices[i].bytes);
  }
  parts.values = copy_of({parts.values_shape(parts.indices.shape()[0]), type.dtype}, values);
  return parts;
}

Tensor StoredArray::load(Use use) const {
  try {
    require(type.shape.is_known(), "it was saved without a shape or elements");
    if (format == StorageType::dense) {
      Tensor tensor = Tensor::empty(type, use);
      std::ranges::copy(values, tensor.data());
      return tensor;
    }
    Tensor tensor = Tensor::zeros(type, use);
    (format == StorageType::row_sparse ? scatter_rows : scatter_elements)(*this, tensor.data());
    return tensor;
  } catch (Error& error) {
    error.locate(name.empty() ? "an array without a name" : "array " + quote(name));
    throw;
  }
}

}  // namespace ebb
