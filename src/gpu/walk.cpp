#include "gpu/walk.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"

namespace ebb::gpu {

AxisSet axis_set(const Dims& axes) {
  AxisSet set = 0;
  for (const int64_t axis : axes) set |= only(axis);
  return set;
}

int narrow(int64_t number) {
  // The margin lets a kernel step past the end without overflow.
  constexpr int64_t limit = (int64_t{1} << 31) - (1 << 24);
  if (std::abs(number) > limit) {
    fail(ErrorKind::not_implemented, "on a GPU, an array can span at most {} elements, but this one spans {}",
         limit, std::abs(number));
  }
  return static_cast<int>(number);
}

void require_indexable(const Layout& layout) {
  const auto [first, last] = layout.reach();
  narrow((last - first) / static_cast<int64_t>(size_of(layout.dtype)));
}

int stride_of(const Layout& layout, int axis) {
  return axis < 0 || layout.shape[axis] <= 1 ? 0 : narrow(layout.strides[axis]);
}

int append_axes(Walk& walk, const Shape& shape, std::span<const Layout* const> operands, AxisSet axes,
                size_t leader) {
  const auto stride = [&](size_t operand, int64_t axis) {
    return stride_of(*operands[operand],
                     static_cast<int>(axis) - shape.rank() + operands[operand]->shape.rank());
  };
  Dims order;
  int64_t count = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if ((axes & only(axis)) == 0 || shape[axis] == 1) continue;
    if (shape[axis] == 0) return 0;
    count = narrow(count * narrow(shape[axis]));
    const auto is_inner = [&](int64_t other) {
      return std::abs(stride(leader, other)) < std::abs(stride(leader, axis));
    };
    order.insert(std::ranges::find_if(order, is_inner), axis);
  }
  for (const Layout* operand : operands) require_indexable(*operand);

  const int first = walk.rank;
  for (const int64_t axis : order) {
    bool joins = walk.rank > first;
    for (size_t i = 0; joins && i < operands.size(); ++i) {
      joins = walk.strides[i][walk.rank - 1] == stride(i, axis) * shape[axis];
    }
    if (!joins) {
      if (walk.rank == most_axes) {
        fail(ErrorKind::not_implemented,
             "on a GPU, a kernel takes {} axes that it cannot join, but shape {} has more", int{most_axes},
             shape);
      }
      walk.extents[walk.rank++] = 1;
    }
    walk.extents[walk.rank - 1] *= static_cast<int>(shape[axis]);
    for (size_t i = 0; i < operands.size(); ++i) walk.strides[i][walk.rank - 1] = stride(i, axis);
  }
  return static_cast<int>(count);
}

Walk walk_over(const Shape& shape, std::span<const Layout* const> operands, AxisSet axes) {
  Walk walk{};
  walk.count = append_axes(walk, shape, operands, axes, 0);
  return walk;
}

}  // namespace ebb::gpu
