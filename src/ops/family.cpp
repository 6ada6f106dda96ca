#include "ops/family.h"

#include <algorithm>

#include "base/limits.h"

namespace ebb {
namespace {

bool contains(const Dims& axes, int64_t axis) { return std::ranges::find(axes, axis) != axes.end(); }

bool is_signed_integer(DType dtype) {
  return dtype == DType::int8 || dtype == DType::int16 || dtype == DType::int32 || dtype == DType::int64;
}

}  // namespace

Names split_words(std::string_view words) {
  Names result;
  for (size_t start = 0; start < words.size();) {
    const size_t end = std::min(words.find(' ', start), words.size());
    result.emplace_back(words.substr(start, end - start));
    start = end + 1;
  }
  return result;
}

Names numbered_outputs(int64_t count) {
  require(count >= 1 && count <= limits::node_operands, "the number of outputs must be from 1 to {}, not {}",
          limits::node_operands, count);
  Names names;
  for (int64_t i = 0; i < count; ++i) names.push_back("output" + std::to_string(i));
  return names;
}

Names default_outputs(int64_t count) { return count == 1 ? Names{"output"} : numbered_outputs(count); }

Shape legacy_shape(Shape shape) {
  if (shape.has_rank() && shape.empty()) shape.push_back(1);
  return shape;
}

Value legacy_result(const Value& x) { return x.rank() > 0 ? x : reshape(x, legacy_shape(x.shape())); }

Dims normalize_axes(const Dims& axes, int rank) {
  Dims result;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, rank);
    require(!contains(result, axis), "axis {} is repeated in {}", axis, axes);
    result.push_back(axis);
  }
  return result;
}

void output_is_boolean(Inference& node) {
  const DType given = type_or(node.output().dtype, DType::boolean);
  if (given != DType::boolean)
    fail(ErrorKind::type, "the result is boolean, but the array for it has type {}", given);
  node.set_output(0, DType::boolean);
}

Dims other_axes(const Dims& axes, int rank) {
  Dims result;
  for (int axis = 0; axis < rank; ++axis) {
    if (!contains(axes, axis)) result.push_back(axis);
  }
  return result;
}

Shape select_axes(const Shape& shape, const Dims& axes) {
  Shape result;
  for (const int64_t axis : axes) result.push_back(shape[axis]);
  return result;
}

Shape without_axis(Shape shape, int axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

Shape with_new_axis(Shape shape, int axis, int64_t extent) {
  shape.insert(shape.begin() + axis, extent);
  return shape;
}

Shape splice(const Shape& shape, int first, int last, const Dims& middle) {
  Dims result(shape.begin(), shape.begin() + first);
  result.append(middle.begin(), middle.end());
  result.append(shape.begin() + last, shape.end());
  return result;
}

Value flatten(const Value& x) { return reshape(x, {x.elements()}); }

Lines::Lines(const Value& x, std::optional<int> given_axis)
    : data(given_axis ? x : flatten(x)), axis(normalize_axis(given_axis.value_or(0), data.rank())) {}

DType promote(DType a, DType b) {
  if (a == DType::unknown || b == DType::unknown) return DType::unknown;
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  if (is_float(a) != is_float(b)) return is_float(a) ? a : b;
  const DType wider = size_of(a) > size_of(b) ? a : b;
  if (is_float(a)) return size_of(a) == size_of(b) ? DType::float32 : wider;
  const bool holds_both =
      is_signed_integer(a) == is_signed_integer(b) || (size_of(a) != size_of(b) && is_signed_integer(wider));
  if (holds_both) return wider;
  return size_of(wider) < 4 ? DType::int32 : DType::int64;
}

DType float_type(DType dtype) { return is_float(dtype) || dtype == DType::unknown ? dtype : DType::float32; }

DType working_type(DType dtype) {
  return is_float(dtype) && dtype != DType::float64 ? DType::float32 : DType::float64;
}

DType type_or(DType dtype, DType fallback) { return dtype == DType::unknown ? fallback : dtype; }

}  // namespace ebb
