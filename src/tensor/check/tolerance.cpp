#include "tensor/check/tolerance.h"

#include <cfloat>
#include <cmath>

namespace ebb::check {
namespace {

using namespace primitive;

// The largest relative error of one float32 operation.
constexpr double roundoff = 0x1p-24;
// A reduction adds at most this many terms in float32 before it moves their sum to a double.
constexpr double longest_float_run = 64;
// Winograd's transforms magnify each term, and with it each error.
constexpr double winograd_growth = 1024;

double elements(const View& view) { return static_cast<double>(view.shape().elements()); }

// The length of the sums that reduce the first input to an output.
double group_size(const KernelCall& call) { return elements(call.inputs[0]) / elements(call.outputs[1]); }

// What the reference makes of another primitive of the same kind, or of other inputs.
Numbers rerun(const KernelCall& call, const Primitive& primitive, std::span<const View> inputs) {
  SmallVector<Tensor, 3> results;
  SmallVector<View, 3> views;
  for (const View& output : call.outputs) results.push_back(blank_like(*output.layout, DType::float32));
  for (const Tensor& result : results) views.push_back(result.view());
  call.kernel.reference({primitive, call.kernel, inputs, views});
  return Numbers(views[0]);
}

// For a kernel that adds up elements of its first input: the same sums of their magnitudes.
Numbers of_magnitudes(const KernelCall& call) {
  const Tensor magnitudes = copy_of(call.inputs[0]);
  drop_signs(magnitudes);
  SmallVector<View, 3> inputs(call.inputs.begin(), call.inputs.end());
  inputs[0] = magnitudes.view();
  return rerun(call, call.primitive, inputs);
}

// ---- Expressions.

bool is_approximated(Function function) {
  using enum Function;
  return (function >= cbrt && function < add) || function == power || function == atan2 || function == hypot;
}

// Unlike Expression::append, this never merges equal instructions, so that values keep their numbers.
uint8_t push(Expression& expression, Function function, std::array<uint8_t, 3> operands) {
  expression.code.push_back({function, operands});
  return static_cast<uint8_t>(expression.code.size() - 1);
}

uint8_t push_constant(Expression& expression, double value) {
  expression.code.push_back({Function::constant, {}, value});
  return static_cast<uint8_t>(expression.code.size() - 1);
}

uint8_t last_of(const Expression& expression) { return static_cast<uint8_t>(expression.code.size() - 1); }

// Appends a value that is `value` moved by `step` of itself, and by at least a few subnormal numbers. Of an
// equality, it appends whether the operands are that close.
uint8_t push_nudged(Expression& expression, uint8_t value, double step) {
  using enum Function;
  const Instruction original = expression.code[value];
  const bool compares = original.function == equal || original.function == not_equal;
  const uint8_t size = push(expression, abs, {compares ? original.operands[0] : value});
  const uint8_t padded = push(expression, add, {size, push_constant(expression, FLT_MIN)});
  const uint8_t move = push(expression, multiply, {padded, push_constant(expression, step)});
  if (!compares) return push(expression, add, {value, move});
  const uint8_t gap = push(expression, abs, {push(expression, subtract, original.operands)});
  return original.function == equal ? push(expression, less_equal, {gap, move})
                                    : push(expression, less, {move, gap});
}

// How much the result moves when one instruction's value does.
Expression sensitivity(const Expression& original, uint8_t value, double step) {
  Expression both = original;
  std::array<uint8_t, Expression::most_instructions> moved{};
  for (size_t i = 0; i < original.code.size(); ++i) {
    Instruction instruction = original.code[i];
    for (int k = 0; k < operand_count(instruction.function); ++k) {
      instruction.operands[k] = moved[instruction.operands[k]];
    }
    if (i > value) both.code.push_back(instruction);
    moved[i] = i < value    ? static_cast<uint8_t>(i)
               : i == value ? push_nudged(both, value, step)
                            : last_of(both);
  }
  push(both, Function::abs, {push(both, Function::subtract, {last_of(both), last_of(original)})});
  return both;
}

// Arithmetic must give the very same bits. The other functions are within 4 units in the last place, and
// whatever follows one may round the other way, so each of those is nudged both ways and the effects are
// added.
Numbers spread(const Expression& expression, FunctionRef<Numbers(Expression)> evaluate) {
  Numbers total;
  std::array<bool, Expression::most_instructions> inexact{};
  for (size_t i = 0; i < expression.code.size(); ++i) {
    const Instruction& instruction = expression.code[i];
    inexact[i] = is_approximated(instruction.function);
    for (int k = 0; k < operand_count(instruction.function); ++k)
      inexact[i] = inexact[i] || inexact[instruction.operands[k]];
    if (!inexact[i]) continue;
    for (const double step : {-16 * roundoff, 16 * roundoff}) {
      total = evaluate(sensitivity(expression, static_cast<uint8_t>(i), step)) + total;
    }
  }
  return total;
}

// ---- Contractions.

// `reach` bounds the sum of the terms' magnitudes. Errors of mixed signs grow with the root of the length.
// Those of like terms may all fall one way and grow with the length itself, but then the sum is large too.
Numbers of_sums(const KernelCall& call, Numbers reach, double length, const Epilogue& epilogue,
                int channel_axis) {
  const View& output = call.outputs[0];
  const Shape channels =
      Shape(Dims(output.shape().size(), 1)).with(channel_axis, output.shape()[channel_axis]);
  const auto of_channels = [&](int input) { return reshaped(magnitude(call.inputs[input]), channels); };
  const bool transforms = std::string_view(call.kernel.name).find("winograd") != std::string_view::npos;
  const double growth = 16 + 4 * std::sqrt(length) + (transforms ? winograd_growth : 0);
  Numbers mixed = map(std::move(reach), [&](double size) {
    const bool may_overflow = size * (transforms ? winograd_growth : 1) > FLT_MAX;
    return may_overflow ? INFINITY : growth * (roundoff * size + FLT_MIN);
  });
  if (epilogue.scale) mixed = std::move(mixed) * of_channels(epilogue.scale_input());
  Numbers size = magnitude(output);
  if (epilogue.bias) size = std::move(size) + of_channels(epilogue.bias_input());
  if (epilogue.residual) size = std::move(size) + magnitude(call.inputs[epilogue.residual_input()]);
  Numbers total = std::move(size) * ((8 + length / 2) * roundoff) + mixed;
  if (!epilogue.slope) return total;
  return std::move(total) * (of_channels(epilogue.slope_input()) + 1);
}

// `filters` is the norm of the weights that each output channel reads. The input is judged by its image's
// strongest pixel, because a transformed tile mixes its neighbours' errors.
Numbers of_convolution(const KernelCall& call, const Numbers& filters, int64_t groups,
                       const Epilogue& epilogue) {
  const Shape& weight = call.inputs[1].shape();
  const auto taps = static_cast<double>(weight.product(2, weight.rank()));
  const Numbers pixels = euclidean_norm(call.inputs[0], [](int axis) { return axis == 1; });
  const int64_t depth = call.inputs[0].shape()[1] / groups;
  return of_sums(call, largest(pixels, [](int axis) { return axis >= 2; }) * std::sqrt(taps) * filters,
                 taps * static_cast<double>(depth), epilogue, 1);
}

// Puts one value for each channel of a group, which is the largest among the groups, along axis 1.
Numbers over_groups(Numbers channels, int64_t groups) {
  const Shape shape = channels.layout.shape;
  const int64_t width = shape[1] / groups;
  return reshaped(largest(reshaped(std::move(channels), {groups, width}), [](int axis) { return axis == 0; }),
                  shape.with(1, width));
}

Numbers channel_norms(const View& view) {
  return euclidean_norm(view, [](int axis) { return axis != 1; });
}

// ---- One rule for each primitive. Those without one must give the same values.

template <class Kind>
Numbers rule(const Kind&, const KernelCall&, size_t) {
  return 0;
}

Numbers rule(const Map& kind, const KernelCall& call, size_t) {
  return spread(kind.expression,
                [&](Expression other) { return rerun(call, Map{std::move(other)}, call.inputs); });
}

Numbers rule(const Reduce& reduce, const KernelCall& call, size_t) {
  if (reduce.reduction == Reduction::product) return magnitude(call.outputs[0]) * (4 * roundoff) + FLT_MIN;
  if (reduce.reduction != Reduction::sum) return 0;
  const double length = elements(call.inputs[0]) / elements(call.outputs[0]);
  return of_magnitudes(call) * ((2 + std::min(length, longest_float_run)) * roundoff);
}

Numbers rule(const MatMul& matmul, const KernelCall& call, size_t) {
  const int last = call.outputs[0].shape().rank() - 1;
  return of_sums(call,
                 euclidean_norm(call.inputs[0], [&](int axis) { return axis == last; }) *
                     euclidean_norm(call.inputs[1], [&](int axis) { return axis == last - 1; }),
                 static_cast<double>(call.inputs[0].shape()[last]), matmul.epilogue, last);
}

Numbers rule(const Conv& conv, const KernelCall& call, size_t) {
  Numbers filters = euclidean_norm(call.inputs[1], [](int axis) { return axis != 0; });
  std::swap(filters.layout.shape[0], filters.layout.shape[1]);
  return of_convolution(call, reshaped(filters, filters.layout.shape), conv.groups, conv.epilogue);
}

Numbers rule(const ConvInputGradient& conv, const KernelCall& call, size_t) {
  // The weight as (group, filter in the group, channel in the group, kernel...).
  Layout grouped = *call.inputs[1].layout;
  grouped.shape[0] /= conv.groups;
  grouped.strides.insert(grouped.strides.begin(), grouped.strides[0] * grouped.shape[0]);
  grouped.shape.insert(grouped.shape.begin(), conv.groups);
  const Numbers filters =
      euclidean_norm({call.inputs[1].data, &grouped}, [](int axis) { return axis == 1 || axis > 2; });
  const Shape channels = Shape(Dims(conv.shape.size(), 1)).with(1, conv.shape[1]);
  return of_convolution(call, reshaped(filters, channels), conv.groups, {});
}

Numbers rule(const ConvWeightGradient& conv, const KernelCall& call, size_t) {
  const Shape& gradient = call.inputs[1].shape();
  const Shape filters = Shape(Dims(gradient.size(), 1)).with(0, gradient[1]);
  return of_sums(call,
                 reshaped(channel_norms(call.inputs[1]), filters) *
                     over_groups(channel_norms(call.inputs[0]), conv.groups),
                 static_cast<double>(gradient.with(1, 1).elements()), {}, 0);
}

Numbers of_windows(const Pool& pool, const KernelCall& call) {
  double length = 1;
  for (const int64_t extent : pool.kernel) length *= static_cast<double>(extent);
  return (of_magnitudes(call) + FLT_MIN) * (2 * (length + 2) * roundoff);
}

Numbers rule(const Pool& pool, const KernelCall& call, size_t) {
  return pool.pooling == Pooling::maximum ? Numbers(0) : of_windows(pool, call);
}

Numbers rule(const PoolGradient& gradient, const KernelCall& call, size_t) {
  return of_windows(gradient.pool, call);
}

Numbers rule(const Softmax& softmax, const KernelCall& call, size_t) {
  // An exponent's rounding error is a relative error in the result.
  return map(magnitude(call.outputs[0]), [&](double y) {
    if (softmax.logarithm) return (64 + 4 * y) * roundoff;
    return (64 - 4 * std::log(y + FLT_MIN)) * roundoff * y + FLT_MIN;
  });
}

// Both are summed in double, about an origin that may be the group's furthest element.
Numbers of_moment(const KernelCall& call, const View& mean, const View& variance, bool second) {
  const double length = group_size(call);
  const double summing = 4 * length * 0x1p-53;
  const Numbers deviation = map(magnitude(variance), [](double square) { return std::sqrt(square); });
  const Numbers drift = (magnitude(mean) + deviation * std::sqrt(length)) * summing;
  if (!second) return magnitude(mean) * (4 * roundoff) + drift + FLT_MIN;
  return magnitude(variance) * (4 * roundoff + length * summing) + drift * drift + FLT_MIN;
}

Numbers rule(const Moments&, const KernelCall& call, size_t output) {
  return of_moment(call, call.outputs[0], call.outputs[1], output == 1);
}

Numbers rule(const Norm& norm, const KernelCall& call, size_t output) {
  const View& mean = call.outputs[1];
  const View& variance = call.outputs[2];
  if (output > 0) return of_moment(call, mean, variance, output == 2);
  const Numbers factor =
      map(Numbers(variance), [&](double square) { return 1 / std::sqrt(square + norm.epsilon); });
  const Numbers relative = of_moment(call, mean, variance, true) * factor * factor + 8 * roundoff;
  return (magnitude(call.inputs[0]) + magnitude(mean)) * factor * relative * magnitude(call.inputs[1]) +
         magnitude(call.inputs[2]) * (4 * roundoff) + FLT_MIN;
}

Numbers rule(const CrossSums& sums, const KernelCall& call, size_t output) {
  using enum Function;
  // The sum of the magnitudes of this output's terms, with `g` for the expression.
  const auto reach = [&](Expression g) {
    uint8_t term = last_of(g);
    if (output == 1) {
      const uint8_t centred = push(g, subtract, {push(g, input, {0}), push(g, input, {1})});
      term = push(g, multiply, {term, centred});
    }
    push(g, abs, {term});
    return rerun(call, CrossSums{sums.axes, std::move(g)}, call.inputs);
  };
  const double length = group_size(call);
  return reach(sums.expression) * ((4 + std::min(length, longest_float_run)) * roundoff) +
         spread(sums.expression, reach) + length * FLT_MIN;
}

}  // namespace

Numbers tolerance(const KernelCall& reference, size_t output) {
  Numbers allowed =
      reference.primitive.visit([&](const auto& kind) { return rule(kind, reference, output); });
  const View& expected = reference.outputs[output];
  const bool is_exact = allowed.layout.shape.rank() == 0 && allowed.values[0] == 0;
  if (is_exact || size_of(expected.dtype()) != 2) return allowed;
  // Results that differ at all may be rounded to neighbouring 16-bit floats.
  const bool is_half = expected.dtype() == DType::float16;
  return magnitude(expected) * (is_half ? 0x1p-10 : 0x1p-7) + (is_half ? 0x1p-24 : FLT_MIN) + allowed;
}

}  // namespace ebb::check
