#include "tensor/layout.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace ebb {
namespace {

// Dense, with `axes` nested from the outermost to the innermost.
Layout nested(const TensorType& type, const Dims& axes) {
  Layout layout{type, Dims(axes.size())};
  int64_t stride = 1;
  for (size_t i = axes.size(); i-- > 0;) {
    layout.strides[axes[i]] = stride;
    stride *= std::max<int64_t>(type.shape[axes[i]], 1);
  }
  return layout;
}

Dims in_sequence(int rank) {
  Dims axes(static_cast<size_t>(rank));
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// Whether the axes other than `skipped` lie in row-major order, `stride` apart at the innermost.
bool is_nested(const Layout& layout, int64_t stride, int skipped) {
  for (int axis = layout.shape.rank() - 1; axis >= 0; --axis) {
    if (axis == skipped || layout.shape[axis] == 1) continue;
    if (layout.strides[axis] != stride) return layout.shape.elements() == 0;
    stride *= layout.shape[axis];
  }
  return true;
}

}  // namespace

Layout Layout::row_major(const TensorType& type) {
  Layout layout{type, Dims(type.shape.size())};
  int64_t stride = 1;
  for (size_t axis = type.shape.size(); axis-- > 0;) {
    layout.strides[axis] = stride;
    stride *= std::max<int64_t>(type.shape[axis], 1);
  }
  return layout;
}

Layout Layout::channels_last(const TensorType& type) {
  Dims axes = in_sequence(type.shape.rank());
  if (axes.size() > 2) std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return nested(type, axes);
}

Layout Layout::like(const TensorType& type, const Layout& model) {
  // An insertion sort by falling stride, in which axes that say nothing about the order stay where they are.
  Dims axes = in_sequence(type.shape.rank());
  const auto weight = [&](int64_t axis) {
    return model.shape[axis] == 1 ? 0 : std::abs(model.strides[axis]);
  };
  for (size_t i = 1; i < axes.size(); ++i) {
    for (size_t at = i, j = i; j-- > 0 && weight(axes[at]) != 0;) {
      if (weight(axes[j]) == 0) continue;
      if (weight(axes[j]) >= weight(axes[at])) break;
      std::swap(axes[j], axes[at]);
      at = j;
    }
  }
  return nested(type, axes);
}

bool Layout::has_order(Order order) const {
  if (order == Order::any) return true;
  if (order == Order::row_major || shape.rank() < 2) return is_nested(*this, 1, -1);
  const bool adjacent_channels = shape[1] == 1 || strides[1] == 1;
  return (adjacent_channels && pitch() >= shape[1] && is_nested(*this, pitch(), 1)) || shape.elements() == 0;
}

int64_t Layout::pitch() const {
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (axis != 1 && shape[axis] != 1) return strides[axis];
  }
  return shape.rank() < 2 ? 1 : shape[1];
}

std::pair<int64_t, int64_t> Layout::reach() const {
  if (shape.elements() == 0) return {};
  const auto size = static_cast<int64_t>(size_of(dtype));
  int64_t first = 0;
  int64_t last = size;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t distance = (shape[axis] - 1) * strides[axis] * size;
    (distance < 0 ? first : last) += distance;
  }
  return {first, last};
}

std::optional<Layout> Layout::reshaped(const Shape& new_shape) const {
  if (has_order(Order::row_major)) return row_major({new_shape, dtype});
  // From the inside out, take a run of old axes that are evenly spaced, and deal it out to new axes.
  Layout result{{new_shape, dtype}, Dims(new_shape.size(), 1)};
  int old_axis = shape.rank() - 1;
  int64_t stride = 1;
  int64_t left = 1;
  for (int axis = new_shape.rank() - 1; axis >= 0; --axis) {
    const int64_t extent = new_shape[axis];
    if (extent == 0) return row_major({new_shape, dtype});
    for (; left % extent != 0; --old_axis) {
      if (shape[old_axis] == 1) continue;
      if (left == 1) stride = strides[old_axis];
      if (strides[old_axis] != stride * left) return std::nullopt;
      left *= shape[old_axis];
    }
    result.strides[axis] = stride;
    stride *= extent;
    left /= extent;
  }
  return result;
}

bool Layout::operator==(const Layout& other) const {
  if (dtype != other.dtype || shape != other.shape || strides.size() != other.strides.size()) return false;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != other.strides[axis]) return false;
  }
  return true;
}

}  // namespace ebb
