// The densities of the distributions that mx.nd.random draws from.
#include <cmath>
#include <numbers>

#include "ops/family.h"

namespace ebb {
namespace {

// Each gives the logarithm of the density at x. A distribution of one parameter gets it as both a and b.
using LogDensity = Expr (*)(const Expr& x, const Expr& a, const Expr& b);

// MXNet quirk: x is taken to lie within the bounds.
Expr uniform(const Expr& /*x*/, const Expr& low, const Expr& high) { return -log(high - low); }

Expr normal(const Expr& x, const Expr& mean, const Expr& deviation) {
  return -0.5 * square((x - mean) / deviation) - log(deviation * std::sqrt(2 * std::numbers::pi));
}

// MXNet quirk: beta is a rate here, though it is a scale in the sampler.
Expr gamma_density(const Expr& x, const Expr& alpha, const Expr& beta) {
  return alpha * log(beta) + (alpha - 1) * log(x) - beta * x - log_gamma(alpha);
}

Expr exponential(const Expr& x, const Expr& rate, const Expr& /*b*/) { return log(rate) - rate * x; }

Expr poisson(const Expr& x, const Expr& rate, const Expr& /*b*/) {
  return x * log(rate) - log_gamma(x + 1) - rate;
}

Expr negative_binomial(const Expr& x, const Expr& k, const Expr& p) {
  return log_gamma(x + k) - log_gamma(x + 1) - log_gamma(k) + k * log(p) + x * log(1 - p);
}

Expr generalized_negative_binomial(const Expr& x, const Expr& mean, const Expr& alpha) {
  return negative_binomial(x, 1 / alpha, 1 / (mean * alpha + 1));
}

struct Density {
  const char* name;
  LogDensity formula;
  const char* a;
  const char* b = nullptr;
  bool is_discrete = false;  // then the samples get no gradient
};

constexpr Density densities[] = {
    {"uniform", uniform, "low", "high"},
    {"normal", normal, "mu", "sigma"},
    {"gamma", gamma_density, "alpha", "beta"},
    {"exponential", exponential, "lam"},
    {"poisson", poisson, "lam", nullptr, true},
    {"negative_binomial", negative_binomial, "k", "p", true},
    {"generalized_negative_binomial", generalized_negative_binomial, "mu", "alpha", true},
};

struct DensityParams {
  bool is_log;

  Value finish(const Expr& logarithm) const { return is_log ? logarithm : exp(logarithm); }
};

Definition<DensityParams> define_density(const char* name) {
  auto definition =
      define<DensityParams>(text("_random_pdf_{0} random_pdf_{0}", name),
                            text("Gives the {} density, or its logarithm, at each sample.", name));
  definition.param("is_log", &DensityParams::is_log, "0");
  return definition;
}

// The samples may have one axis more than the parameters, at `axis`. This gives it to the parameters.
Value align(const Value& parameter, const Value& samples, int axis) {
  const bool has_more = samples.rank() == parameter.rank() + 1;
  require(parameter.shape() == (has_more ? without_axis(samples.shape(), normalize_axis(axis, samples.rank()))
                                         : samples.shape()),
          "samples of shape {} do not go with parameters of shape {}", samples.shape(), parameter.shape());
  return has_more ? expand_dims(parameter, axis) : parameter;
}

const Registered density_operators = define_each(densities, [](const Density& row) {
  auto definition = define_density(row.name);
  row.b != nullptr ? definition.inputs("sample", row.a, row.b) : definition.inputs("sample", row.a);
  definition.lower([&row](const DensityParams& p, const Call& call) {
    const Value x = row.is_discrete ? stop_gradient(call[0]) : call[0];
    return broadcast_to(p.finish(row.formula(x, align(call[1], x, -1), align(call.inputs.back(), x, -1))),
                        x.shape());
  });
});

const Registered dirichlet =
    define_density("dirichlet")
        .inputs("sample", "alpha")
        .lower([](const DensityParams& p, const Value& x, const Value& parameter) {
          const Value alpha = align(parameter, x, -2);
          const Value terms = sum((alpha - 1) * log(x) - log_gamma(alpha), {-1});
          return legacy_result(squeeze(p.finish(terms + log_gamma(sum(alpha, {-1}))), -1));
        });

}  // namespace
}  // namespace ebb
