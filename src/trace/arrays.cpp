#include "trace/arrays.h"

#include <numeric>

#include "base/error.h"
#include "trace/devices.h"
#include "trace/tracer.h"

namespace ebb {

Value literal(const TensorType& type, std::vector<double> values) {
  return ebb::apply(primitive::Literal{type, std::move(values)}, std::span<const Value>());
}

Value full(const Shape& shape, double value, DType dtype) {
  return broadcast_to(literal({Shape(), dtype}, {value}), shape);
}

Value full_like(const Value& model, double value) { return full(model.shape(), value, model.dtype()); }

Value iota(int64_t count, DType dtype) {
  return ebb::apply(primitive::Iota{count, dtype}, std::span<const Value>());
}

Value cast(const Value& x, DType dtype) {
  return x.dtype() == dtype ? x : ebb::apply(primitive::Cast{dtype}, {x});
}

Value random_uniform(const Shape& shape, DType dtype) {
  Tracer& tracer = Tracer::current();
  return ebb::apply(primitive::Random{{shape, dtype}, tracer.next_random_stream()}, {tracer.random_key()});
}

Value random_bits(const Shape& shape) { return random_uniform(shape, DType::int64); }

Value reshape(const Value& x, const Shape& shape) {
  return x.shape() == shape ? x : ebb::apply(primitive::Reshape{shape}, {x});
}

Value expand_dims(const Value& x, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + normalize_axis(axis, x.rank() + 1), 1);
  return reshape(x, shape);
}

Value squeeze(const Value& x, int64_t axis) {
  require(x.dim(axis) == 1, "axis {} of shape {} cannot be removed, as its extent is not 1", axis, x.shape());
  Shape shape = x.shape();
  shape.erase(shape.begin() + normalize_axis(axis, x.rank()));
  return reshape(x, shape);
}

Value along_axis(const Value& vector, int64_t axis, int rank) {
  Shape shape = Dims(static_cast<size_t>(rank), 1);
  shape[normalize_axis(axis, rank)] = vector.elements();
  return reshape(vector, shape);
}

Value transpose(const Value& x, const Dims& axes) {
  Dims order;
  for (const int64_t axis : axes) order.push_back(normalize_axis(axis, x.rank()));
  return order == all_axes(x.rank()) ? x : ebb::apply(primitive::Transpose{order}, {x});
}

Value swap_axes(const Value& x, int64_t a, int64_t b) {
  Dims order = all_axes(x.rank());
  std::swap(order[normalize_axis(a, x.rank())], order[normalize_axis(b, x.rank())]);
  return transpose(x, order);
}

Value move_axis(const Value& x, int64_t from, int64_t to) {
  const int source = normalize_axis(from, x.rank());
  Dims order = all_axes(x.rank());
  order.erase(order.begin() + source);
  order.insert(order.begin() + normalize_axis(to, x.rank()), source);
  return transpose(x, order);
}

Value broadcast_to(const Value& x, const Shape& shape) {
  return x.shape() == shape ? x : ebb::apply(primitive::Broadcast{shape}, {x});
}

Value slice(const Value& x, const Dims& start, const Dims& step, const Shape& shape) {
  const size_t rank = x.shape().size();
  if (shape == x.shape() && start == Dims(rank, 0) && step == Dims(rank, 1)) return x;
  return ebb::apply(primitive::Slice{start, step, shape}, {x});
}

Value slice_axis(const Value& x, int64_t axis, int64_t begin, int64_t end) {
  const int along = normalize_axis(axis, x.rank());
  require(begin >= 0 && begin <= end && end <= x.dim(along), "[{}, {}) is not a range of axis {} of shape {}",
          begin, end, axis, x.shape());
  Dims start(x.shape().size(), 0);
  start[along] = begin;
  return slice(x, start, Dims(start.size(), 1), x.shape().with(along, end - begin));
}

Value flip(const Value& x, int64_t axis) {
  const int along = normalize_axis(axis, x.rank());
  Dims start(x.shape().size(), 0);
  Dims step(start.size(), 1);
  start[along] = x.dim(along) - 1;
  step[along] = -1;
  return slice(x, start, step, x.shape());
}

Value concat(std::span<const Value> parts, int64_t axis) {
  require(!parts.empty(), "there is nothing to concatenate");
  const int along = normalize_axis(axis, parts[0].rank());
  return parts.size() == 1 ? parts[0] : ebb::apply(primitive::Concat{along}, parts);
}

