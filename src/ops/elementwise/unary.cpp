// Pointwise functions of one array.
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/family.h"

namespace ebb {
namespace {

using Formula = Expr (*)(const Expr&);

constexpr double infinity = std::numeric_limits<double>::infinity();

Expr reciprocal(const Expr& x) { return 1 / x; }
Expr reciprocal_sqrt(const Expr& x) { return 1 / sqrt(x); }
Expr reciprocal_cbrt(const Expr& x) { return 1 / cbrt(x); }
Expr softsign(const Expr& x) { return x / (1 + abs(x)); }
Expr degrees(const Expr& x) { return x * (180 / std::numbers::pi); }
Expr radians(const Expr& x) { return x * (std::numbers::pi / 180); }
// MXNet quirk: rint rounds halves down, not to the even neighbour.
Expr round_half_down(const Expr& x) { return where(x - floor(x) <= 0.5, floor(x), ceil(x)); }
Expr is_zero(const Expr& x) { return equal(x, 0); }
Expr is_nan(const Expr& x) { return not_equal(x, x); }
Expr is_infinite(const Expr& x) { return equal(abs(x), infinity); }
Expr is_finite(const Expr& x) { return abs(x) < infinity; }

// Integers are given to a formula over the reals as float64.
Value as_real(const Value& x) { return is_float(x.dtype()) ? x : cast(x, DType::float64); }

enum class Kind : uint8_t {
  exact,     // meaningful in every element type
  rounding,  // leaves integers as they are
  real,      // an integer result is truncated
};

struct Unary {
  Formula formula;
  Kind kind;
  const char* result;
  const char* names;
  const char* numpy_names = nullptr;
};

// clang-format off
constexpr Unary unary_table[] = {
  {abs,             Kind::exact,    "absolute value", "abs _sparse_abs", "_npi_absolute _npi_abs"},
  {sign,            Kind::exact,    "sign", "sign _sparse_sign", "_npi_sign"},
  {negate,          Kind::exact,    "negative", "negative _sparse_negative", "_npi_negative"},
  {square,          Kind::exact,    "square", "square _sparse_square", "_npi_square"},
  {relu,            Kind::exact,    "positive part", "relu _sparse_relu", "_npx_relu"},
  {is_zero,         Kind::exact,    "logical negation", "logical_not"},
  {floor,           Kind::rounding, "floor", "floor _sparse_floor", "_npi_floor"},
  {ceil,            Kind::rounding, "ceiling", "ceil _sparse_ceil", "_npi_ceil"},
  {trunc,           Kind::rounding, "whole part", "trunc _sparse_trunc", "_npi_trunc"},
  {trunc,           Kind::rounding, "whole part", "fix _sparse_fix", "_npi_fix"},
  {round,           Kind::rounding, "nearest integer (halves away from zero)", "round _sparse_round"},
  {round_half_down, Kind::rounding, "nearest integer (halves down)", "rint _sparse_rint", "_npi_rint"},
  {reciprocal,      Kind::real,     "reciprocal", "reciprocal", "_npi_reciprocal"},
  {sqrt,            Kind::real,     "square root", "sqrt _sparse_sqrt", "_npi_sqrt"},
  {reciprocal_sqrt, Kind::real,     "reciprocal square root", "rsqrt _sparse_rsqrt"},
  {cbrt,            Kind::real,     "cube root", "cbrt _sparse_cbrt", "_npi_cbrt"},
  {reciprocal_cbrt, Kind::real,     "reciprocal cube root", "rcbrt"},
  {exp,             Kind::real,     "exponential", "exp _sparse_exp", "_npi_exp"},
  {expm1,           Kind::real,     "value exp(x) - 1", "expm1 _sparse_expm1", "_npi_expm1"},
  {log,             Kind::real,     "natural logarithm", "log _sparse_log", "_npi_log"},
  {log2,            Kind::real,     "base-2 logarithm", "log2 _sparse_log2", "_npi_log2"},
  {log10,           Kind::real,     "base-10 logarithm", "log10 _sparse_log10", "_npi_log10"},
  {log1p,           Kind::real,     "value log(1 + x)", "log1p _sparse_log1p", "_npi_log1p"},
  {sigmoid,         Kind::real,     "logistic function", "sigmoid _sparse_sigmoid", "_npx_sigmoid"},
  {softsign,        Kind::real,     "value x / (1 + |x|)", "softsign _npx_softsign"},
  {sin,             Kind::real,     "sine", "sin _sparse_sin", "_npi_sin"},
  {cos,             Kind::real,     "cosine", "cos _sparse_cos", "_npi_cos"},
  {tan,             Kind::real,     "tangent", "tan _sparse_tan", "_npi_tan"},
  {asin,            Kind::real,     "inverse sine", "arcsin _sparse_arcsin", "_npi_arcsin"},
  {acos,            Kind::real,     "inverse cosine", "arccos _sparse_arccos", "_npi_arccos"},
  {atan,            Kind::real,     "inverse tangent", "arctan _sparse_arctan", "_npi_arctan"},
  {sinh,            Kind::real,     "hyperbolic sine", "sinh _sparse_sinh", "_npi_sinh"},
  {cosh,            Kind::real,     "hyperbolic cosine", "cosh _sparse_cosh", "_npi_cosh"},
  {tanh,            Kind::real,     "hyperbolic tangent", "tanh _sparse_tanh", "_npi_tanh"},
  {asinh,           Kind::real,     "inverse hyperbolic sine", "arcsinh _sparse_arcsinh", "_npi_arcsinh"},
  {acosh,           Kind::real,     "inverse hyperbolic cosine", "arccosh _sparse_arccosh", "_npi_arccosh"},
  {atanh,           Kind::real,     "inverse hyperbolic tangent", "arctanh _sparse_arctanh", "_npi_arctanh"},
  {degrees,         Kind::real,     "angle in degrees", "degrees _sparse_degrees", "_npi_degrees _npi_rad2deg"},
  {radians,         Kind::real,     "angle in radians", "radians _sparse_radians", "_npi_radians _npi_deg2rad"},
  {erf,             Kind::real,     "error function", "erf _npx_erf"},
  {erfinv,          Kind::real,     "inverse error function", "erfinv _npx_erfinv"},
  {gamma,           Kind::real,     "gamma function", "gamma _npx_gamma _sparse_gamma"},
  {log_gamma,       Kind::real,     "value log|gamma(x)|", "gammaln _npx_gammaln _sparse_gammaln"},
};
// clang-format on

void define_unary(const Unary& row, std::string_view names) {
  define(names, text("Gives the {} of each element.", row.result))
      .inputs(names.starts_with("_npi_") ? "x" : "data")
      .infer(same_shape)
      .lower([&row](const Value& x) -> Value {
        if (is_float(x.dtype()) || row.kind == Kind::exact) return row.formula(x);
        return row.kind == Kind::rounding ? x : cast(row.formula(as_real(x)), x.dtype());
      });
}

const Registered unary_operators = define_each(unary_table, [](const Unary& row) {
  define_unary(row, row.names);
  if (row.numpy_names != nullptr) define_unary(row, row.numpy_names);
});

struct Predicate {
  Formula formula;
  const char* property;
  const char* names;
};

constexpr Predicate predicate_table[] = {
    {is_zero, "zero", "_npi_logical_not"},
    {is_nan, "NaN", "_npi_isnan"},
    {is_infinite, "infinite", "_npi_isinf"},
    {is_finite, "finite", "_npi_isfinite"},
};

const Registered predicates = define_each(predicate_table, [](const Predicate& row) {
  define(row.names, text("Tells whether each element is {}.", row.property))
      .inputs("x")
      .infer(same_shape)
      .types(output_is_boolean)
      .lower([&row](const Value& x) { return cast(row.formula(as_real(x)), DType::boolean); });
});

struct ClipParams {
  double a_min;
  double a_max;
};

const Registered clip =
    define<ClipParams>("clip _npi_clip _sparse_clip", "Limits each element to [a_min, a_max].")
        .inputs("data")
        .param("a_min", &ClipParams::a_min)
        .param("a_max", &ClipParams::a_max)
        .infer(same_shape)
        .lower([](const ClipParams& p, const Value& x) {
          return cast(clamp(as_real(x), p.a_min, p.a_max), x.dtype());
        });

struct HardSigmoidParams {
  double alpha;
  double beta;
};

const Registered hard_sigmoid =
    define<HardSigmoidParams>("hard_sigmoid", "Gives alpha * x + beta, limited to [0, 1].")
        .inputs("data")
        .param("alpha", &HardSigmoidParams::alpha, "0.200000003")
        .param("beta", &HardSigmoidParams::beta, "0.5")
        .infer(same_shape)
        .lower([](const HardSigmoidParams& p, const Value& x) {
          const Value y = cast(clamp(as_real(x) * p.alpha + p.beta, 0, 1), x.dtype());
          // Unlike clip, this passes no gradient at the two corners.
          return with_gradient({x}, y, {y}, [alpha = p.alpha](const Backward& back) {
            const Value& output = back.saved[0];
            return Values{where((output > 0) * (output < 1), back.gradient() * alpha, 0)};
          });
        });

struct SmoothL1Params {
  double scalar;
};

const Registered smooth_l1 =
    define<SmoothL1Params>("smooth_l1 _npx_smooth_l1",
                           "A loss that is quadratic within 1 / scalar^2 of zero, and linear outside.")
        .inputs("data")
        .param("scalar", &SmoothL1Params::scalar, "1")
        .infer(same_shape)
        .lower([](const SmoothL1Params& p, const Value& data) {
          const Value x = as_real(data);
          const double knee = 1 / (p.scalar * p.scalar);
          return cast(where(abs(x) > knee, abs(x) - knee / 2, square(x) * (0.5 / knee)), data.dtype());
        });

const Registered div_sqrt_dim =
    define("_contrib_div_sqrt_dim", "Divides by the square root of the last axis's extent.")
        .inputs("data")
        .infer(same_shape)
        .lower([](const Value& x) { return x / std::sqrt(static_cast<double>(x.dim(-1))); });

}  // namespace
}  // namespace ebb
