// Where the windows of a Pool lie, for it and for its gradient.
#pragma once

#include <algorithm>
#include <array>

#include "tensor/primitives.h"

namespace ebb::cpu {

// One spatial axis. A pool over two axes gets a third, outermost, of extent 1.
struct PoolAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t pad = 0;
  int64_t input_stride = 0;  // in elements
  int64_t output_stride = 0;
};

// The part of one window that lies inside the input, along one axis.
struct Span {
  int64_t first;
  int64_t count;
  int64_t padded_count;
};

inline Span span_at(const PoolAxis& axis, int64_t position) {
  const int64_t start = position * axis.stride - axis.pad;
  const int64_t first = std::max<int64_t>(start, 0);
  const int64_t count = std::min(start + axis.kernel, axis.input) - first;
  return {count > 0 ? first : 0, std::max<int64_t>(count, 0),
          std::clamp<int64_t>(axis.input + axis.pad - start, 0, axis.kernel)};
}

inline std::array<PoolAxis, 3> pool_axes(const primitive::Pool& pool, const View& input, const View& output) {
  std::array<PoolAxis, 3> axes;
  const size_t count = pool.kernel.size();
  for (size_t i = 0; i < count; ++i) {
    axes[3 - count + i] = {input.shape()[2 + i],   output.shape()[2 + i], pool.kernel[i],
                           pool.window.stride[i],  pool.window.pad[i],    input.strides()[2 + i],
                           output.strides()[2 + i]};
  }
  return axes;
}

// What a window's sum is divided by. An empty window sums to zero, and stays so.
inline double divisor(primitive::Pooling pooling, const Span& depth, const Span& height, const Span& width) {
  using primitive::Pooling;
  if (pooling == Pooling::maximum || pooling == Pooling::sum) return 1;
  const auto count = [&](const Span& span) {
    return static_cast<double>(pooling == Pooling::average ? span.count : span.padded_count);
  };
  return std::max(count(depth) * count(height) * count(width), 1.0);
}

// How many positions from `position` on have windows of one size, which is then the whole kernel's.
inline int64_t run_length(const PoolAxis& axis, int64_t position) {
  if (span_at(axis, position).count != axis.kernel) return 1;
  return std::min((axis.input + axis.pad - axis.kernel) / axis.stride + 1, axis.output) - position;
}

}  // namespace ebb::cpu
