// A MatMul's operands, as a batch of two-dimensional products.
#pragma once

#include "cpu/contraction/blocks.h"

namespace ebb::cpu {

// `batch` products of a (rows, depth) input and (depth, columns) weights.
struct Matrices {
  const Layout& a;
  const Layout& b;
  const Shape& shape;  // the output's
  int batch_axes = 0;
  int64_t batch = 1;
  int64_t rows = 0;
  int64_t row_stride = 0;
  int64_t depth_stride = 0;
  RawWeights weights;  // without their data

  Matrices(const Layout& left, const Layout& right, const Shape& output)
      : a(left), b(right), shape(output), batch_axes(output.rank() - 2) {
    const int last = batch_axes + 1;
    rows = a.shape[last - 1];
    row_stride = a.strides[last - 1];
    weights = {.depth = a.shape[last],
               .columns = b.shape[last],
               .depth_stride = a.shape[last] == 1 ? 1 : b.strides[last - 1],
               .column_stride = b.shape[last] == 1 ? 1 : b.strides[last]};
    depth_stride = weights.depth == 1 ? 1 : a.strides[last];
    // Leading axes that share the weights, and step evenly through the input, only add rows.
    for (; batch_axes > 0; --batch_axes) {
      const int axis = batch_axes - 1;
      if (shape[axis] == 1) continue;
      if (step(b, axis) != 0 || (rows > 1 && step(a, axis) != rows * row_stride)) break;
      if (rows == 1) row_stride = step(a, axis);
      rows *= shape[axis];
    }
    batch = shape.product(0, batch_axes);
  }

  explicit Matrices(const KernelCall& call)
      : Matrices(*call.inputs[0].layout, *call.inputs[1].layout, call.outputs[0].shape()) {}

  static int64_t step(const Layout& layout, int axis) {
    return layout.shape[axis] == 1 ? 0 : layout.strides[axis];
  }

  bool shares_weights() const {
    for (int axis = 0; axis < batch_axes; ++axis) {
      if (step(b, axis) != 0) return false;
    }
    return true;
  }

  int64_t offset(const Layout& layout, int64_t index) const {
    int64_t result = 0;
    for (int axis = batch_axes - 1; axis >= 0; --axis) {
      result += index % shape[axis] * step(layout, axis);
      index /= shape[axis];
    }
    return result;
  }
};

Kernel select_float64_matmul();

}  // namespace ebb::cpu
