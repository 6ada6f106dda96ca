// NumPy's less common pointwise functions.
#include <cfloat>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "base/limits.h"
#include "ops/family.h"
#include "ops/guard.h"

namespace ebb {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// ---- Functions of two arguments

// The two have one type.
using Function2 = Value (*)(const Value& a, const Value& b);

template <Expr (*Formula)(const Expr&, const Expr&)>
Value over_reals(const Value& a, const Value& b) {
  const DType dtype = is_float(a.dtype()) ? a.dtype() : DType::float64;
  return cast(Formula(cast(a, dtype), cast(b, dtype)), a.dtype());
}

Expr times_power_of_two(const Expr& a, const Expr& b) { return a * power(2, b); }

// MXNet quirk: -0 counts as positive.
Value with_sign_of(const Value& a, const Value& b) { return where(equal(a < 0, b < 0), a, -a); }

Value over_integers(const Value& a, const Value& b, uint64_t (*function)(uint64_t a, uint64_t b)) {
  if (is_float(a.dtype())) fail(ErrorKind::type, "the operands must be integers, not {}", a.dtype());
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  const Value operands[] = {broadcast_to(cast(a, DType::int64), shape),
                            broadcast_to(cast(b, DType::int64), shape)};
  const auto body = [function](std::span<const View> inputs, std::span<const View> outputs) {
    const int64_t count = outputs[0].shape().elements();
    for (int64_t i = 0; i < count; ++i) {
      outputs[0].as<uint64_t>()[i] = function(inputs[0].as<uint64_t>()[i], inputs[1].as<uint64_t>()[i]);
    }
  };
  return cast(host_call("integers", operands, {{shape, DType::int64}}, body)[0], a.dtype());
}

template <class Operation>
Value bitwise(const Value& a, const Value& b) {
  return over_integers(a, b, [](uint64_t x, uint64_t y) { return Operation()(x, y); });
}

Value common_multiple(const Value& a, const Value& b) {
  const Value result =
      over_integers(abs(cast(a, is_float(a.dtype()) ? a.dtype() : DType::int64)), abs(cast(b, DType::int64)),
                    [](uint64_t x, uint64_t y) -> uint64_t { return x == 0 ? 0 : x / std::gcd(x, y) * y; });
  return cast(result, a.dtype());
}

struct Binary {
  Function2 function;
  const char* meaning;
  const char* name;
  const char* inputs;
  bool has_scalar_form = true;
  bool has_reversed_form = false;
};

// clang-format off
constexpr Binary binary_table[] = {
  {over_reals<atan2>, "the angle of the point (b, a)", "arctan2", "x1 x2", true, true},
  {over_reals<hypot>, "sqrt(a^2 + b^2)", "hypot", "x1 x2", false},
  {over_reals<times_power_of_two>, "a * 2^b", "ldexp", "lhs rhs", true, true},
  {with_sign_of, "a with the sign of b", "copysign", "lhs rhs", true, true},
  {common_multiple, "the least common multiple of a and b", "lcm", "lhs rhs"},
  {bitwise<std::bit_and<>>, "a & b", "bitwise_and", "lhs rhs"},
  {bitwise<std::bit_or<>>, "a | b", "bitwise_or", "lhs rhs"},
  {bitwise<std::bit_xor<>>, "a ^ b", "bitwise_xor", "lhs rhs"},
};
// clang-format on

struct ScalarParams {
  double scalar;
  bool is_int;

