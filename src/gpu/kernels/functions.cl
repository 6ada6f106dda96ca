// What the rows of tensor/scalar_functions.h need beside the language's own functions.

FUNCTION Real inverse_erf(Real y) {
  const Real size = fabs(y);
  if (!(size < 1)) return size == 1 ? y * float_of_bits(0x7F800000u) : float_of_bits(0x7FC00000u);
  // Winitzki's estimate, and then Halley's steps.
  const Real slope = (Real)1.1283791670955126;
  const Real logarithm = log1p(-size) + log1p(size);
  const Real middle = (Real)4.330746750799873 + logarithm / 2;
  Real x = size < (Real)0.01 ? size / slope : sqrt(sqrt(middle * middle - logarithm / (Real)0.147) - middle);
  for (int step = 0; step < 3; ++step) {
    const Real error = size < (Real)0.5 ? erf(x) - size : (1 - size) - erfc(x);
    x -= error / (slope * exp(-x * x) + x * error);
  }
  return copysign(x, y);
}
#define erfinv(y) inverse_erf(y)

FUNCTION Real digamma(Real x) {
  const Real pi = (Real)3.141592653589793;
  Real sum = 0;
  if (x <= 0) {
    // MXNet quirk: every pole gives positive infinity.
    if (x == floor(x)) return float_of_bits(0x7F800000u);
    sum = -pi / tan(pi * (x - round(x)));
    x = 1 - x;
  }
  for (; x < 12; x += 1) sum -= 1 / x;
  const Real z = 1 / (x * x);
  const Real tail = (Real)1 / 252 - z * ((Real)1 / 240 - z * ((Real)1 / 132 - z * 691 / 32760));
  return sum + log(x) - 1 / (2 * x) - z * ((Real)1 / 12 - z * ((Real)1 / 120 - z * tail));
}

FUNCTION Value floor_modulo(Value a, Value b) {
#ifdef T_IS_INTEGER
  const Value rest = b == 0 || b == -1 ? 0 : a % b;
#else
  const Value rest = b == 0 ? 0 : fmod(a, b);
#endif
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

#ifdef T_IS_INTEGER
FUNCTION Value integer_power(Value base, Value exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  Bits result = 1;
  Bits factor = base;
  for (Bits rest = exponent; rest != 0; rest >>= 1, factor *= factor) {
    if (rest & 1) result *= factor;
  }
  return result;
}
#endif
