// Products of a few rows, which read the weights where they lie.
#include "cpu/kernels/tile.h"

namespace ebb::cpu::EBB_ISA {
namespace {

constexpr int dot_rows = 3;
constexpr int dot_columns = 4;

template <int Rows>
void dot_tile(const float* input, int64_t input_pitch, const float* const (&columns)[dot_columns],
              int64_t depth, float* results) {
  Floats sums[Rows][dot_columns] = {};
  const auto add = [&](int64_t k, auto read) __attribute__((always_inline)) {
    Floats values[Rows];
    EBB_UNROLL for (int r = 0; r < Rows; ++r) values[r] = read(input + r * input_pitch + k);
    EBB_UNROLL for (int c = 0; c < dot_columns; ++c) {
      const Floats weights = read(columns[c] + k);
      EBB_UNROLL for (int r = 0; r < Rows; ++r) add_product(sums[r][c], values[r], weights);
    }
  };
  int64_t k = 0;
  for (; k + lanes <= depth; k += lanes) add(k, [](const float* source) { return load(source); });
  if (k < depth) add(k, [&](const float* source) { return load_part(source, depth - k); });
  EBB_UNROLL for (int r = 0; r < Rows; ++r) {
    EBB_UNROLL for (int c = 0; c < dot_columns; ++c) results[r * lanes + c] = sum_lanes(sums[r][c]);
  }
}

void dot(const float* input, int64_t input_pitch, int64_t rows, const RawWeights& weights,
         const Output& output) {
  for (int64_t column = 0; column < weights.columns; column += lanes) {
    const int64_t count = at_most(weights.columns - column, lanes);
    for (int64_t row = 0; row < rows; row += dot_rows) {
      const int64_t height = at_most(rows - row, dot_rows);
      const auto tile = height == 1 ? dot_tile<1> : height == 2 ? dot_tile<2> : dot_tile<dot_rows>;
      float results[dot_rows * lanes] = {};
      for (int64_t first = 0; first < count; first += dot_columns) {
        const float* columns[dot_columns];
        for (int c = 0; c < dot_columns; ++c) {
          columns[c] = weights.data + (column + at_most(first + c, count - 1)) * weights.column_stride;
        }
        tile(input + row * input_pitch, input_pitch, columns, weights.depth, results + first);
      }
      finish_block(results, lanes, height, count, output, row, column);
    }
  }
}

// Adds `Count` rows of weights, each times one of `factors`, to the sums.
template <int Count>
EBB_INLINE void add_rows(float* sums, const float* factors, const float* weights, int64_t stride,
                         int64_t columns) {
  Floats values[Count];
  EBB_UNROLL for (int i = 0; i < Count; ++i) values[i] = splat(factors[i]);
  const auto add = [&](int64_t column, auto read) __attribute__((always_inline)) {
    Floats sum = load(sums + column);
    EBB_UNROLL for (int i = 0; i < Count; ++i) sum += values[i] * read(weights + i * stride + column);
    store(sums + column, sum);
  };
  int64_t column = 0;
  for (; column + lanes <= columns; column += lanes)
    add(column, [](const float* source) { return load(source); });
  if (column < columns) add(column, [&](const float* source) { return load_part(source, columns - column); });
}

void axpy(const float* input, int64_t input_pitch, int64_t rows, const RawWeights& weights,
          const Output& output) {
  constexpr int64_t pitch = ThinKernels::axpy_columns;
  constexpr int together = 8;
  alignas(Floats) float sums[ThinKernels::axpy_rows * pitch];
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t column = 0; column < weights.columns; column += lanes)
      store(sums + r * pitch + column, Floats{});
  }
  for (int64_t k = 0; k < weights.depth;) {
    const bool many = k + together <= weights.depth;
    const float* source = weights.data + k * weights.depth_stride;
    for (int64_t r = 0; r < rows; ++r) {
      const float* factors = input + r * input_pitch + k;
      if (many) {
        add_rows<together>(sums + r * pitch, factors, source, weights.depth_stride, weights.columns);
      } else {
        add_rows<1>(sums + r * pitch, factors, source, weights.depth_stride, weights.columns);
      }
    }
    k += many ? together : 1;
  }
  finish_block(sums, pitch, rows, weights.columns, output, 0, 0);
}

}  // namespace

constinit const ThinKernels thin_kernels = {dot, axpy};

}  // namespace ebb::cpu::EBB_ISA
