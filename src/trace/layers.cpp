#include "trace/layers.h"

#include "base/error.h"
#include "trace/arrays.h"
#include "trace/gradient.h"
#include "trace/pullbacks.h"
#include "trace/tracer.h"

namespace ebb {
namespace {

// The value in a type that the contraction and window kernels take.
Value widened(const Value& x) {
  const bool single = is_float(x.dtype()) && x.dtype() != DType::float64;
  return cast(x, single ? DType::float32 : DType::float64);
}

// Applies a primitive to widened inputs, and gives the result the first one's type.
Value apply_widened(Primitive primitive, std::initializer_list<Value> inputs) {
  Values wide;
  for (const Value& input : inputs) {
    if (input) wide.push_back(widened(input));
  }
  return cast(ebb::apply(std::move(primitive), wide), inputs.begin()->dtype());
}

Dims prefixed(int64_t first, Dims rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

// A window over one spatial axis runs as one over two, of which the first has extent 1.
Window as_planar(const Window& window) {
  return {prefixed(1, window.stride), prefixed(0, window.pad), prefixed(1, window.dilation)};
}

Value with_rank(const Value& x, int rank) {
  Shape shape = x.shape();
  while (shape.rank() < rank) shape.insert(shape.begin(), 1);
  return reshape(x, shape);
}

}  // namespace

Value matmul(const Value& a, const Value& b, const Value& bias) {
  require(a.rank() >= 2 && b.rank() >= 2, "shapes {} and {} are not both matrices", a.shape(), b.shape());
  const int rank = std::max(a.rank(), b.rank());
  return apply_widened(primitive::MatMul{{.bias = static_cast<bool>(bias)}},
                       {with_rank(a, rank), with_rank(b, rank), bias});
}

Value conv(const Value& x, const Value& weight, const Window& window, int64_t groups, const Value& bias) {
  if (x.rank() == 3) {
    return squeeze(conv(expand_dims(x, 2), expand_dims(weight, 2), as_planar(window), groups, bias), 2);
  }
  return apply_widened(primitive::Conv{window, groups, {.bias = static_cast<bool>(bias)}}, {x, weight, bias});
}

Value conv_input_gradient(const Value& gradient, const Value& weight, const Window& window, int64_t groups,
                          const Shape& input_shape) {
  if (input_shape.rank() == 3) {
    const Shape planar = {input_shape[0], input_shape[1], 1, input_shape[2]};
    return squeeze(conv_input_gradient(expand_dims(gradient, 2), expand_dims(weight, 2), as_planar(window),
                                       groups, planar),
                   2);
  }
  return apply_widened(primitive::ConvInputGradient{window, groups, input_shape}, {gradient, weight});
}

Value conv_weight_gradient(const Value& x, const Value& gradient, const Window& window, int64_t groups,
                           const Shape& weight_shape) {
  return apply_widened(primitive::ConvWeightGradient{window, groups, weight_shape}, {x, gradient});
}

Value pool(const Value& x, Pooling pooling, const Dims& kernel, const Dims& stride, const Dims& pad,
           const Dims& output) {
  if (x.rank() == 3) {
    return squeeze(pool(expand_dims(x, 2), pooling, prefixed(1, kernel), prefixed(1, stride),
                        prefixed(0, pad), prefixed(1, output)),
                   2);
  }
  return apply_widened(primitive::Pool{pooling, kernel, {stride, pad, Dims(kernel.size(), 1)}, output}, {x});
}

Value softmax(const Value& x, int64_t axis) {
  return apply_widened(primitive::Softmax{normalize_axis(axis, x.rank()), false}, {x});
}

Value log_softmax(const Value& x, int64_t axis) {
  return apply_widened(primitive::Softmax{normalize_axis(axis, x.rank()), true}, {x});
}

Normalized normalize(const Value& x, const Dims& axes, const Value& scale, const Value& shift,
                     double epsilon) {
  const Value wide = widened(x);
  const Values inputs = {wide, cast(scale, wide.dtype()), cast(shift, wide.dtype())};
  const primitive::Norm norm{ascending_axes(axes, x.rank()), epsilon};
  Values outputs;
  if (is_constant_along(scale.shape(), norm.axes) && is_constant_along(shift.shape(), norm.axes)) {
    const Value plain = stop_gradient(wide);
    const Values moments = Tracer::current().apply(primitive::Moments{norm.axes}, {&plain, 1});
    const Value factor = stop_gradient(inputs[1]) / sqrt(moments[1] + epsilon);
    outputs = {(plain - moments[0]) * factor + stop_gradient(inputs[2]), moments[0], moments[1]};
    if (needs_gradient(inputs)) outputs = with_norm_gradient(norm, inputs, outputs);
  } else {
    outputs = Tracer::current().apply(norm, inputs);
  }
  return {cast(outputs[0], x.dtype()), outputs[1], outputs[2]};
}

}  // namespace ebb