  DType type(DType array) const {
    return is_int || is_float(array) || array == DType::unknown ? array : DType::float64;
  }
};

void define_scalar(const Binary& row, bool reversed) {
  define<ScalarParams>(text("_npi_{}{}_scalar", reversed ? "r" : "", row.name),
                       text("Gives {}, where {} is a number.", row.meaning, reversed ? "a" : "b"))
      .inputs("data")
      .param("scalar", &ScalarParams::scalar, "1")
      .param("is_int", &ScalarParams::is_int, "1")
      .infer(same_shape)
      .types([](const ScalarParams& p, Inference& node) { node.set_output(0, p.type(node.input(0).dtype)); })
      .lower([&row, reversed](const ScalarParams& p, const Value& data) {
        const Value x = cast(data, p.type(data.dtype()));
        const Value number = full({}, p.scalar, x.dtype());
        return reversed ? row.function(number, x) : row.function(x, number);
      });
}

const Registered binary_operators = define_each(binary_table, [](const Binary& row) {
  define(text("_npi_{}", row.name),
         text("Gives {} for the elements of two arrays, which broadcast.", row.meaning))
      .inputs_named(split_words(row.inputs))
      .lower(row.function);
  if (row.has_scalar_form) define_scalar(row, false);
  if (row.has_reversed_form) define_scalar(row, true);
});

// ---- Functions of one argument

const Registered bitwise_not =
    define("_npi_bitwise_not", "Flips every bit of each integer, or negates each truth.")
        .inputs("x")
        .infer(same_shape)
        .lower([](const Value& x) -> Value {
          if (is_float(x.dtype())) {
            fail(ErrorKind::type, "the input must be integers, not {}", x.dtype());
          }
          if (x.dtype() == DType::boolean) return equal(x, 0);
          return cast(-1 - cast(x, DType::int64), x.dtype());
        });

const Registered infinities = define_each({true, false}, [](bool positive) {
  define(positive ? "_npi_isposinf" : "_npi_isneginf",
         text("Tells whether each element is {} infinity.", positive ? "plus" : "minus"))
      .inputs("x")
      .infer(same_shape)
      .types(output_is_boolean)
      .lower([positive](const Value& x) {
        return cast(equal(cast(x, float_type(x.dtype())), positive ? infinity : -infinity), DType::boolean);
      });
});

struct AroundParams {
  int decimals;
};

const Registered around =
    define<AroundParams>("_npi_around", "Rounds to a number of decimals. Halves go to the even neighbour.")
        .inputs("x")
        .param("decimals", &AroundParams::decimals, "0")
        .infer(same_shape)
        .lower([](const AroundParams& p, const Value& data) {
          if (!is_float(data.dtype()) && p.decimals >= 0) return data;
          const Value x = cast(data, working_type(data.dtype()));
          const double unit = std::pow(10, std::abs(static_cast<double>(p.decimals)));
          return cast(p.decimals >= 0 ? rint(x * unit) / unit : rint(x / unit) * unit, data.dtype());
        });

struct NanParams {
  bool copy;
  double nan;
  std::optional<double> posinf;
  std::optional<double> neginf;
};

double largest(DType dtype) {
  if (dtype == DType::float16) return 65504;
  if (dtype == DType::bfloat16) return 0x1.FEp127;
  return dtype == DType::float32 ? FLT_MAX : DBL_MAX;
}

const Registered nan_to_num =
    define<NanParams>("_npi_nan_to_num", "Replaces NaN and the infinities with numbers.")
        .inputs("data")
        .param("copy", &NanParams::copy, "1")
        .param("nan", &NanParams::nan, "0")
        .param("posinf", &NanParams::posinf, "None")
        .param("neginf", &NanParams::neginf, "None")
        .infer(same_shape)
        .lower([](const NanParams& p, const Value& x) -> Value {
          if (!is_float(x.dtype())) return x;
          const double most = largest(x.dtype());
          const Expr bound = where(x > 0, p.posinf.value_or(most), p.neginf.value_or(-most));
          return where(abs(x) < infinity, x, where(equal(x, x), bound, p.nan));
        });

struct ChoiceParams {
  double x;
  double y;
};

const Registered where_numbers =
    define<ChoiceParams>("_npi_where_scalar2", "Gives the number x where the condition holds, else y.")
        .inputs("condition")
        .param("x", &ChoiceParams::x, "0")
        .param("y", &ChoiceParams::y, "0")
        .infer(same_shape)
        .types(output_type_is<DType::float32>)
        .lower([](const ChoiceParams& p, const Value& condition) {
          return where(cast(cast(condition, DType::boolean), DType::float32), p.x, p.y);
        });

const Registered polyval =
    define("_npi_polyval", "Evaluates at each x the polynomial with coefficients p, highest power first.")
        .inputs("p", "x")
        .lower([](const Value& coefficients, const Value& x) {
          if (coefficients.rank() != 1) {
            fail(ErrorKind::value, "the coefficients must be a vector, but have shape {}",
                 coefficients.shape());
          }
          require(coefficients.dim(0) <= limits::unrolled_terms, "{} coefficients are past the limit of {}",
                  coefficients.dim(0), limits::unrolled_terms);
          Expr total = full_like(x, 0);
          for (int64_t i = 0; i < coefficients.dim(0); ++i) {
            const Value term = reshape(slice_axis(coefficients, 0, i, i + 1), {});
            total = (i == 0 ? total : total * x) + term;
          }
          return total;
        });

struct ConstraintParams {
  std::string msg;
};

const Registered constraint_check =
    define<ConstraintParams>("_npx_constraint_check", "Gives True, or raises msg if any element is false.")
        .inputs("input")
        .param("msg", &ConstraintParams::msg, "Constraint violated.")
        .types(output_type_is<DType::boolean>)
        .lower([](const ConstraintParams& p, const Value& x) {
          return guarded(full({}, 1, DType::boolean), x, ErrorKind::value, p.msg);
        });

}  // namespace
}  // namespace ebb
