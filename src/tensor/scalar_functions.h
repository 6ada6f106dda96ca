// The table of scalar functions that Map evaluates.
#pragma once

// Each row is ROW(name, formula). A formula is an expression in the operands a, b and c, of type T, written
// in what C++ and the GPU languages have in common. Comparisons give 0 or 1 in T. A device supplies the
// functions that C's math library lacks, and may evaluate a row by faster means to float accuracy.
// clang-format off
#define EBB_UNARY_FUNCTIONS(ROW)                                        \
  ROW(negate,      -a)                                                  \
  ROW(abs,         a < 0 ? -a : a)                                      \
  ROW(sign,        a > 0 ? T(1) : a < 0 ? T(-1) : T(0))                 \
  ROW(relu,        a < 0 ? T(0) : a)                                    \
  ROW(floor,       floor(a))                                            \
  ROW(ceil,        ceil(a))                                             \
  ROW(trunc,       trunc(a))                                            \
  ROW(round,       round(a)) /* halves go away from zero */             \
  ROW(rint,        rint(a))  /* halves go to the even neighbour */      \
  ROW(sqrt,        sqrt(a))                                             \
  ROW(cbrt,        cbrt(a))                                             \
  ROW(exp,         exp(a))                                              \
  ROW(expm1,       expm1(a))                                            \
  ROW(log,         log(a))                                              \
  ROW(log2,        log2(a))                                             \
  ROW(log10,       log10(a))                                            \
  ROW(log1p,       log1p(a))                                            \
  ROW(sigmoid,     T(1) / (T(1) + exp(-a)))                             \
  ROW(softplus,    a > 20 ? a : log1p(exp(a)))                          \
  ROW(sin,         sin(a))                                              \
  ROW(cos,         cos(a))                                              \
  ROW(tan,         tan(a))                                              \
  ROW(asin,        asin(a))                                             \
  ROW(acos,        acos(a))                                             \
  ROW(atan,        atan(a))                                             \
  ROW(sinh,        sinh(a))                                             \
  ROW(cosh,        cosh(a))                                             \
  ROW(tanh,        tanh(a))                                             \
  ROW(asinh,       asinh(a))                                            \
  ROW(acosh,       acosh(a))                                            \
  ROW(atanh,       atanh(a))                                            \
  ROW(erf,         erf(a))                                              \
  ROW(erfinv,      erfinv(a))                                           \
  ROW(gamma,       tgamma(a))                                           \
  ROW(log_gamma,   lgamma(a))                                           \
  ROW(digamma,     digamma(a))

#define EBB_BINARY_FUNCTIONS(ROW)                                       \
  ROW(add,         a + b)                                               \
  ROW(subtract,    a - b)                                               \
  ROW(multiply,    a * b)                                               \
  ROW(divide,      a / b) /* integers truncate, and x / 0 is 0 */       \
  ROW(modulo,      floor_modulo(a, b)) /* the sign of b; x % 0 is 0 */  \
  ROW(power,       pow(a, b))                                           \
  ROW(maximum,     a > b || a != a ? a : b)                             \
  ROW(minimum,     a < b || a != a ? a : b)                             \
  ROW(atan2,       atan2(a, b))                                         \
  ROW(hypot,       hypot(a, b))                                         \
  ROW(leaky_relu,  a > 0 ? a : a * b)                                   \
  ROW(equal,       T(a == b))                                           \
  ROW(not_equal,   T(a != b))                                           \
  ROW(less,        T(a < b))                                            \
  ROW(less_equal,  T(a <= b))

#define EBB_TERNARY_FUNCTIONS(ROW)                                      \
  ROW(where,       a != 0 ? b : c)                                      \
  ROW(clamp,       a > c ? c : a < b ? b : a)
// clang-format on

#define EBB_SCALAR_FUNCTIONS(ROW) \
  EBB_UNARY_FUNCTIONS(ROW) EBB_BINARY_FUNCTIONS(ROW) EBB_TERNARY_FUNCTIONS(ROW)

namespace ebb {

enum class Function : unsigned char {
  input,     // one of the map's inputs
  constant,  // a number, converted to the map's type
#define EBB_ROW(name, ...) name,
  EBB_SCALAR_FUNCTIONS(EBB_ROW)
#undef EBB_ROW
};

constexpr int operand_count(Function function) {
  if (function <= Function::constant) return 0;
  return function < Function::add ? 1 : function < Function::where ? 2 : 3;
}

}  // namespace ebb
