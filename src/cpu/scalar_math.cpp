#include "cpu/scalar_math.h"

#include <cmath>
#include <compare>
#include <numbers>

#include "base/element.h"

namespace ebb::cpu {
namespace {

using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt, std::ceil,
    std::cos, std::cosh, std::erf, std::exp, std::expm1, std::floor, std::hypot, std::log, std::log10,
    std::log1p, std::log2, std::pow, std::rint, std::round, std::sin, std::sinh, std::sqrt, std::tan,
    std::tanh, std::trunc;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// The C library's float version errs by more than four units in the last place.
double tgamma(double x) { return std::tgamma(x); }

// The standard one writes a global variable, and so races with itself.
double lgamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double erfinv(double y) {
  const double size = std::abs(y);
  if (!(size < 1)) return size == 1 ? y * infinity : not_a_number;
  // Winitzki's estimate is good to three digits, and each of Halley's steps triples them.
  constexpr double shape = 0.147;
  const double logarithm = log1p(-size) + log1p(size);
  const double middle = 2 / (std::numbers::pi * shape) + logarithm / 2;
  double x = size < 0.01 ? size / (2 * std::numbers::inv_sqrtpi)
                         : sqrt(sqrt(middle * middle - logarithm / shape) - middle);
  for (int step = 0; step < 3; ++step) {
    const double error = size < 0.5 ? erf(x) - size : (1 - size) - std::erfc(x);
    x -= error / (2 * std::numbers::inv_sqrtpi * exp(-x * x) + x * error);
  }
  return std::copysign(x, y);
}

double digamma(double x) {
  double sum = 0;
  if (x <= 0) {
    // MXNet quirk: every pole gives positive infinity.
    if (x == floor(x)) return infinity;
    sum = -std::numbers::pi / tan(std::numbers::pi * (x - round(x)));
    x = 1 - x;
  }
  while (x < 12) sum -= 1 / x++;
  // The asymptotic series, whose coefficients are the Bernoulli numbers B(2n) / 2n.
  const double z = 1 / (x * x);
  double series = 0;
  for (const double term : {-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12}) {
    series = (series + term) * z;
  }
  return sum + log(x) - 0.5 / x - series;
}

template <class T>
T floor_modulo(T a, T b) {
  if (b == 0) return 0;
  const T rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// An int64 whose operators are defined for all operands.
struct Integer {
  int64_t value;

  Integer(int64_t number) : value(number) {}
  uint64_t bits() const { return static_cast<uint64_t>(value); }

  friend auto operator<=>(const Integer&, const Integer&) = default;
  friend Integer operator+(Integer a, Integer b) { return static_cast<int64_t>(a.bits() + b.bits()); }
  friend Integer operator-(Integer a, Integer b) { return static_cast<int64_t>(a.bits() - b.bits()); }
  friend Integer operator*(Integer a, Integer b) { return static_cast<int64_t>(a.bits() * b.bits()); }
  friend Integer operator-(Integer a) { return 0 - a; }
  friend Integer operator/(Integer a, Integer b) { return b == 0 || b == -1 ? a * b : a.value / b.value; }
};

Integer floor_modulo(Integer a, Integer b) {
  if (b == 0 || b == -1) return 0;
  const Integer rest = a.value % b.value;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Integer pow(Integer base, Integer exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  Integer result = 1;
  for (uint64_t bits = exponent.bits(); bits != 0; bits >>= 1, base = base * base) {
    if ((bits & 1) != 0) result = result * base;
  }
  return result;
}

namespace formula {
#define EBB_ROW(name, ...)                                                        \
  template <class T>                                                              \
  T name##_of([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { \
    return static_cast<T>(__VA_ARGS__);                                           \
  }
EBB_SCALAR_FUNCTIONS(EBB_ROW)
#undef EBB_ROW
}  // namespace formula

constexpr bool rounds(Function function) { return function >= Function::floor && function <= Function::rint; }

constexpr bool has_integer_form(Function function) {
  return function <= Function::relu ||
         (function >= Function::add && function != Function::atan2 && function != Function::hypot);
}

template <Function Row, class T, class Formula>
T apply(Formula formula, T a, T b, T c) {
  if constexpr (std::is_floating_point_v<T>) {
    return formula(a, b, c);
  } else if constexpr (rounds(Row)) {
    return a;
  } else if constexpr (has_integer_form(Row)) {
    return formula(Integer(a), Integer(b), Integer(c)).value;
  } else {
    return convert<int64_t>(formula(convert<double>(a), convert<double>(b), convert<double>(c)));
  }
}

template <class T>
void evaluate_rows(Function function, const T* a, const T* b, const T* c, T* result, int64_t count) {
  switch (function) {
#define EBB_ROW(name, ...)                                                                             \
  case Function::name:                                                                                 \
    for (int64_t i = 0; i < count; ++i) {                                                              \
      result[i] =                                                                                      \
          apply<Function::name>([](auto... x) { return formula::name##_of(x...); }, a[i], b[i], c[i]); \
    }                                                                                                  \
    return;
    EBB_SCALAR_FUNCTIONS(EBB_ROW)
#undef EBB_ROW
    case Function::input:
    case Function::constant:
      fail("an input or a constant is not a function");
  }
}

}  // namespace

void evaluate(Function function, const float* a, const float* b, const float* c, float* result,
              int64_t count) {
  evaluate_rows(function, a, b, c, result, count);
}

void evaluate(Function function, const double* a, const double* b, const double* c, double* result,
              int64_t count) {
  evaluate_rows(function, a, b, c, result, count);
}

void evaluate(Function function, const int64_t* a, const int64_t* b, const int64_t* c, int64_t* result,
              int64_t count) {
  evaluate_rows(function, a, b, c, result, count);
}

}  // namespace ebb::cpu
