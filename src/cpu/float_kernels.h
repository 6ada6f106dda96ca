// The float32 vector kernels other than contractions. Strides are in elements, and columns are adjacent.
#pragma once

#include <cstdint>

#include "cpu/isa.h"
#include "cpu/vector_machine.h"

namespace ebb::cpu {

// ---- Pointwise.

struct PointwiseKernels {
  // For the functions that are not operations of the vector machine.
  FunctionKernel (*function)(Function function);
  FunctionKernel (*constant_power)(float exponent);
  // target[i] += source[i].
  void (*add_to)(const float* source, float* target, int64_t count);
  // target[column][row] = source[row][column]. It moves bits, so it serves every four-byte type.
  void (*transpose)(const float* source, int64_t source_stride, float* target, int64_t target_stride,
                    int64_t rows, int64_t columns);
};
EBB_KERNEL_TABLE(PointwiseKernels, pointwise_kernels)

// ---- Reductions.

enum class Fold : uint8_t {
  sum,
  product,
  maximum,
  minimum,
  maximum_number,  // passes over NaN
  moments,         // the sums of x - origin and of its square
};

// Folds a tile into running totals. Only moments use the origins and the squares.
struct FoldCall {
  const float* data;
  int64_t row_stride;
  int64_t rows, columns;
  const double* origins;
  double* totals;
  double* squares;
};

using FoldKernel = void (*)(const FoldCall& call);

struct FoldKernels {
  FoldKernel (*whole)(Fold fold);      // into one total
  FoldKernel (*by_column)(Fold fold);  // into one total for each column
};
EBB_KERNEL_TABLE(FoldKernels, fold_kernels)

// ---- Softmax. The target may be the very memory of the source.

inline constexpr int64_t most_softmax_columns = 64;

struct SoftmaxKernels {
  void (*line)(const float* source, float* target, int64_t length, bool logarithm);
  // Each column is one line.
  void (*columns)(const float* source, int64_t source_stride, float* target, int64_t target_stride,
                  int64_t length, int64_t columns, bool logarithm);
};
EBB_KERNEL_TABLE(SoftmaxKernels, softmax_kernels)

// ---- Pooling.

// Neighbouring output pixels whose windows have one size.
struct PoolRun {
  const float* source;  // the first window's corner
  float* target;
  int64_t pixels, channels;
  int64_t source_step, target_step;  // from one pixel to the next
  int64_t depth, height, width;
  int64_t depth_stride, height_stride, width_stride;
  float divisor;
};

// Adds the gradients of a run's output pixels to those of their windows. Only a maximum reads the source.
struct PoolGradientRun {
  PoolRun forward;  // its target is the output's gradient, and is only read
  float* gradient;  // of the first window's corner
  int64_t step;
  int64_t depth_stride, height_stride, width_stride;
};

struct PoolKernels {
  void (*maximum)(const PoolRun& run);
  void (*average)(const PoolRun& run);
  void (*maximum_gradient)(const PoolGradientRun& run);
  void (*average_gradient)(const PoolGradientRun& run);
};
EBB_KERNEL_TABLE(PoolKernels, pool_kernels)

}  // namespace ebb::cpu
