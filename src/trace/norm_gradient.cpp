// The gradient of a normalisation, in two passes over the data: one for its sums, and one pointwise.
#include "trace/arrays.h"
#include "trace/gradient.h"
#include "trace/pullbacks.h"
#include "trace/tracer.h"

namespace ebb {
namespace {

// The sums of g and of g * (x - mean), where g is the gradient times `scale`, if there is one.
Values cross_sums(const Value& x, const Value& mean, const Value& gradient, const Value& scale,
                  const Dims& axes) {
  Expression weight;
  const uint8_t first = weight.append_input(2);
  Values inputs = {x, mean, gradient};
  if (scale) {
    weight.append({Function::multiply, {first, weight.append_input(3)}});
    inputs.push_back(scale);
  }
  return Tracer::current().apply(primitive::CrossSums{axes, std::move(weight)}, inputs);
}

Values norm_gradient(const primitive::Norm& norm, const Shape& shift_shape, const Backward& backward) {
  const Value& x = backward.saved[0];
  const Value& scale = backward.saved[1];
  const Value& mean = backward.saved[2];
  const Value gradient = backward.gradient() ? backward.gradient() : full_like(x, 0);
  const Value inverse = 1 / sqrt(backward.saved[3] + norm.epsilon);
  // A scale that is constant over each sum can be taken out of it, and the sums then serve all three inputs.
  const bool outside =
      is_constant_along(scale.shape(), norm.axes) && is_constant_along(shift_shape, norm.axes);
  const Values sums = cross_sums(x, mean, gradient, outside ? Value() : scale, norm.axes);

  Values gradients(3);
  if (backward.wants(1)) {
    gradients[1] = sum_to(outside ? sums[1] * inverse : gradient * ((x - mean) * inverse), scale.shape());
  }
  if (backward.wants(2)) gradients[2] = sum_to(outside ? sums[0] : gradient, shift_shape);
  if (!backward.wants(0)) return gradients;

  double count = 1;
  for (const int64_t axis : norm.axes) count *= static_cast<double>(x.dim(axis));
  const Value factor = outside ? Value(scale * inverse) : inverse;
  Expr offset = factor * sums[0] * (-1 / count);
  Expr slope = factor * square(inverse) * sums[1] * (-1 / count);
  if (backward.gradients[1]) offset = offset + backward.gradients[1] * (1 / count);
  if (backward.gradients[2]) slope = slope + backward.gradients[2] * (2 / count);
  const Value small_offset = offset;
  const Value small_slope = slope;
  const Expr scaled = outside ? Expr(gradient) : gradient * scale;
  gradients[0] = scaled * factor + ((x - mean) * small_slope + small_offset);
  return gradients;
}

}  // namespace

bool is_constant_along(const Shape& shape, const Dims& axes) {
  return std::ranges::all_of(axes, [&](int64_t axis) { return axis < shape.rank() && shape[axis] == 1; });
}

Values with_norm_gradient(const primitive::Norm& norm, std::span<const Value> inputs,
                          std::span<const Value> outputs) {
  const Value saved[] = {inputs[0], inputs[1], outputs[1], outputs[2]};
  return with_gradient(inputs, outputs, saved,
                       [norm, shift_shape = inputs[2].shape()](const Backward& backward) {
                         return norm_gradient(norm, shift_shape, backward);
                       });
}

}  // namespace ebb
