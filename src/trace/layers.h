// Contractions, windows and normalisation on values. They take any element type: 16-bit floats are computed
// in float32, and integers in float64.
#pragma once

#include "tensor/primitives.h"
#include "trace/value.h"

namespace ebb {

using primitive::Pooling;
using primitive::Window;

// (..., M, K) times (..., K, N), with leading axes broadcast, plus an optional bias of length N.
Value matmul(const Value& a, const Value& b, const Value& bias = {});

// These take (batch, channels, spatial...) with one to three spatial axes.
// The weight is (output channels, input channels / groups, kernel...).
Value conv(const Value& x, const Value& weight, const Window& window, int64_t groups, const Value& bias = {});
// The gradient of conv()'s input, which has `input_shape`. This is also deconvolution.
Value conv_input_gradient(const Value& gradient, const Value& weight, const Window& window, int64_t groups,
                          const Shape& input_shape);
// The gradient of conv()'s weight, which has `weight_shape`, for two or three spatial axes.
Value conv_weight_gradient(const Value& x, const Value& gradient, const Window& window, int64_t groups,
                           const Shape& weight_shape);
// `output` gives the result's spatial extents.
Value pool(const Value& x, Pooling pooling, const Dims& kernel, const Dims& stride, const Dims& pad,
           const Dims& output);

Value softmax(const Value& x, int64_t axis);
Value log_softmax(const Value& x, int64_t axis);

struct Normalized {
  Value output;
  Value mean;      // the reduced axes stay, with extent 1
  Value variance;  // biased
};

// (x - mean) / sqrt(variance + epsilon) * scale + shift. Scale and shift have x's rank and broadcast to it.
// For 16-bit floats the statistics stay in float32. Where scale and shift are constant along `axes`, as in
// BatchNorm, this is one pass for the statistics and a formula that fuses with its readers.
Normalized normalize(const Value& x, const Dims& axes, const Value& scale, const Value& shift,
                     double epsilon);

}  // namespace ebb
