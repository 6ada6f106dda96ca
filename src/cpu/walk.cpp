#include "cpu/walk.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/parallel.h"

namespace ebb::cpu {
namespace {

int64_t stride_along(const Walk::Operand& operand, int axis, int rank) {
  const Layout& layout = *operand.layout;
  const int own = axis - (rank - layout.shape.rank());
  if (own < 0 || layout.shape[own] == 1 || (operand.pinned & only(axis)) != 0) return 0;
  return operand.strides[own] * static_cast<int64_t>(size_of(layout.dtype));
}

// Broadcast axes sort outermost.
uint64_t sparseness(int64_t stride) { return static_cast<uint64_t>(std::abs(stride)) - 1; }

int64_t steps_over(int64_t extent, int64_t step) { return extent <= step ? 1 : divide_up(extent, step); }

}  // namespace

AxisSet axis_set(const Dims& axes) {
  AxisSet set = 0;
  for (const int64_t axis : axes) set |= only(axis);
  return set;
}

Walk::Walk(const Shape& shape, std::span<const Operand> operands, AxisSet axes) : operands_(operands.size()) {
  const int rank = shape.rank();
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 0 && (axes & only(axis)) != 0) elements_ = 0;
  }
  for (int axis = rank - 1; axis >= 0 && elements_ != 0; --axis) {
    if (shape[axis] == 1 || (axes & only(axis)) == 0) continue;
    if (rank_ == most_axes) fail("shape {} has too many elements", shape);
    const uint64_t key = sparseness(stride_along(operands[0], axis, rank));
    size_t place = rank_++;
    for (; place > 0 && sparseness(axes_[place - 1].strides[0]) > key; --place)
      axes_[place] = axes_[place - 1];
    axes_[place].extent = shape[axis];
    for (size_t i = 0; i < operands_; ++i) axes_[place].strides[i] = stride_along(operands[i], axis, rank);
    elements_ *= shape[axis];
  }
  merge_axes();
  for (; rank_ < 2; ++rank_) axes_[rank_] = {1, {}};
}

void Walk::merge_axes() {
  if (rank_ == 0) return;
  size_t last = 0;
  for (size_t axis = 1; axis < rank_; ++axis) {
    bool continues = true;
    for (size_t i = 0; i < operands_; ++i) {
      continues &= axes_[axis].strides[i] == axes_[last].strides[i] * axes_[last].extent;
    }
    if (continues) {
      axes_[last].extent *= axes_[axis].extent;
    } else if (++last != axis) {
      axes_[last] = axes_[axis];
    }
  }
  rank_ = last + 1;
}

bool Walk::cross(size_t operand) {
  if (column_stride(operand) == 0) return false;
  size_t densest = 0;
  for (size_t axis = 1; axis < rank_; ++axis) {
    if (sparseness(axes_[axis].strides[operand]) < sparseness(axes_[densest].strides[operand]))
      densest = axis;
  }
  if (densest == 0) return false;
  std::rotate(&axes_[1], &axes_[densest], &axes_[densest] + 1);
  return true;
}

Walk::Tiling Walk::tiling(int64_t limit) const {
  if (columns() >= limit) return {1, limit};
  return {rows() * columns() <= limit ? rows() : limit / columns(), columns()};
}

Walk::Tiling Walk::square_tiling(int64_t limit) const {
  const int64_t width = std::min(columns(), limit / std::min<int64_t>(rows(), 32));
  return {limit / width, width};
}

int64_t Walk::tile_count(Tiling tiling) const {
  if (elements_ == 0) return 0;
  int64_t count = steps_over(columns(), tiling.columns) * steps_over(rows(), tiling.rows);
  for (size_t axis = 2; axis < rank_; ++axis) count *= axes_[axis].extent;
  return count;
}

void Walk::visit(Tiling tiling, int64_t begin, int64_t end, Visitor visitor) const {
  if (begin >= end) return;
  const auto step_of = [&](size_t axis) { return axis == 0 ? tiling.columns : axis == 1 ? tiling.rows : 1; };
  std::array<int64_t, most_axes> index;
  Tile tile;
  for (size_t i = 0; i < most_operands; ++i) tile.offsets[i] = 0;
  const auto move = [&](size_t axis, int64_t distance) {
    index[axis] += distance;
    for (size_t i = 0; i < operands_; ++i) tile.offsets[i] += distance * axes_[axis].strides[i];
  };
  int64_t rest = begin;
  for (size_t axis = 0; axis < rank_; ++axis) {
    index[axis] = 0;
    if (rest == 0) continue;
    const int64_t steps = steps_over(axes_[axis].extent, step_of(axis));
    move(axis, rest % steps * step_of(axis));
    rest /= steps;
  }
  for (int64_t number = begin;;) {
    tile.columns = std::min(tiling.columns, columns() - index[0]);
    tile.rows = std::min(tiling.rows, rows() - index[1]);
    visitor(tile);
    if (++number == end) return;
    size_t axis = 0;
    for (; index[axis] + step_of(axis) >= axes_[axis].extent; ++axis) {
      if (index[axis] != 0) move(axis, -index[axis]);
    }
    move(axis, step_of(axis));
  }
}

void Walk::split(Tiling tiling, int64_t cost, FunctionRef<void(int64_t, int64_t, int)> task) const {
  const int64_t count = tile_count(tiling);
  cost = std::clamp<int64_t>(cost, 1, parallel_grain);
  if (count < 2 || elements_ * cost < 2 * parallel_grain) return task(0, count, 0);
  parallel_ranges(count, divide_up(parallel_grain, divide_up(elements_, count) * cost), task);
}

void Walk::visit_in_parallel(Tiling tiling, int64_t cost, Visitor visitor) const {
  split(tiling, cost, [&](int64_t begin, int64_t end, int) { visit(tiling, begin, end, visitor); });
}

}  // namespace ebb::cpu