Value concat(std::initializer_list<Value> parts, int64_t axis) {
  return concat(std::span(parts.begin(), parts.size()), axis);
}

Value stack(std::span<const Value> parts, int64_t axis) {
  Values expanded;
  for (const Value& part : parts) expanded.push_back(expand_dims(part, axis));
  return concat(expanded, axis);
}

Value pad(const Value& x, const Dims& before, const Dims& after, double value, const Dims& between) {
  const Dims none(x.shape().size(), 0);
  const Dims& gaps = between.empty() ? none : between;
  if (before == none && after == none && gaps == none) return x;
  return ebb::apply(primitive::Pad{before, after, gaps, value}, {x});
}

Dims all_axes(int rank) {
  Dims axes(static_cast<size_t>(rank));
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dims ascending_axes(const Dims& axes, int rank) {
  Dims result;
  for (const int64_t axis : axes) result.push_back(normalize_axis(axis, rank));
  std::sort(result.begin(), result.end());
  require(std::adjacent_find(result.begin(), result.end()) == result.end(), "axes {} repeat an axis", axes);
  return result;
}

Value reduce(Reduction reduction, const Value& x, const Dims& axes) {
  return axes.empty() ? x : ebb::apply(primitive::Reduce{reduction, ascending_axes(axes, x.rank())}, {x});
}

Value sum(const Value& x, const Dims& axes) { return reduce(Reduction::sum, x, axes); }

Value mean(const Value& x, const Dims& axes) {
  double count = 1;
  for (const int64_t axis : axes) count *= static_cast<double>(x.dim(axis));
  // The sum, and the count, may not fit in a narrow type when the mean does.
  const DType wide = size_of(x.dtype()) >= 4 ? x.dtype()
                     : is_float(x.dtype())   ? DType::float32
                                             : DType::int64;
  return cast(sum(cast(x, wide), axes) / count, x.dtype());
}

Value scan(Reduction reduction, const Value& x, int64_t axis) {
  return ebb::apply(primitive::Scan{reduction, normalize_axis(axis, x.rank())}, {x});
}

Value sum_to(const Value& x, const Shape& shape) {
  const int lead = x.rank() - shape.rank();
  Dims axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] != (axis < lead ? 1 : shape[axis - lead])) axes.push_back(axis);
  }
  return reshape(sum(x, axes), shape);
}

Value arg_max(const Value& x, int64_t axis) {
  return ebb::apply(primitive::ArgReduce{true, normalize_axis(axis, x.rank())}, {x});
}

Value arg_min(const Value& x, int64_t axis) {
  return ebb::apply(primitive::ArgReduce{false, normalize_axis(axis, x.rank())}, {x});
}

Value arg_sort(const Value& x, int64_t axis, bool descending) {
  return ebb::apply(primitive::Sort{normalize_axis(axis, x.rank()), descending}, {x});
}

Value take_along_axis(const Value& data, const Value& indices, int64_t axis) {
  return ebb::apply(primitive::Gather{normalize_axis(axis, data.rank())},
                    {data, cast(indices, DType::int64)});
}

Value take(const Value& data, const Value& indices, int64_t axis) {
  const int along = normalize_axis(axis, data.rank());
  Shape shape = Dims(data.shape().begin(), data.shape().begin() + along);
  shape.append(indices.shape().begin(), indices.shape().end());
  shape.append(data.shape().begin() + along + 1, data.shape().end());
  return reshape(take_along_axis(data, along_axis(indices, along, data.rank()), along), shape);
}

Value put_along_axis(const Value& base, const Value& indices, const Value& updates, int64_t axis,
                     bool accumulate) {
  return ebb::apply(primitive::Scatter{normalize_axis(axis, base.rank()), accumulate},
                    {base, cast(indices, DType::int64), updates});
}

Values host_call(const char* name, std::span<const Value> inputs, std::vector<TensorType> outputs,
                 primitive::HostCall::Body body) {
  auto shared = std::make_shared<const primitive::HostCall::Body>(std::move(body));
  return Tracer::current().apply(primitive::HostCall{name, std::move(outputs), std::move(shared)}, inputs);
}

Tensor host_tensor(const Value& x) {
  require(static_cast<bool>(x.tensor()),
          "its result depends on its input's elements, which are not known yet");
  return row_major_on_host(x.tensor());
}

}  // namespace ebb
