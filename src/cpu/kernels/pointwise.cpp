// The costlier functions of a float32 Map, and transposition.
#include <utility>

#include "cpu/float_kernels.h"
#include "cpu/kernels/vector_math.h"
#include "cpu/scalar_math.h"

namespace ebb::cpu::EBB_ISA {
namespace {

void scalar_kernel(Function function, float* a, const float* b, int64_t count) {
  evaluate(function, a, b, b, a, count);
}

[[gnu::noinline]] Floats lane_by_lane(Function function, Floats a, Floats b) {
  float first[lanes];
  float second[lanes];
  store(first, a);
  store(second, b);
  scalar_kernel(function, first, second, lanes);
  return load(first);
}

// A lane's result does not depend on its neighbours.
[[gnu::noinline]] Floats power(Floats a, Floats b) {
  const Ints finite = (absolute(a) < float_infinity) & (absolute(b) < float_infinity);
  const Floats result = finite_power(a, b);
  if (!any_lane(~finite)) return result;
  return finite ? result : lane_by_lane(Function::power, a, b);
}

EBB_INLINE Floats truth(Ints mask) { return mask ? splat(1) : Floats{}; }

#define EBB_KERNEL(...)                                             \
  [](Function, float* values, const float* others, int64_t count) { \
    for (int64_t i = 0; i < count; i += lanes) {                    \
      const Floats a = load(values + i);                            \
      [[maybe_unused]] const Floats b = load(others + i);           \
      store(values + i, __VA_ARGS__);                               \
    }                                                               \
  }

FunctionKernel kernel_for(Function function) {
  // clang-format off
  switch (function) {
    case Function::sign:       return EBB_KERNEL(truth(a > 0) - truth(a < 0));
    case Function::floor:      return EBB_KERNEL(round_down(a));
    case Function::ceil:       return EBB_KERNEL(-round_down(-a));
    case Function::trunc:      return EBB_KERNEL(round_to_zero(a));
    case Function::round:      return EBB_KERNEL(round_half_away(a));
    case Function::rint:       return EBB_KERNEL(round_to_even(a));
    case Function::sqrt:       return EBB_KERNEL(square_root(a));
    case Function::exp:        return EBB_KERNEL(exponential(a));
    case Function::expm1:      return EBB_KERNEL(exponential_minus_one(a));
    case Function::log:        return EBB_KERNEL(logarithm(a));
    case Function::log2:       return EBB_KERNEL(binary_logarithm(a));
    case Function::log1p:      return EBB_KERNEL(logarithm_of_one_plus(a));
    case Function::sigmoid:    return EBB_KERNEL(sigmoid(a));
    case Function::softplus:   return EBB_KERNEL(a > 20 ? a : logarithm_of_one_plus(exponential(a)));
    case Function::tanh:       return EBB_KERNEL(hyperbolic_tangent(a));
    case Function::erf:        return EBB_KERNEL(error_function(a));
    case Function::power:      return EBB_KERNEL(power(a, b));
    default:                   return scalar_kernel;
  }
  // clang-format on
}

// pow(a, 0.5), which differs from sqrt at minus zero and minus infinity.
EBB_INLINE Floats half_power(Floats a) { return a == -float_infinity ? -a : absolute(square_root(a)); }

EBB_INLINE Floats inverse_three_quarters(Floats a) {
  const Floats root = half_power(a);
  return 1 / (root * square_root(root));
}

FunctionKernel constant_power(float exponent) {
  if (exponent == 1) return EBB_KERNEL(a);
  if (exponent == 3) return EBB_KERNEL((a * a * a));
  if (exponent == -1) return EBB_KERNEL(1 / a);
  if (exponent == 0.5F) return EBB_KERNEL(half_power(a));
  if (exponent == -0.5F) return EBB_KERNEL(1 / half_power(a));
  if (exponent == -0.75F) return EBB_KERNEL(inverse_three_quarters(a));
  return kernel_for(Function::power);
}

void add_to(const float* source, float* target, int64_t count) {
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) store(target + i, load(target + i) + load(source + i));
  for (; i < count; ++i) target[i] += source[i];
}

// Exchanges the off-diagonal squares of side `Side` within each square of twice that side, then recurses.
template <int Side, int... Lane>
EBB_INLINE void transpose_square(Floats* rows, std::integer_sequence<int, Lane...> sequence) {
#pragma GCC unroll 16
  for (int row = 0; row < lanes; ++row) {
    if ((row & Side) != 0) continue;
    const Floats upper = rows[row];
    const Floats lower = rows[row + Side];
    rows[row] = __builtin_shufflevector(upper, lower, ((Lane & Side) != 0 ? lanes + Lane - Side : Lane)...);
    rows[row + Side] =
        __builtin_shufflevector(upper, lower, ((Lane & Side) != 0 ? lanes + Lane : Lane + Side)...);
  }
  if constexpr (Side > 1) transpose_square<Side / 2>(rows, sequence);
}

void copy_strided(const float* source, int64_t source_stride, float* target, int64_t target_stride,
                  int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) {
    __builtin_memcpy(target + i * target_stride, source + i * source_stride, sizeof(float));
  }
}

void transpose(const float* source, int64_t source_stride, float* target, int64_t target_stride, int64_t rows,
               int64_t columns) {
  if (rows < lanes && rows < columns) {
    for (int64_t row = 0; row < rows; ++row) {
      copy_strided(source + row * source_stride, 1, target + row, target_stride, columns);
    }
    return;
  }
  if (columns < lanes) {
    for (int64_t column = 0; column < columns; ++column) {
      copy_strided(source + column, source_stride, target + column * target_stride, 1, rows);
    }
    return;
  }
  // The last square along each axis overlaps the one before it.
  for (int64_t next_column = 0; next_column < columns; next_column += lanes) {
    const int64_t column = next_column + lanes <= columns ? next_column : columns - lanes;
    for (int64_t next_row = 0; next_row < rows; next_row += lanes) {
      const int64_t row = next_row + lanes <= rows ? next_row : rows - lanes;
      Floats square[lanes];
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) square[i] = load(source + (row + i) * source_stride + column);
      transpose_square<lanes / 2>(square, std::make_integer_sequence<int, lanes>());
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) store(target + (column + i) * target_stride + row, square[i]);
    }
  }
}

}  // namespace

constinit const PointwiseKernels pointwise_kernels = {
    .function = kernel_for,
    .constant_power = constant_power,
    .add_to = add_to,
    .transpose = transpose,
};

}  // namespace ebb::cpu::EBB_ISA
