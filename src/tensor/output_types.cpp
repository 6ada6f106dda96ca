// Each primitive's type rule. These checks are what stands between a bad graph and a kernel's pointers.
#include "base/error.h"
#include "base/limits.h"
#include "tensor/primitive.h"

namespace ebb {
namespace {

using namespace primitive;

// Strides, paddings and windows stay below this, so that sums and products of two cannot overflow.
constexpr int64_t largest_extent = int64_t{1} << 31;

bool all_within(const Dims& dims, size_t count, int64_t low, int64_t high = largest_extent - 1) {
  return dims.size() == count &&
         std::all_of(dims.begin(), dims.end(), [&](int64_t dim) { return dim >= low && dim <= high; });
}

void check_same_type(const Layout& a, const Layout& b) {
  if (a.dtype != b.dtype) fail(ErrorKind::type, "the operands' types differ: {} and {}", a.dtype, b.dtype);
}

void check_same_type(LayoutList inputs) {
  for (const Layout* input : inputs) check_same_type(*inputs[0], *input);
}

void check_real(LayoutList inputs) {
  check_same_type(inputs);
  const DType dtype = inputs[0]->dtype;
  require(dtype == DType::float32 || dtype == DType::float64, "this primitive cannot take {}", dtype);
}

void check_axis(int axis, const Shape& shape) {
  require(axis >= 0 && axis < shape.rank(), "axis {} is out of range for shape {}", axis, shape);
}

void check_broadcasts(const Shape& from, const Shape& to) {
  bool fits = from.rank() <= to.rank();
  for (int i = 1; fits && i <= from.rank(); ++i) {
    fits = from[from.rank() - i] == 1 || from[from.rank() - i] == to[to.rank() - i];
  }
  require(fits, "shape {} cannot be broadcast to {}", from, to);
}

Shape reduced(const Shape& shape, const Dims& axes) {
  Shape result = shape;
  for (size_t i = 0; i < axes.size(); ++i) {
    require(axes[i] >= 0 && axes[i] < shape.rank() && (i == 0 || axes[i] > axes[i - 1]),
            "axes {} are repeated or out of range for shape {}", axes, shape);
    result[axes[i]] = 1;
  }
  return result;
}

TensorType rule(const Reshape& reshape, LayoutList inputs) {
  require(reshape.shape.elements() == inputs[0]->shape.elements(), "shape {} cannot be reshaped to {}",
          inputs[0]->shape, reshape.shape);
  return {reshape.shape, inputs[0]->dtype};
}

TensorType rule(const Transpose& transpose, LayoutList inputs) {
  const Shape& shape = inputs[0]->shape;
  TensorType result = *inputs[0];
  bool valid = all_within(transpose.axes, shape.size(), 0, shape.rank() - 1);
  uint64_t seen = 0;
  for (size_t axis = 0; valid && axis < shape.size(); ++axis) {
    valid = (seen >> transpose.axes[axis] & 1U) == 0;
    seen |= uint64_t{1} << transpose.axes[axis];
    result.shape[axis] = shape[transpose.axes[axis]];
  }
  require(valid, "axes {} are not a permutation of the axes of shape {}", transpose.axes, shape);
  return result;
}

TensorType rule(const Slice& slice, LayoutList inputs) {
  const Shape& shape = inputs[0]->shape;
  bool valid = slice.start.size() == shape.size() && slice.step.size() == shape.size() &&
               slice.shape.size() == shape.size();
  for (size_t axis = 0; valid && axis < shape.size(); ++axis) {
    if (slice.shape[axis] <= 0) continue;
    int64_t span = 0;
    const int64_t first = slice.start[axis];
    valid = !__builtin_mul_overflow(slice.shape[axis] - 1, slice.step[axis], &span) && first >= 0 &&
            first < shape[axis] && span >= -first && span < shape[axis] - first;
  }
  require(valid, "a slice of shape {} from {} in steps of {} does not fit in shape {}", slice.shape,
          slice.start, slice.step, shape);
  return {slice.shape, inputs[0]->dtype};
}

TensorType rule(const Broadcast& broadcast, LayoutList inputs) {
  check_broadcasts(inputs[0]->shape, broadcast.shape);
  return {broadcast.shape, inputs[0]->dtype};
}

TensorType rule(const Literal& literal, LayoutList /*inputs*/) {
  require(literal.type.shape.elements() == static_cast<int64_t>(literal.values.size()),
          "{} numbers do not fill shape {}", literal.values.size(), literal.type.shape);
  return literal.type;
}

TensorType rule(const Iota& iota, LayoutList /*inputs*/) { return {{iota.count}, iota.dtype}; }

TensorType rule(const Random& random, LayoutList inputs) {
  require(inputs[0]->dtype == DType::int64 && inputs[0]->shape == Shape{2}, "a random key is two int64");
  const DType dtype = random.type.dtype;
  require(dtype == DType::float32 || dtype == DType::float64 || dtype == DType::int64,
          "this primitive cannot give {}", dtype);
  return random.type;
}

TensorType rule(const Cast& cast, LayoutList inputs) { return {inputs[0]->shape, cast.dtype}; }

TensorType rule(const Concat& concat, LayoutList inputs) {
  require(!inputs.empty(), "there is nothing to concatenate");
  check_same_type(inputs);
  TensorType result = *inputs[0];
  check_axis(concat.axis, result.shape);
  for (const Layout* input : inputs.subspan(1)) {
    const Shape& shape = input->shape;
    bool fits = shape.rank() == result.shape.rank();
    for (int axis = 0; fits && axis < shape.rank(); ++axis) {
      fits = axis == concat.axis || shape[axis] == result.shape[axis];
    }
    require(fits, "shapes {} and {} cannot be joined along axis {}", inputs[0]->shape, shape, concat.axis);
    result.shape[concat.axis] += shape[concat.axis];
  }
  return result;
}

TensorType rule(const Pad& pad, LayoutList inputs) {
  TensorType result = *inputs[0];
  const size_t rank = result.shape.size();
  require(
      all_within(pad.before, rank, 0) && all_within(pad.after, rank, 0) && all_within(pad.between, rank, 0),
      "shape {} cannot be padded by {} before and {} after", result.shape, pad.before, pad.after);
  for (size_t axis = 0; axis < rank; ++axis) {
    const Shape gaps = {std::max<int64_t>(result.shape[axis] - 1, 0), pad.between[axis]};
    result.shape[axis] += pad.before[axis] + pad.after[axis] + gaps.elements();
  }
  return result;
}

TensorType rule(const Map& /*map*/, LayoutList inputs) {
  require(!inputs.empty(), "a formula needs at least one array");
  check_same_type(inputs);
  TensorType result = *inputs[0];
  for (const Layout* input : inputs.subspan(1)) {
    if (input->shape != result.shape) result.shape = broadcast_shapes(result.shape, input->shape);
  }
  return result;
}

TensorType rule(const Reduce& reduce, LayoutList inputs) {
  return {reduced(inputs[0]->shape, reduce.axes), inputs[0]->dtype};
}

TensorType rule(const Scan& scan, LayoutList inputs) {
  check_axis(scan.axis, inputs[0]->shape);
  return *inputs[0];
}

TensorType rule(const ArgReduce& reduce, LayoutList inputs) {
  const Shape& shape = inputs[0]->shape;
  check_axis(reduce.axis, shape);
  require(shape[reduce.axis] > 0, "axis {} of shape {} has no elements to choose from", reduce.axis, shape);
  return {shape.with(reduce.axis, 1), DType::int64};
}

TensorType rule(const Sort& sort, LayoutList inputs) {
  check_axis(sort.axis, inputs[0]->shape);
  return {inputs[0]->shape, DType::int64};
}

void check_indices(const Layout& data, const Layout& indices, int axis) {
  check_axis(axis, data.shape);
  require(indices.dtype == DType::int64 && indices.shape.rank() == data.shape.rank(),
          "{} indices of shape {} cannot index shape {}", indices.dtype, indices.shape, data.shape);
}

TensorType rule(const Gather& gather, LayoutList inputs) {
  check_indices(*inputs[0], *inputs[1], gather.axis);
  return {broadcast_shapes(inputs[0]->shape.with(gather.axis, 1), inputs[1]->shape), inputs[0]->dtype};
}

TensorType rule(const Scatter& scatter, LayoutList inputs) {
  const Layout& base = *inputs[0];
  const Layout& updates = *inputs[2];
  check_indices(base, *inputs[1], scatter.axis);
  check_same_type(base, updates);
  require(updates.shape.rank() == base.shape.rank() &&
              updates.shape.with(scatter.axis, 1) == base.shape.with(scatter.axis, 1),
          "updates of shape {} cannot be put along axis {} of shape {}", updates.shape, scatter.axis,
          base.shape);
  check_broadcasts(inputs[1]->shape, updates.shape);
  return base;
}

void check_epilogue(const Epilogue& epilogue, LayoutList inputs, const Shape& output, int64_t channels) {
  for (int index = 2; index < epilogue.slope_input() + int{epilogue.slope}; ++index) {
    const Shape& shape = inputs[index]->shape;
    const bool residual = epilogue.residual && index == epilogue.residual_input();
    require(residual ? shape == output : shape.rank() == 1 && shape[0] == channels,
            "an operand of shape {} does not fit an output of shape {}", shape, output);
  }
}

TensorType rule(const MatMul& matmul, LayoutList inputs) {
  check_real(inputs);
  const Shape& a = inputs[0]->shape;
  const Shape& b = inputs[1]->shape;
  const int rank = a.rank();
  require(rank >= 2 && b.rank() == rank && a[rank - 1] == b[rank - 2],
          "matrices of shapes {} and {} cannot be multiplied", a, b);
  TensorType result{broadcast_shapes(a.with(rank - 1, 1), b.with(rank - 2, 1)), inputs[0]->dtype};
  check_epilogue(matmul.epilogue, inputs, result.shape, result.shape.back());
  return result;
}

void check_window(const Window& window, const Shape& input) {
  require(input.rank() == 4 || input.rank() == 5, "a window cannot move over shape {}", input);
  const size_t axes = input.size() - 2;
  require(all_within(window.stride, axes, 1) && all_within(window.dilation, axes, 1) &&
              all_within(window.pad, axes, 0),
          "stride {}, padding {} and dilation {} do not suit an input of shape {}", window.stride, window.pad,
          window.dilation, input);
}

Shape conv_shape(const Shape& input, const Shape& weight, const Window& window, int64_t groups) {
  check_window(window, input);
  require(weight.rank() == input.rank() && groups > 0 && weight[0] % groups == 0 && input[1] % groups == 0 &&
              input[1] / groups == weight[1],
          "a weight of shape {} in {} groups does not fit an input of shape {}", weight, groups, input);
  Shape output = input.with(1, weight[0]);
  for (int axis = 2; axis < input.rank(); ++axis) {
    const int64_t padded = input[axis] + 2 * window.pad[axis - 2];
    const bool usable = weight[axis] > 0 && weight[axis] < largest_extent;
    const int64_t reach = usable ? (weight[axis] - 1) * window.dilation[axis - 2] + 1 : 0;
    require(usable && reach <= padded, "a kernel of shape {} does not fit in an input of shape {}", weight,
            input);
    output[axis] = (padded - reach) / window.stride[axis - 2] + 1;
  }
  return output;
}

TensorType rule(const Conv& conv, LayoutList inputs) {
  check_real(inputs);
  TensorType result{conv_shape(inputs[0]->shape, inputs[1]->shape, conv.window, conv.groups),
                    inputs[0]->dtype};
  check_epilogue(conv.epilogue, inputs, result.shape, result.shape[1]);
  return result;
}

void check_conv(const Shape& input, const Shape& weight, const Window& window, int64_t groups,
                const Shape& output) {
  if (input.elements() < 0 || weight.elements() < 0 || conv_shape(input, weight, window, groups) != output) {
    fail("convolving shape {} with a weight of shape {} does not give shape {}", input, weight, output);
  }
}

TensorType rule(const ConvInputGradient& conv, LayoutList inputs) {
  check_real(inputs);
  check_conv(conv.shape, inputs[1]->shape, conv.window, conv.groups, inputs[0]->shape);
  return {conv.shape, inputs[0]->dtype};
}

TensorType rule(const ConvWeightGradient& conv, LayoutList inputs) {
  check_real(inputs);
  check_conv(inputs[0]->shape, conv.shape, conv.window, conv.groups, inputs[1]->shape);
  return {conv.shape, inputs[0]->dtype};
}

TensorType rule(const Pool& pool, LayoutList inputs) {
  check_real(inputs);
  TensorType result = *inputs[0];
  check_window(pool.window, result.shape);
  const size_t axes = result.shape.size() - 2;
  require(all_within(pool.kernel, axes, 1) && all_within(pool.output, axes, 0),
          "a window of shape {} does not fit in an input of shape {}", pool.kernel, result.shape);
  std::copy(pool.output.begin(), pool.output.end(), result.shape.begin() + 2);
  return result;
}

TensorType rule(const PoolGradient& gradient, LayoutList inputs) {
  check_real(inputs);
  Layout input{{gradient.shape, inputs[0]->dtype}, {}};
  const Layout* const pooled[] = {&input};
  const bool needs_input = gradient.pool.pooling == Pooling::maximum;
  require(rule(gradient.pool, pooled).shape == inputs[0]->shape && inputs.size() == (needs_input ? 2 : 1) &&
              (!needs_input || inputs[1]->shape == gradient.shape),
          "pooling shape {} does not give shape {}", gradient.shape, inputs[0]->shape);
  return input;
}

TensorType rule(const Softmax& softmax, LayoutList inputs) {
  check_real(inputs);
  check_axis(softmax.axis, inputs[0]->shape);
  return *inputs[0];
}

TensorTypes rule(const Norm& norm, LayoutList inputs) {
  check_real(inputs);
  const TensorType& x = *inputs[0];
  for (const Layout* factor : inputs.subspan(1)) {
    require(factor->shape.rank() == x.shape.rank(), "shape {} cannot scale shape {}", factor->shape, x.shape);
    check_broadcasts(factor->shape, x.shape);
  }
  const TensorType statistic{reduced(x.shape, norm.axes), x.dtype};
  return {x, statistic, statistic};
}

TensorTypes rule(const Moments& moments, LayoutList inputs) {
  check_real(inputs);
  const TensorType statistic{reduced(inputs[0]->shape, moments.axes), inputs[0]->dtype};
  return {statistic, statistic};
}

TensorTypes rule(const CrossSums& sums, LayoutList inputs) {
  check_real(inputs);
  const TensorType total{reduced(inputs[0]->shape, sums.axes), inputs[0]->dtype};
  require(inputs[1]->shape == total.shape, "shape {} is not the centre of shape {}", inputs[1]->shape,
          inputs[0]->shape);
  for (const Layout* other : inputs.subspan(2)) check_broadcasts(other->shape, inputs[0]->shape);
  return {total, total};
}

TensorTypes rule(const HostCall& call, LayoutList /*inputs*/) {
  return {call.outputs.begin(), call.outputs.end()};
}

}  // namespace

TensorTypes output_types(const Primitive& primitive, LayoutList inputs) {
  TensorTypes types;
  primitive.visit([&](const auto& kind) {
    if constexpr (std::is_same_v<decltype(rule(kind, inputs)), TensorTypes>) {
      types = rule(kind, inputs);
    } else {
      types.push_back(rule(kind, inputs));
    }
  });
  for (const TensorType& type : types) {
    require(type.shape.rank() <= limits::rank, "a result of {} dimensions is past the limit of {}",
            type.shape.rank(), limits::rank);
    require(type.shape.has_rank() && type.shape.elements() >= 0, "the result's shape {} is not valid",
            type.shape);
    require(type.dtype != DType::unknown, "the result's element type is not known");
  }
  return types;
}

}  // namespace ebb
