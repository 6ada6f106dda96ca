// Matrix products in float64, on any strides. A task makes one panel of a block of rows.
#include "base/parallel.h"
#include "cpu/contraction/matrices.h"

namespace ebb::cpu {
namespace {

constexpr int64_t most_rows = 96;
constexpr int64_t most_depth = 128;
constexpr int64_t widest_panel = 16;

// Applies the epilogue to the sum for element `index` of the output.
double finished(const KernelCall& call, const primitive::Epilogue& epilogue, double y, int64_t index,
                int64_t column) {
  if (epilogue.scale) y *= call.inputs[epilogue.scale_input()].as<double>()[column];
  if (epilogue.bias) y += call.inputs[epilogue.bias_input()].as<double>()[column];
  if (epilogue.residual) y += call.inputs[epilogue.residual_input()].as<double>()[index];
  if (epilogue.slope && !(y > 0)) y *= call.inputs[epilogue.slope_input()].as<double>()[column];
  if (y < epilogue.low) y = epilogue.low;
  return y > epilogue.high ? epilogue.high : y;
}

void multiply_block(const KernelCall& call, const Matrices& matrices, int64_t index, Range rows,
                    Range columns) {
  const int64_t width = double_kernels().panel_width;
  const RawWeights& weights = matrices.weights;
  const double* left =
      call.inputs[0].as<double>() + matrices.offset(matrices.a, index) + rows.begin * matrices.row_stride;
  const double* right = call.inputs[1].as<double>() + matrices.offset(matrices.b, index) +
                        columns.begin * weights.column_stride;
  alignas(64) std::array<double, most_depth * widest_panel> panel;
  alignas(64) std::array<double, most_rows * widest_panel> sums;
  std::fill_n(sums.begin(), rows.size() * width, 0.0);
  if (columns.size() < width) std::fill_n(panel.begin(), std::min(most_depth, weights.depth) * width, 0.0);
  for (int64_t first = 0; first < weights.depth; first += most_depth) {
    const int64_t depth = std::min(most_depth, weights.depth - first);
    for (int64_t k = 0; k < depth; ++k) {
      const double* source = right + (first + k) * weights.depth_stride;
      for (int64_t c = 0; c < columns.size(); ++c) panel[k * width + c] = source[c * weights.column_stride];
    }
    double_kernels().multiply({rows.size(), depth, left + first * matrices.depth_stride, matrices.row_stride,
                               matrices.depth_stride, panel.data(), sums.data()});
  }
  const primitive::Epilogue epilogue = call.primitive.as<primitive::MatMul>().epilogue;
  for (int64_t r = 0; r < rows.size(); ++r) {
    const int64_t first = (index * matrices.rows + rows.begin + r) * weights.columns + columns.begin;
    for (int64_t c = 0; c < columns.size(); ++c) {
      call.outputs[0].as<double>()[first + c] =
          finished(call, epilogue, sums[r * width + c], first + c, columns.begin + c);
    }
  }
}

void run_float64(const KernelCall& call) {
  const Matrices matrices(call);
  const int64_t width = double_kernels().panel_width;
  const int64_t columns = matrices.weights.columns;
  const int64_t panels = divide_up(columns, width);
  const int64_t row_blocks = divide_up(matrices.rows, most_rows);
  const int64_t work = (std::min(matrices.rows, most_rows) + 8) * width * matrices.weights.depth;
  const int64_t grain = divide_up(static_cast<int64_t>(task_work) / 2, work);
  parallel_ranges(matrices.batch * row_blocks * panels, grain, [&](int64_t begin, int64_t end, int) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t block = task / panels;
      const int64_t column = task % panels * width;
      multiply_block(call, matrices, block / row_blocks, share(matrices.rows, row_blocks, block % row_blocks),
                     {column, std::min(column + width, columns)});
    }
  });
}

}  // namespace

Kernel select_float64_matmul() { return {"matmul_float64", run_float64}; }

}  // namespace ebb::cpu
