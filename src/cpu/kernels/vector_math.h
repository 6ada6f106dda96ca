// Elementary functions on float vectors, within a few units in the last place over the whole range. They
// treat NaN, infinities and subnormal numbers as C's do.
#pragma once

#include "cpu/kernels/vector.h"

namespace ebb::cpu::EBB_ISA {

using Words = uint32_t __attribute__((vector_size(sizeof(Floats))));
using Doubles = double __attribute__((vector_size(sizeof(Floats))));

inline constexpr float float_infinity = __builtin_inff();
inline constexpr float float_nan = __builtin_nanf("");

// The lanes of one Floats, in two registers.
struct WideFloats {
  Doubles low;
  Doubles high;
};

using JoinedDoubles = double __attribute__((vector_size(sizeof(WideFloats))));

EBB_INLINE WideFloats widen(Floats x) {
  const auto joined = __builtin_convertvector(x, JoinedDoubles);
  WideFloats result;
  __builtin_memcpy(&result, &joined, sizeof result);
  return result;
}

EBB_INLINE Floats narrow(const WideFloats& x) {
  JoinedDoubles joined;
  __builtin_memcpy(&joined, &x, sizeof joined);
  return __builtin_convertvector(joined, Floats);
}

EBB_INLINE Words bits_of(Floats x) { return __builtin_bit_cast(Words, x); }
EBB_INLINE Floats from_bits(Words bits) { return __builtin_bit_cast(Floats, bits); }

EBB_INLINE Floats absolute(Floats x) { return from_bits(bits_of(x) & 0x7FFFFFFFU); }
EBB_INLINE Floats with_sign(Floats size, Floats sign) {
  return from_bits(bits_of(absolute(size)) | (bits_of(sign) & 0x80000000U));
}

EBB_INLINE bool any_lane(Ints mask) {
  int32_t any = 0;
  for (int lane = 0; lane < lanes; ++lane) any |= mask[lane];
  return any != 0;
}

// Keeps the compiler from fusing the operation that made `x` with the one that uses it.
EBB_INLINE Floats rounded(Floats x) {
#if defined(__x86_64__) && (EBB_LANES < 16 || defined(__AVX512F__))
  asm("" : "+v"(x));
#elif defined(__aarch64__)
  asm("" : "+w"(x));
#else
  asm("" : "+m"(x));
#endif
  return x;
}

// The coefficients start with that of the highest power.
template <class Vector, class Number, class... Numbers>
EBB_INLINE Vector polynomial(Vector x, Number highest, Numbers... others) {
  Vector result = highest - Vector{};
  ((result = result * x + others), ...);
  return result;
}

EBB_INLINE Floats square_root(Floats x) {
  Floats result;
#pragma GCC unroll 16
  for (int lane = 0; lane < lanes; ++lane) result[lane] = __builtin_sqrtf(x[lane]);
  return result;
}

// ---- Rounding.

EBB_INLINE Floats round_to_even(Floats x) {
  const Floats size = absolute(x);
  return size < 0x1p23F ? with_sign((size + 0x1p23F) - 0x1p23F, x) : x;
}

EBB_INLINE Floats round_down(Floats x) {
  const Floats nearest = round_to_even(x);
  return nearest > x ? nearest - 1 : nearest;
}

EBB_INLINE Floats round_to_zero(Floats x) { return with_sign(round_down(absolute(x)), x); }

EBB_INLINE Floats round_half_away(Floats x) {
  const Floats whole = round_down(absolute(x));
  return with_sign(absolute(x) - whole >= 0.5F ? whole + 1 : whole, x);
}

// ---- Exponentials.

// The first part has so few bits that its product with an exponent is exact.
inline constexpr float ln2_high = 0x1.62E4p-1F;
inline constexpr float ln2_low = 0x1.7F7D1Cp-20F;
inline constexpr float inverse_ln2 = 0x1.715476p0F;

// exp(x) = 2^exponent * (1 + fraction).
struct SplitExponential {
  Ints exponent;
  Floats fraction;
};

EBB_INLINE SplitExponential split_exponential(Floats x) {
  // Adding this leaves a small number's nearest integer in the low bits.
  constexpr float shift = 0x1.8p23F;
  const Floats shifted = x * inverse_ln2 + shift;
  const Floats whole = shifted - shift;
  const Floats rest = (x - whole * ln2_high) - whole * ln2_low;
  const Floats series = polynomial(rest, 1.F / 5040, 1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F);
  return {__builtin_bit_cast(Ints, bits_of(shifted) - bits_of(splat(shift))), rest * rest * series + rest};
}

EBB_INLINE Floats power_of_two(Ints exponent) {
  return from_bits((__builtin_bit_cast(Words, exponent) + 127) << 23);
}

EBB_INLINE Floats exponential(Floats x) {
  const auto [exponent, fraction] = split_exponential(smaller(splat(89), larger(splat(-110), x)));
  // Two factors reach the subnormal numbers and the largest ones, where one would leave the exponent's range.
  const Ints half = exponent >> 1;
  const Floats factor = power_of_two(half);
  return (fraction * factor + factor) * power_of_two(exponent - half);
}

// For x in [-20, 20].
EBB_INLINE Floats bounded_exponential_minus_one(Floats x) {
  const auto [exponent, fraction] = split_exponential(x);
  const Floats factor = power_of_two(exponent);
  return fraction * factor + (factor - 1);
}

EBB_INLINE Floats exponential_minus_one(Floats x) {
  return x > 20 ? exponential(x) : with_sign(bounded_exponential_minus_one(larger(splat(-20), x)), x);
}

EBB_INLINE Floats sigmoid(Floats x) {
  const Floats small = exponential(-absolute(x));
  return (x < 0 ? small : splat(1)) / (1 + small);
}

EBB_INLINE Floats hyperbolic_tangent(Floats x) {
  const Floats grown = bounded_exponential_minus_one(smaller(splat(20), 2 * absolute(x)));
  return with_sign(grown / (grown + 2), x);
}

// The polynomials are minimax fits, of erf(x) / x - 1 on [0, 1] and of log(erfc(x)) on [1, 4].
EBB_INLINE Floats error_function(Floats x) {
  const Floats size = smaller(splat(4), absolute(x));
  const Floats near = size * polynomial(size * size, 7.85368829e-05F, -0.000801014714F, 0.00518832309F,
                                        -0.0268538091F, 0.112835854F, -0.37612626F, 0.128379166F) +
                      size;
  const auto [exponent, fraction] =
      split_exponential(polynomial(size - 1, 0.000185580735F, -0.00182619167F, 0.00989093632F, -0.0415007211F,
                                   -0.84311831F, -2.6389668F, -1.84960556F));
  const Floats factor = power_of_two(exponent);
  return with_sign(size < 1 ? near : 1 - (fraction * factor + factor), x);
}

// ---- Logarithms.

// x = 2^exponent * (1 + fraction), where 1 + fraction lies within a factor of sqrt(2) of 1.
struct SplitNumber {
  Floats exponent;
  Floats fraction;
};

// For a positive and finite x.
EBB_INLINE SplitNumber split_number(Floats x) {
  constexpr uint32_t root_half = 0x3F3504F3;
  const Ints subnormal = x < 0x1p-126F;
  const Words bits = bits_of(subnormal ? x * 0x1p23F : x) - root_half;
  const Ints exponent = (__builtin_bit_cast(Ints, bits) >> 23) - (subnormal & 23);
  return {__builtin_convertvector(exponent, Floats), from_bits((bits & 0x7FFFFFU) + root_half) - 1};
}

// log(1 + f) = 2 atanh(s), where s = f / (2 + f) and so 2 s = f - s f.
EBB_INLINE Floats log_of_fraction(Floats fraction) {
  const Floats s = fraction / (2 + fraction);
  return fraction - s * (fraction - s * s * polynomial(s * s, 2.F / 9, 2.F / 7, 2.F / 5, 2.F / 3));
}

EBB_INLINE Floats with_log_limits(Floats x, Floats result) {
  result = x < float_infinity ? result : x;
  result = x < 0 ? splat(float_nan) : result;
  return x == 0 ? splat(-float_infinity) : result;
}

EBB_INLINE Floats logarithm(Floats x) {
  const auto [exponent, fraction] = split_number(x);
  return with_log_limits(x, exponent * ln2_high + (exponent * ln2_low + log_of_fraction(fraction)));
}

EBB_INLINE Floats binary_logarithm(Floats x) {
  const auto [exponent, fraction] = split_number(x);
  return with_log_limits(x, exponent + log_of_fraction(fraction) * inverse_ln2);
}

EBB_INLINE Floats logarithm_of_one_plus(Floats x) {
  const Floats sum = 1 + x;
  const Floats lost = (x - (sum - 1)) / sum;
  return with_sign(logarithm(sum) + (absolute(lost) < 1 ? lost : Floats{}), x);
}

// For finite operands. The logarithm is taken in double, since the exponential magnifies its error.
EBB_INLINE Floats finite_power(Floats base, Floats exponent) {
  const Floats size = absolute(base);
  const SplitNumber split = split_number(size);
  const auto product = [](Doubles twos, Doubles fraction, Doubles factor) {
    const Doubles s = fraction / (2 + fraction);
    return factor *
           (twos * 0.6931471805599453 + s * polynomial(s * s, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2.));
  };
  const WideFloats twos = widen(split.exponent);
  const WideFloats fraction = widen(split.fraction);
  const WideFloats factor = widen(exponent);
  const WideFloats exact = {product(twos.low, fraction.low, factor.low),
                            product(twos.high, fraction.high, factor.high)};
  const Floats head = rounded(narrow(exact));
  const WideFloats wide_head = widen(head);
  const Floats tail = narrow({exact.low - wide_head.low, exact.high - wide_head.high});
  Floats result = exponential(head) * (absolute(head) < 128 ? 1 + tail : splat(1));

  const Floats of_zero = exponent > 0 ? Floats{} : exponent < 0 ? splat(float_infinity) : splat(1);
  result = size == 0 ? of_zero : result;
  const Ints whole = round_to_even(exponent) == exponent;
  const Ints odd = whole & (2 * round_to_even(exponent * 0.5F) != exponent);
  result = odd ? with_sign(result, base) : result;
  return (base < 0) & ~whole ? splat(float_nan) : result;
}

}  // namespace ebb::cpu::EBB_ISA
