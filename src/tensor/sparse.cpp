#include "tensor/sparse.h"

#include <limits>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace ebb {
namespace {

// Returns whether they rise strictly.
bool check_range(const int64_t* first, const int64_t* last, int64_t extent, const char* what) {
  bool rises = true;
  for (const int64_t* index = first; index != last; ++index) {
    if (*index < 0 || *index >= extent) {
      fail("a sparse array has {} index {}, but only {} {}s", what, *index, extent, what);
    }
    rises = rises && (index == first || index[-1] < *index);
  }
  return rises;
}

}  // namespace

std::string_view to_string(StorageType storage) {
  constexpr std::string_view names[] = {"default", "row_sparse", "csr"};
  return names[static_cast<size_t>(storage)];
}

StorageType storage_type_from_code(int64_t code) {
  require(code >= 0 && code <= 2, "{} is not a storage type: 0 is default, 1 is row_sparse and 2 is csr",
          code);
  return static_cast<StorageType>(code);
}

void check_storage_shape(const Shape& shape, StorageType storage) {
  if (storage == StorageType::dense) return;
  if (!shape.is_known() || (storage == StorageType::csr ? shape.rank() != 2 : shape.rank() == 0)) {
    fail("an array of shape {} cannot have {} storage, which needs {}", shape, to_string(storage),
         storage == StorageType::csr ? "two axes" : "at least one axis");
  }
  // The whole may pass the limit on elements, so long as each of them has an int64 position.
  const int64_t width = shape.product(1, shape.rank());
  require(
      shape[0] <= limits::elements && (width == 0 || shape[0] <= std::numeric_limits<int64_t>::max() / width),
      "shape {} is too large even for a sparse array", shape);
}

SparseTensor SparseTensor::zeros(const TensorType& type, StorageType storage) {
  check_storage_shape(type.shape, storage);
  SparseTensor result{storage, type, {}, Tensor::empty({{0}, DType::int64}), {}};
  result.values = Tensor::empty({result.values_shape(0), type.dtype});
  if (storage == StorageType::csr) result.starts = Tensor::zeros({{type.shape[0] + 1}, DType::int64});
  return result;
}

const Tensor& SparseTensor::list(size_t number) const {
  require(number < list_count(), "a {} array has {} auxiliary arrays, so none has number {}",
          to_string(storage), list_count(), number);
  return number + 1 == list_count() ? indices : starts;
}

Tensor& SparseTensor::list(size_t number) {
  return &std::as_const(*this).list(number) == &indices ? indices : starts;
}

Shape SparseTensor::values_shape(int64_t count) const {
  return storage == StorageType::csr ? Shape{count} : type.shape.with(0, count);
}

void SparseTensor::check_sizes() const {
  const int64_t count = indices.shape().elements();
  require(indices.shape().rank() == 1 && values.shape() == values_shape(count),
          "a {} array of shape {} cannot have data of shape {} with indices of shape {}", to_string(storage),
          type.shape, values.shape(), indices.shape());
  if (storage != StorageType::csr) return;
  require(starts.shape() == Shape{type.shape[0] + 1},
          "a csr array of shape {} needs an indptr of {} elements, but it has shape {}", type.shape,
          type.shape[0] + 1, starts.shape());
}

bool SparseTensor::check_indices() const {
  const int64_t* index = indices.as<int64_t>();
  const int64_t count = indices.shape()[0];
  const int64_t rows = type.shape[0];
  if (storage == StorageType::row_sparse) return check_range(index, index + count, rows, "row");

  const int64_t* start = starts.as<int64_t>();
  require(start[0] == 0 && start[rows] == count,
          "a csr array's indptr must run from 0 to the number of its indices, {}, but runs from {} to {}",
          count, start[0], start[rows]);
  bool rises = true;
  for (int64_t row = 0; row < rows; ++row) {
    if (start[row] > start[row + 1] || start[row + 1] > count) {
      fail("a csr array's indptr gives row {} the range [{}, {}), of {} indices", row, start[row],
           start[row + 1], count);
    }
    rises = check_range(index + start[row], index + start[row + 1], type.shape[1], "column") && rises;
  }
  return rises;
}

}  // namespace ebb
