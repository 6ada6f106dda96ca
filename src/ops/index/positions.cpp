#include "ops/index/positions.h"

#include <algorithm>

#include "base/limits.h"

namespace ebb {

AxisRange::AxisRange(std::optional<int64_t> begin, std::optional<int64_t> end,
                     std::optional<int64_t> given_step, int64_t extent) {
  const int64_t stride = std::clamp(given_step.value_or(1), -limits::elements, limits::elements);
  require(stride != 0, "a step cannot be 0");
  const int64_t lowest = stride > 0 ? 0 : -1;
  const int64_t highest = extent + lowest;
  const auto bound = [&](std::optional<int64_t> index, int64_t fallback) {
    return index ? std::clamp(*index < 0 ? *index + extent : *index, lowest, highest) : fallback;
  };
  const int64_t first = bound(begin, stride > 0 ? lowest : highest);
  const int64_t last = bound(end, stride > 0 ? highest : lowest);
  count = divide_up(std::max<int64_t>(stride > 0 ? last - first : first - last, 0), std::abs(stride));
  if (count > 0) start = first;
  if (count > 1) step = stride;
}

Value AxisRange::positions() const {
  return iota(count, DType::int64) * static_cast<double>(step) + static_cast<double>(start);
}

Value checked_positions(const Value& indices, int64_t extent) {
  const Value index = cast(indices, DType::int64);
  const auto count = static_cast<double>(extent);
  // An index that stays out of range is left as it was given, for the error to show.
  const Value position = where((index < 0) * (index >= -count), index + count, index);
  // Looking it up in a broadcast zero checks it, at no cost in the extent.
  return position + take(full({extent}, 0, DType::int64), position, 0);
}

Places::Places(Shape array, int first, int last, Value offsets)
    : array_(std::move(array)), first_(first), last_(last), offsets_(std::move(offsets)) {}

Places Places::at_points(const Value& indices, const Shape& array) {
  require(indices.rank() > 0 && indices.dim(0) > 0 && indices.dim(0) <= array.rank(),
          "indices of shape {} must have one row for each of some leading axes of shape {}", indices.shape(),
          array);
  const auto axes = static_cast<int>(indices.dim(0));
  Value offsets;
  for (int axis = 0; axis < axes; ++axis) {
    const Value row = checked_positions(squeeze(slice_axis(indices, 0, axis, axis + 1), 0), array[axis]);
    offsets = axis == 0 ? row : Value(offsets * static_cast<double>(array[axis]) + row);
  }
  return {array, 0, axes, offsets};
}

Shape Places::merged_shape() const { return splice(array_, first_, last_, {array_.product(first_, last_)}); }

Shape Places::selected_shape() const { return splice(array_, first_, last_, offsets_.shape()); }

Value Places::read(const Value& array) const {
  return take(reshape(array, merged_shape()), offsets_, first_);
}

Value Places::write(const Value& array, const Value& updates) const {
  if (updates.elements() == 0) return array;
  const Shape merged = merged_shape();
  const Value offsets = along_axis(flatten(offsets_), first_, merged.rank());
  const Value slices = reshape(updates, merged.with(first_, offsets.elements()));
  return reshape(put_along_axis(reshape(array, merged), offsets, slices, first_, false), array_);
}

Value nonzero_positions(const Value& mask) {
  const Tensor flags = host_tensor(cast(stop_gradient(mask), DType::boolean));
  const std::span<const uint8_t> set(flags.as<uint8_t>(), static_cast<size_t>(mask.elements()));
  const int64_t count = mask.elements() - std::ranges::count(set, 0);
  Tensor positions = Tensor::empty({{count}, DType::int64});
  for (int64_t i = 0, found = 0; found < count; ++i) {
    if (set[i] != 0) positions.as<int64_t>()[found++] = i;
  }
  return Value(std::move(positions));
}

Value coordinates_of(const Value& positions, const Shape& shape, int axis) {
  std::vector<double> pitches;
  for (int i = 1; i <= shape.rank(); ++i)
    pitches.push_back(static_cast<double>(shape.product(i, shape.rank())));
  const auto per_axis = [&](std::vector<double> numbers) {
    return along_axis(literal({{shape.rank()}, DType::int64}, std::move(numbers)), axis,
                      positions.rank() + 1);
  };
  return modulo(expand_dims(positions, axis) / per_axis(std::move(pitches)),
                per_axis({shape.begin(), shape.end()}));
}

}  // namespace ebb
