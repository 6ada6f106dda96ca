// The primitives that every operator is lowered to. Devices and gradients are written for these alone.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "tensor/expression.h"
#include "tensor/layout.h"

// Axes are never negative here. Inputs have one element type unless a comment says otherwise. The
// primitives from MatMul to CrossSums take float32 or float64 only.
namespace ebb::primitive {

// ---- Views. They only change strides, so no device implements them.

// Where strides cannot express it, the input is first copied to row-major order.
struct Reshape {
  Shape shape;
  bool operator==(const Reshape&) const = default;
};

// Output axis i is input axis axes[i].
struct Transpose {
  Dims axes;
  bool operator==(const Transpose&) const = default;
};

// Along each axis, shape[axis] elements from start[axis], step[axis] apart. Steps may be negative.
struct Slice {
  Dims start;
  Dims step;
  Shape shape;
  bool operator==(const Slice&) const = default;
};

struct Broadcast {
  Shape shape;
  bool operator==(const Broadcast&) const = default;
};

// ---- Creation and copies.

// Numbers from the host, in row-major order, converted to `type`.
struct Literal {
  TensorType type;
  std::vector<double> values;
  bool operator==(const Literal& other) const;
};

// 0, 1, ..., count - 1.
struct Iota {
  int64_t count = 0;
  DType dtype = DType::int64;
  bool operator==(const Iota&) const = default;
};

// (key): numbers that depend only on the key (two int64), the stream and their row-major position. float32
// and float64 are uniform in [0, 1), and int64 has 64 random bits.
struct Random {
  TensorType type;
  int64_t stream = 0;
  bool operator==(const Random&) const = default;
};

// Converts each element as ebb::convert does. With an unchanged type this is the copy between layouts.
struct Cast {
  DType dtype = DType::float32;
  bool operator==(const Cast&) const = default;
};

// An input may already lie in its place in the output, and is then left alone.
struct Concat {
  int axis = 0;
  bool operator==(const Concat&) const = default;
};

// Puts `value` before, after and between the elements along each axis. No count is negative.
struct Pad {
  Dims before;
  Dims after;
  Dims between;
  double value = 0;
  bool operator==(const Pad&) const = default;
};

// ---- Pointwise.

// Has at least one input, and broadcasts them as NumPy does. It computes in float (for float32 and the
// 16-bit floats), double or int64, and converts once at the end.
struct Map {
  Expression expression;
  bool operator==(const Map&) const = default;
};

// ---- Reductions. Reduced axes stay, with extent 1.

enum class Reduction : uint8_t { sum, product, maximum, minimum };

// Maximum and minimum pass NaN on. With nothing to reduce, the result is the reduction's identity.
struct Reduce {
  Reduction reduction = Reduction::sum;
  Dims axes;  // ascending
  bool operator==(const Reduce&) const = default;
};

// Each element reduced with all those before it on its line. The shape stays.
struct Scan {
  Reduction reduction = Reduction::sum;
  int axis = 0;
  bool operator==(const Scan&) const = default;
};

// The int64 index of the first largest or smallest element.
struct ArgReduce {
  bool largest = true;
  int axis = 0;
  bool operator==(const ArgReduce&) const = default;
};

// The int64 indices that sort each line. Equal elements keep their order, and NaN counts as largest.
struct Sort {
  int axis = 0;
  bool descending = false;
  bool operator==(const Sort&) const = default;
};

// ---- Indexing. Indices are int64 and have the data's rank. One outside [0, extent) is an IndexError.

// (data, indices): out[i, j, k] = data[i, indices[i, j, k], k] for axis 1. Other axes broadcast.
struct Gather {
  int axis = 0;
  bool operator==(const Gather&) const = default;
};

// (base, indices, updates): a copy of base, then out[i, indices[i, j, k], k] = (or +=) updates[i, j, k] for
// axis 1, in order of j. Updates match base on the other axes, and indices broadcast to the updates.
struct Scatter {
  int axis = 0;
  bool accumulate = false;
  bool operator==(const Scatter&) const = default;
};

// ---- Contractions.

// Work done on a contraction's sums before they are stored:
//   y = sum * scale + bias + residual;  y = y > 0 ? y : y * slope;  y = clamp(y, low, high).
// Each operand that is present follows the two main inputs, in the order of the flags below. The residual
// has the output's shape, and the others are vectors over the output's channels. NaN passes through.
struct Epilogue {
  bool scale = false;
  bool bias = false;
  bool residual = false;
  bool slope = false;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  int scale_input() const { return 2; }
  int bias_input() const { return scale_input() + int{scale}; }
  int residual_input() const { return bias_input() + int{bias}; }
  int slope_input() const { return residual_input() + int{residual}; }
  bool clamps() const { return low != Epilogue().low || high != Epilogue().high; }
  bool operator==(const Epilogue&) const = default;
};

// (..., M, K) times (..., K, N), with equal ranks and broadcast leading axes. The channels are N.
struct MatMul {
  Epilogue epilogue;
  bool operator==(const MatMul&) const = default;
};

// How a window moves over the two or three spatial axes of (batch, channels, spatial...). Output position p
// reads input positions p * stride - pad + k * dilation.
struct Window {
  Dims stride;
  Dims pad;
  Dims dilation;
  bool operator==(const Window&) const = default;
};

// (input, weight), where the weight is (output channels, input channels / groups, kernel...). Positions
// outside the input read zero.
struct Conv {
  Window window;
  int64_t groups = 1;
  Epilogue epilogue;
  bool operator==(const Conv&) const = default;
};

// (output gradient, weight): the gradient of Conv's input, which has `shape`. This is also deconvolution.
struct ConvInputGradient {
  Window window;
  int64_t groups = 1;
  Shape shape;
  bool operator==(const ConvInputGradient&) const = default;
};

// (input, output gradient): the gradient of Conv's weight, which has `shape`.
struct ConvWeightGradient {
  Window window;
  int64_t groups = 1;
  Shape shape;
  bool operator==(const ConvWeightGradient&) const = default;
};

// ---- Windows and fused primitives.

enum class Pooling : uint8_t {
  maximum,         // a window with no input in it gives the type's lowest value
  sum,             //
  average,         // divides by the positions inside the input
  padded_average,  // divides by the positions inside the input and its padding on both sides
};

// Dilation is 1. The output's spatial extents are given, so the last window may overhang the padding.
struct Pool {
  Pooling pooling = Pooling::maximum;
  Dims kernel;
  Window window;
  Dims output;
  bool operator==(const Pool&) const = default;
};

// (output gradient), or (output gradient, input) for a maximum: the gradient of Pool's input, which has
// `shape`. Of equal maxima in a window, the first in row-major order takes it all.
struct PoolGradient {
  Pool pool;
  Shape shape;
  bool operator==(const PoolGradient&) const = default;
};

struct Softmax {
  int axis = 0;
  bool logarithm = false;
  bool operator==(const Softmax&) const = default;
};

// (x, scale, shift) gives (y, mean, variance), where y = (x - mean) / sqrt(variance + epsilon) * scale +
// shift. The mean and the biased variance are over `axes`, which stay with extent 1. Scale and shift have
// x's rank and broadcast to it.
struct Norm {
  Dims axes;  // ascending
  double epsilon = 0;
  bool operator==(const Norm&) const = default;
};

// (x) gives (mean, biased variance) over `axes`, which stay with extent 1.
struct Moments {
  Dims axes;  // ascending
  bool operator==(const Moments&) const = default;
};

// (x, centre, others...) gives (sum of g, sum of g * (x - centre)) over `axes`, which stay with extent 1:
// the two sums in the gradient of a normalisation, in one pass. g is `expression` of the inputs, x and centre
// included. The centre has the results' shape, and the others broadcast to x.
struct CrossSums {
  Dims axes;  // ascending
  Expression expression;
  bool operator==(const CrossSums&) const = default;
};

// ---- Escape.

// Host code over row-major arrays of any types, for the few operators that are really algorithms. It must
// write every output element, and depend on nothing but its inputs and what it captured.
struct HostCall {
  using Body = std::function<void(std::span<const View> inputs, std::span<const View> outputs)>;

  const char* name = "";
  std::vector<TensorType> outputs;
  std::shared_ptr<const Body> body;
  bool operator==(const HostCall&) const = default;
};

}  // namespace ebb::primitive
