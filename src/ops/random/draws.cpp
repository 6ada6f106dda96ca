#include "ops/random/draws.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <unordered_set>

namespace ebb {
namespace {

// SplitMix64. It feeds the algorithms that need an unknown number of bits for each draw.
class Engine {
 public:
  using result_type = uint64_t;

  explicit Engine(uint64_t seed) : state_(seed) {}

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return UINT64_MAX; }
  uint64_t operator()() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  // In [0, 1).
  double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

 private:
  uint64_t state_;
};

using Views = std::span<const View>;
using Algorithm = std::function<void(Engine& engine, const View& parameters, Views outputs)>;

// The algorithm sees the parameters, if there are any, as float64.
Values draw_on_host(const char* name, const Value& parameters, std::vector<TensorType> types,
                    Algorithm algorithm) {
  Values operands = {random_bits({1})};
  if (parameters) operands.push_back(cast(stop_gradient(parameters), DType::float64));
  return host_call(name, operands, std::move(types),
                   [algorithm = std::move(algorithm)](Views inputs, Views outputs) {
                     Engine engine(*inputs[0].as<uint64_t>());
                     algorithm(engine, inputs.back(), outputs);
                   });
}

Value draw_each(const char* name, const Value& parameter, double (*draw)(Engine& engine, double parameter)) {
  const Values draws = draw_on_host(name, parameter, {{parameter.shape(), DType::float64}},
                                    [draw](Engine& engine, const View& input, Views outputs) {
                                      const int64_t count = input.shape().elements();
                                      for (int64_t i = 0; i < count; ++i) {
                                        outputs[0].as<double>()[i] = draw(engine, input.as<double>()[i]);
                                      }
                                    });
  return cast(draws[0], parameter.dtype());
}

// For |x| <= pi / 2, to float32 accuracy. Every step of it is a vector instruction, unlike sin().
Expr short_sine(const Expr& x) {
  const Expr x2 = square(x);
  Expr series = -1.0 / 39916800;
  for (const double term : {1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1.0}) series = series * x2 + term;
  return series * x;
}

}  // namespace

Expr standard_exponential(const Shape& shape, DType dtype) {
  return 0 - log(1 - random_uniform(shape, dtype));
}

// Box and Muller's transform.
Expr standard_normal(const Shape& shape, DType dtype) {
  const Expr radius = sqrt(2 * standard_exponential(shape, dtype));
  const Expr angle = (random_uniform(shape, dtype) - 0.5) * std::numbers::pi;
  return radius * (dtype == DType::float32 ? short_sine(angle) : sin(angle));
}

Value standard_gamma(const Value& alpha) {
  return draw_each("gamma", alpha, [](Engine& engine, double shape) -> double {
    if (shape == 0) return 0;
    return shape > 0 && std::isfinite(shape) ? std::gamma_distribution<double>(shape)(engine) : NAN;
  });
}

Value poisson(const Value& rate) {
  return draw_each("poisson", rate, [](Engine& engine, double mean) -> double {
    if (mean == 0) return 0;
    if (mean < 0 || !std::isfinite(mean)) return NAN;
    // The rejection method loses its accuracy there, and the two distributions no longer differ.
    if (mean > 1e12) return std::round(std::normal_distribution<double>(mean, std::sqrt(mean))(engine));
    return static_cast<double>(std::poisson_distribution<int64_t>(mean)(engine));
  });
}

Value uniform_integers(const Shape& shape, int64_t low, int64_t high) {
  const int64_t highest = high > low ? high - 1 : low;
  return draw_on_host("integers", {}, {{shape, DType::int64}},
                      [low, highest](Engine& engine, const View& /*input*/, Views outputs) {
                        std::uniform_int_distribution<int64_t> distribution(low, highest);
                        std::generate_n(outputs[0].as<int64_t>(), outputs[0].shape().elements(),
                                        [&] { return distribution(engine); });
                      })[0];
}

Value permutation(int64_t count) { return arg_sort(random_bits({count}), 0, false); }

Value categorical(const Value& weights, int64_t count) {
  require(weights.rank() > 0 && (weights.dim(-1) > 0 || count == 0),
          "probabilities of shape {} leave no class to draw", weights.shape());
  const Value totals = scan(Reduction::sum, cast(stop_gradient(weights), DType::float64), -1);
  return draw_on_host(
      "categorical", totals, {{weights.shape().with(weights.rank() - 1, count), DType::int64}},
      [count](Engine& engine, const View& input, Views outputs) {
        const int64_t classes = input.shape().back();
        const int64_t draws = outputs[0].shape().elements();
        for (int64_t i = 0; i < draws; ++i) {
          const double* first = input.as<double>() + i / count * classes;
          const double* last = first + classes - 1;
          outputs[0].as<int64_t>()[i] = std::upper_bound(first, last, engine.uniform() * *last) - first;
        }
      })[0];
}

Value multinomial_counts(const Value& probabilities, int64_t trials) {
  return draw_on_host("multinomial", probabilities, {{probabilities.shape(), DType::int64}},
                      [trials](Engine& engine, const View& input, Views outputs) {
                        const int64_t classes = input.shape().back();
                        const int64_t elements = input.shape().elements();
                        for (int64_t row = 0; row < elements; row += classes) {
                          int64_t* counts = outputs[0].as<int64_t>() + row;
                          int64_t left = trials;
                          double mass = 1;
                          for (int64_t i = 0; i + 1 < classes; ++i) {
                            const double share = input.as<double>()[row + i];
                            counts[i] = share > 0 ? left : 0;
                            if (share > 0 && share < mass) {
                              counts[i] = std::binomial_distribution<int64_t>(left, share / mass)(engine);
                            }
                            left -= counts[i];
                            mass -= share;
                          }
                          counts[classes - 1] = left;
                        }
                      })[0];
}

Values distinct_log_uniform(int64_t rows, int64_t count, int64_t range) {
  require(count <= range, "{} distinct classes cannot be drawn from {}", count, range);
  return draw_on_host("zipfian", {}, {{{rows, count}, DType::int64}, {{rows}, DType::int64}},
                      [rows, count, range](Engine& engine, const View& /*input*/, Views outputs) {
                        const double width = std::log(static_cast<double>(range));
                        int64_t* next = outputs[0].as<int64_t>();
                        for (int64_t row = 0; row < rows; ++row) {
                          std::unordered_set<int64_t> seen;
                          int64_t tries = 0;
                          for (; std::ssize(seen) < count; ++tries) {
                            const int64_t number = std::llround(std::exp(engine.uniform() * width)) - 1;
                            if (seen.insert(number).second) *next++ = number;
                          }
                          outputs[1].as<int64_t>()[row] = tries;
                        }
                      });
}

}  // namespace ebb
