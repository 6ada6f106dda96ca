// Activation and LeakyReLU.
#include <numbers>

#include "ops/define.h"
#include "ops/nn/rules.h"

namespace ebb {
namespace {

// The last two come from MXNet 2.0.
enum class ActivationType : int { relu, sigmoid, softrelu, softsign, tanh, log_sigmoid, mish };

struct ActivationParams {
  ActivationType act_type;
};

Expr activate(const ActivationParams& p, const Value& x) {
  switch (p.act_type) {
    case ActivationType::relu:
      return relu(x);
    case ActivationType::sigmoid:
      return sigmoid(x);
    case ActivationType::softrelu:
      return softplus(x);
    case ActivationType::softsign:
      return x / (1 + abs(x));
    case ActivationType::tanh:
      return tanh(x);
    case ActivationType::log_sigmoid:
      return -softplus(-x);
    case ActivationType::mish:
      break;
  }
  return x * tanh(softplus(x));
}

const Registered activation =
    define<ActivationParams>("Activation")
        .alias("_npx_activation")
        .summary("Applies a nonlinear function to each element.")
        .inputs("data")
        .choice("act_type", &ActivationParams::act_type,
                {"relu", "sigmoid", "softrelu", "softsign", "tanh", "log_sigmoid", "mish"})
        .later_choices(2)
        .infer(same_shape)
        .lower(activate);

// The last two come from MXNet 2.0.
enum class LeakType : int { elu, gelu, leaky, prelu, rrelu, selu, gelu_erf, gelu_tanh };

struct LeakyParams {
  LeakType act_type;
  double slope;
  double lower_bound;
  double upper_bound;
};

// Slopes follow the data's leading axes, but a vector runs along the channels if it can.
Shape aligned_slopes(const Shape& gamma, const Shape& data) {
  if (gamma.rank() >= data.rank()) return gamma;
  Shape shape = Dims(data.size(), 1);
  const bool per_channel = gamma.rank() == 1 && !conflict(gamma[0], data[1]);
  std::ranges::copy(gamma, shape.begin() + (per_channel ? 1 : 0));
  return shape;
}

void infer_leaky(const LeakyParams& p, Inference& node) {
  if (p.act_type != LeakType::prelu) return same_shape(node);
  shape_of_first(node);
  const Shape& data = node.input(0).shape;
  const Shape& gamma = node.input(1).shape;
  if (data.rank() == 0) return;
  if (!gamma.has_rank() || (gamma.rank() == 1 && !gamma.is_known())) {
    node.set_input(1, Shape{data.rank() > 1 ? data[1] : 1});
  }
  const Shape slopes = aligned_slopes(gamma, data);
  bool fits = slopes.rank() == data.rank();
  for (int axis = 0; fits && axis < data.rank(); ++axis) {
    fits = slopes[axis] == 1 || !conflict(slopes[axis], data[axis]);
  }
  if (!fits)
    fail("{} has shape {}, which does not suit an input of shape {}", node.describe_input(1), gamma, data);
}

// In training each element has a random slope between the bounds, and otherwise their mean.
Values randomized_leaky(const LeakyParams& p, const Value& x, bool training) {
  if (!training) {
    const double slope = (p.lower_bound + p.upper_bound) / 2;
    return {leaky_relu(x, slope), full_like(x, slope)};
  }
  const Value slopes = cast(
      random_uniform(x.shape(), DType::float32) * (p.upper_bound - p.lower_bound) + p.lower_bound, x.dtype());
  return {leaky_relu(x, slopes), slopes};
}

// MXNet quirk: below zero the slope is scale * (alpha + y), where the derivative is scale * alpha + y.
Value selu(const Value& x) {
  constexpr double scale = 1.0507009873554805;
  constexpr double alpha = 1.6732632423543772;
  const Value y = scale * where(x > 0, x, alpha * expm1(x));
  return with_gradient({x}, y, {y}, [](const Backward& back) {
    const Value& output = back.saved[0];
    return Values{back.gradient() * scale * where(output > 0, 1, alpha + output)};
  });
}

Values lower_leaky(const LeakyParams& p, const Call& in) {
  constexpr double gelu_cubic = 0.044715;
  const Value& x = in[0];
  switch (p.act_type) {
    case LeakType::leaky:
      return {leaky_relu(x, p.slope)};
    case LeakType::prelu:
      return {leaky_relu(x, reshape(in[1], aligned_slopes(in[1].shape(), x.shape())))};
    case LeakType::rrelu:
      return randomized_leaky(p, x, in.training);
    case LeakType::elu:
      // An overflow in the branch that is not taken would make the gradient NaN.
      return {where(x > 0, x, p.slope * expm1(minimum(x, 0)))};
    case LeakType::selu:
      return {selu(x)};
    case LeakType::gelu_tanh:
      return {0.5 * x *
              (1 + tanh(std::numbers::sqrt2 * std::numbers::inv_sqrtpi * (x + gelu_cubic * x * x * x)))};
    case LeakType::gelu:
    case LeakType::gelu_erf:
      break;
  }
  return {0.5 * x * (1 + erf(x * (1 / std::numbers::sqrt2)))};
}

const Registered leaky =
    define<LeakyParams>("LeakyReLU")
        .alias("_npx_leaky_relu")
        .summary("Applies a rectifier that lets part of each negative element through.")
        .inputs("data", "gamma")
        .list_inputs([](const LeakyParams& p) {
          return p.act_type == LeakType::prelu ? Names{"data", "gamma"} : Names{"data"};
        })
        .list_outputs([](const LeakyParams& p) {
          return p.act_type == LeakType::rrelu ? Names{"output", "mask"} : Names{"output"};
        })
        .choice("act_type", &LeakyParams::act_type,
                {"elu", "gelu", "leaky", "prelu", "rrelu", "selu", "gelu_erf", "gelu_tanh"}, "leaky")
        .param("slope", &LeakyParams::slope, "0.25")
        .param("lower_bound", &LeakyParams::lower_bound, "0.125")
        .param("upper_bound", &LeakyParams::upper_bound, "0.333999991")
        .infer(infer_leaky)
        .lower(lower_leaky);

}  // namespace
}  // namespace ebb
