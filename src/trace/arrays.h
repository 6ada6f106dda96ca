// Making, rearranging, reducing and indexing values. Axes may be negative, and are checked.
#pragma once

#include <vector>

#include "tensor/primitives.h"
#include "trace/expr.h"

namespace ebb {

using primitive::Reduction;

// ---- Creation

Value literal(const TensorType& type, std::vector<double> values);
// A broadcast scalar: it takes no memory until something needs it dense.
Value full(const Shape& shape, double value, DType dtype);
Value full_like(const Value& model, double value);
// 0, 1, ..., count - 1.
Value iota(int64_t count, DType dtype);
Value cast(const Value& x, DType dtype);
// Fresh numbers on every run, of a plan too. Uniform in [0, 1), as float32 or float64.
Value random_uniform(const Shape& shape, DType dtype);
// int64 with all 64 bits random.
Value random_bits(const Shape& shape);

// ---- Layout

Value reshape(const Value& x, const Shape& shape);
Value expand_dims(const Value& x, int64_t axis);
Value squeeze(const Value& x, int64_t axis);
// Gives a vector `rank` dimensions, with its elements along `axis`, so that it broadcasts there.
Value along_axis(const Value& vector, int64_t axis, int rank);
Value transpose(const Value& x, const Dims& axes);
Value swap_axes(const Value& x, int64_t a, int64_t b);
Value move_axis(const Value& x, int64_t from, int64_t to);
Value broadcast_to(const Value& x, const Shape& shape);
// shape[axis] elements from start[axis], step[axis] apart.
Value slice(const Value& x, const Dims& start, const Dims& step, const Shape& shape);
// Elements [begin, end) of one axis.
Value slice_axis(const Value& x, int64_t axis, int64_t begin, int64_t end);
Value flip(const Value& x, int64_t axis);
Value concat(std::span<const Value> parts, int64_t axis);
Value concat(std::initializer_list<Value> parts, int64_t axis);
Value stack(std::span<const Value> parts, int64_t axis);
// `between` may be empty, for no padding between elements.
Value pad(const Value& x, const Dims& before, const Dims& after, double value, const Dims& between = {});

// ---- Reduction. Reduced axes stay, with extent 1.

// 0, 1, ..., rank - 1.
Dims all_axes(int rank);
// The same axes, none negative, in ascending order. Fails if one is repeated.
Dims ascending_axes(const Dims& axes, int rank);
Value reduce(Reduction reduction, const Value& x, const Dims& axes);
Value sum(const Value& x, const Dims& axes);
Value mean(const Value& x, const Dims& axes);
// Each element reduced with all those before it along the axis.
Value scan(Reduction reduction, const Value& x, int64_t axis);
// Sums over the axes along which `shape` broadcasts to x's, and gives that shape.
Value sum_to(const Value& x, const Shape& shape);
// These give int64 indices.
Value arg_max(const Value& x, int64_t axis);
Value arg_min(const Value& x, int64_t axis);
Value arg_sort(const Value& x, int64_t axis, bool descending);

// ---- Indexing. Indices of any type are truncated to int64; one outside [0, extent) is an IndexError.

// Indices have the data's rank, and the two broadcast on the other axes.
Value take_along_axis(const Value& data, const Value& indices, int64_t axis);
// Replaces `axis` of the data with all the axes of the indices.
Value take(const Value& data, const Value& indices, int64_t axis);
// The inverse of take_along_axis, on a copy of `base`.
Value put_along_axis(const Value& base, const Value& indices, const Value& updates, int64_t axis,
                     bool accumulate);

// ---- Escape

// `name` must be a string literal, and `body` must capture by value: a plan keeps both.
Values host_call(const char* name, std::span<const Value> inputs, std::vector<TensorType> outputs,
                 primitive::HostCall::Body body);
// The elements on the host, in row-major order. Only for an operator declared eager(), or for a gradient rule
// of one.
Tensor host_tensor(const Value& x);

}  // namespace ebb
