#include "ops/optimizer/rules.h"

#include <cmath>
#include <limits>

namespace ebb::update {
namespace {

// MXNet quirk: decay rates are float32, which shows in the fifth digit of 1 - 0.999.
double single(double rate) { return static_cast<float>(rate); }

Expr blend(const Value& average, double rate, const Expr& sample) {
  return single(rate) * average + (1 - single(rate)) * sample;
}

// What divides an average that began at zero, after t samples.
double debias(double rate, int64_t t) { return 1 - single(std::pow(single(rate), static_cast<double>(t))); }

// A negative bound is none.
Expr clipped(const Expr& x, double bound) { return bound >= 0 ? clamp(x, -bound, bound) : x; }

Expr gradient(const Step& s) { return clipped(s.rescale * s.gradient, s.p.clip_gradient); }

// The optimizers differ in whether weight decay is clipped with the gradient.
Expr clipped_then_decayed(const Step& s) { return gradient(s) + s.wd * s.weight; }
Expr decayed_then_clipped(const Step& s) {
  return clipped(s.rescale * s.gradient + s.wd * s.weight, s.p.clip_gradient);
}

Value norm(const Value& x) {
  return cast(sqrt(sum(square(cast(x, working_type(x.dtype()))), all_axes(x.rank()))), x.dtype());
}

}  // namespace

Value sgd(Step& s) { return s.weight - s.lr * clipped_then_decayed(s); }

Value sgd_momentum(Step& s) {
  Value& velocity = s.states[0];
  velocity = s.p.momentum * velocity - s.lr * clipped_then_decayed(s);
  return s.weight + velocity;
}

Value nesterov(Step& s) {
  Value& velocity = s.states[0];
  const Expr move = s.lr * clipped_then_decayed(s);
  velocity = s.p.momentum * velocity - move;
  return s.weight + (s.p.momentum * velocity - move);
}

Value sign_sgd(Step& s) { return (1 - s.lr * s.wd) * s.weight - s.lr * sign(s.gradient); }

Value signum(Step& s) {
  Value& velocity = s.states[0];
  velocity = blend(velocity, s.p.momentum, -clipped_then_decayed(s));
  return (1 - s.lr * s.p.weight_decay_after) * s.weight + s.lr * sign(velocity);
}

Value adam(Step& s) {
  Value& mean = s.states[0];
  Value& variance = s.states[1];
  const Expr g = decayed_then_clipped(s);
  mean = blend(mean, s.p.beta1, g);
  variance = blend(variance, s.p.beta2, square(g));
  return s.weight - s.lr * mean / (sqrt(variance) + s.p.epsilon);
}

Value adamw(Step& s) {
  Value& mean = s.states[0];
  Value& variance = s.states[1];
  const Value proceeds = (abs(s.rescale) < std::numeric_limits<double>::infinity()) * not_equal(s.rescale, 0);
  const Expr g = gradient(s);
  mean = where(proceeds, blend(mean, s.p.beta1, g), mean);
  variance = where(proceeds, blend(variance, s.p.beta2, square(g)), variance);
  const Expr move = s.eta * (s.lr * mean / (sqrt(variance) + s.p.epsilon) + s.wd * s.weight);
  return where(proceeds, s.weight - move, s.weight);
}

Value ftml(Step& s) {
  Value& d = s.states[0];
  Value& v = s.states[1];
  Value& z = s.states[2];
  const Expr g = decayed_then_clipped(s);
  v = blend(v, s.p.beta2, square(g));
  const Value next = debias(s.p.beta1, s.t) / s.lr * (sqrt(v / debias(s.p.beta2, s.t)) + s.p.epsilon);
  z = blend(z, s.p.beta1, g) - (next - single(s.p.beta1) * d) * s.weight;
  d = next;
  return -z / d;
}

Value ftrl(Step& s) {
  Value& z = s.states[0];
  Value& n = s.states[1];
  const Expr g = gradient(s);
  z = z + (g - (sqrt(n + square(g)) - sqrt(n)) * s.weight / s.lr);
  n = n + square(g);
  return (sign(z) * s.p.lambda1 - z) / ((s.p.beta1 + sqrt(n)) / s.lr + s.wd) * (abs(z) > s.p.lambda1);
}

Value adagrad(Step& s) {
  require(s.p.wd == 0, "wd is {}, but AdaGrad has no weight decay", s.p.wd);
  Value& history = s.states[0];
  const Expr g = gradient(s);
  history = history + square(g);
  return s.weight - s.lr * (g / sqrt(history + s.p.epsilon));
}

Value group_adagrad(Step& s) {
  Value& history = s.states[0];
  const Value g = gradient(s);
  history = history + reshape(mean(square(g), other_axes({0}, g.rank())), history.shape());
  return s.weight - s.lr * g / sqrt(along_axis(history, 0, g.rank()) + s.p.epsilon);
}

Value rmsprop(Step& s) {
  Value& n = s.states[0];
  const Expr g = decayed_then_clipped(s);
  n = blend(n, s.p.beta1, square(g));
  return clipped(s.weight - s.lr * (g / sqrt(n + s.p.epsilon)), s.p.clip_weights);
}

Value centered_rmsprop(Step& s) {
  Value& n = s.states[0];
  Value& mean = s.states[1];
  Value& delta = s.states[2];
  const Expr g = decayed_then_clipped(s);
  n = blend(n, s.p.beta1, square(g));
  mean = blend(mean, s.p.beta1, g);
  delta = s.p.beta2 * delta - s.lr * g / sqrt(n - square(mean) + s.p.epsilon);
  return clipped(s.weight + delta, s.p.clip_weights);
}

Value lamb_direction(Step& s) {
  Value& mean = s.states[0];
  Value& variance = s.states[1];
  const Expr g = gradient(s);
  mean = blend(mean, s.p.beta1, g);
  variance = blend(variance, s.p.beta2, square(g));
  const auto corrected = [&s](const Value& average, double rate) {
    return s.p.bias_correction ? average / debias(rate, s.t) : Expr(average);
  };
  return corrected(mean, s.p.beta1) / (sqrt(corrected(variance, s.p.beta2)) + s.p.epsilon) + s.wd * s.weight;
}

Value lamb_move(const Step& s, const Value& direction, const Value& weight_norm,
                const Value& direction_norm) {
  Expr length = weight_norm;
  if (s.p.lower_bound >= 0) length = maximum(length, s.p.lower_bound);
  if (s.p.upper_bound >= 0) length = minimum(length, s.p.upper_bound);
  const Value rate =
      s.lr * where(not_equal(length, 0) * not_equal(direction_norm, 0), length / direction_norm, 1);
  return s.weight - rate * direction;
}

Value lamb(Step& s) {
  const Value direction = lamb_direction(s);
  return lamb_move(s, direction, norm(s.weight), norm(direction));
}

}  // namespace ebb::update
