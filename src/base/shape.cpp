#include "base/shape.h"

#include "base/error.h"
#include "base/limits.h"

namespace ebb {
namespace {

std::string tuple_text(const Dims& dims, bool mark_unknown) {
  std::string result = "(";
  for (size_t i = 0; i < dims.size(); ++i) {
    if (i > 0) result += ", ";
    result += mark_unknown && dims[i] == unknown_dim ? "?" : std::to_string(dims[i]);
  }
  return result + (dims.size() == 1 ? ",)" : ")");
}

}  // namespace

Shape Shape::unknown() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

Shape Shape::from_legacy(const Dims& dims) {
  if (dims.empty()) return unknown();
  Shape shape = dims;
  for (int64_t& dim : shape) {
    if (dim <= 0) dim = unknown_dim;
  }
  return shape;
}

int64_t Shape::product(int first, int last) const {
  // Zeros are set aside, so that an empty array's other dimensions, and hence its strides, stay in range.
  int64_t result = 1;
  bool empty = false;
  for (int axis = first; axis < last; ++axis) {
    const int64_t dim = (*this)[axis];
    if (dim < 0) return unknown_dim;
    empty |= dim == 0;
    if (dim > 0 && (__builtin_mul_overflow(result, dim, &result) || result > limits::elements)) {
      fail("shape {} is past the limit of {} elements in one array", *this, limits::elements);
    }
  }
  return empty ? 0 : result;
}

Shape Shape::with(int axis, int64_t extent) const {
  Shape result = *this;
  result[axis] = extent;
  return result;
}

bool Shape::merge(const Shape& other) {
  if (!other.has_rank_) return true;
  if (!has_rank_) {
    *this = other;
    return true;
  }
  if (size() != other.size()) return false;
  for (size_t axis = 0; axis < size(); ++axis) {
    if ((*this)[axis] >= 0 && other[axis] >= 0 && (*this)[axis] != other[axis]) return false;
  }
  for (size_t axis = 0; axis < size(); ++axis) (*this)[axis] = std::max((*this)[axis], other[axis]);
  return true;
}

std::string to_string(const Dims& dims) { return tuple_text(dims, false); }

std::string to_string(const Shape& shape) { return shape.has_rank() ? tuple_text(shape, true) : "(unknown)"; }

int normalize_axis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for an array of {} dimensions", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  const int lead = result.rank() - shorter.rank();
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    int64_t& dim = result[lead + axis];
    if (dim == 1) dim = shorter[axis];
    require(shorter[axis] == dim || shorter[axis] == 1, "shapes {} and {} cannot be broadcast together", a,
            b);
  }
  return result;
}

}  // namespace ebb
