// PoolGradient: the plain kernel, and the threading of the tuned one.
#include <cstring>
#include <utility>

#include "base/parallel.h"
#include "cpu/copy.h"
#include "cpu/float_kernels.h"
#include "cpu/pool_windows.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

using primitive::Pooling;
using PoolAxes = std::array<PoolAxis, 3>;
using Position = std::array<int64_t, 3>;

// The arrays of one call. Where the forward input is not given, the result stands in for it and is not read.
struct Operands {
  explicit Operands(const KernelCall& call)
      : pool(call.primitive.as<primitive::PoolGradient>().pool),
        incoming(call.inputs[0]),
        result(call.outputs[0]),
        input(pool.pooling == Pooling::maximum ? call.inputs[1] : result),
        input_axes(pool_axes(pool, input, incoming)),
        axes(pool_axes(pool, result, incoming)) {}

  const primitive::Pool& pool;
  const View& incoming;
  const View& result;
  const View& input;
  PoolAxes input_axes;
  PoolAxes axes;  // these have the result's strides for the input's
};

int64_t offset_of(const Position& position, const PoolAxes& axes,
                  int64_t PoolAxis::* stride = &PoolAxis::input_stride) {
  return position[0] * axes[0].*stride + position[1] * axes[1].*stride + position[2] * axes[2].*stride;
}

template <class Visitor>
void for_each_position(const std::array<Span, 3>& spans, const Visitor& visitor) {
  for (int64_t z = spans[0].first; z < spans[0].first + spans[0].count; ++z) {
    for (int64_t y = spans[1].first; y < spans[1].first + spans[1].count; ++y) {
      for (int64_t x = spans[2].first; x < spans[2].first + spans[2].count; ++x) visitor(Position{z, y, x});
    }
  }
}

std::array<Span, 3> whole(const PoolAxes& axes, int64_t PoolAxis::* extent) {
  return {Span{0, axes[0].*extent, 0}, Span{0, axes[1].*extent, 0}, Span{0, axes[2].*extent, 0}};
}

template <class T>
void run_plain_pool_gradient(const KernelCall& call) {
  const Operands operands(call);
  const PoolAxes& axes = operands.axes;
  const Walk planes(operands.result.shape(), {operands.result, operands.incoming, operands.input},
                    only(0) | only(1));
  planes.visit_in_parallel(
      {}, 16 * axes[0].input * axes[1].input * axes[2].input, [&](const Walk::Tile& plane) {
        T* result = &element_at<T>(operands.result.data, plane.offsets[0]);
        const T* input = &element_at<T>(operands.input.data, plane.offsets[2]);
        const auto input_at = [&](const Position& at) { return input[offset_of(at, operands.input_axes)]; };
        for_each_position(whole(axes, &PoolAxis::input),
                          [&](const Position& at) { result[offset_of(at, axes)] = 0; });
        for_each_position(whole(axes, &PoolAxis::output), [&](const Position& window) {
          const std::array spans = {span_at(axes[0], window[0]), span_at(axes[1], window[1]),
                                    span_at(axes[2], window[2])};
          const int64_t offset = offset_of(window, axes, &PoolAxis::output_stride) * int64_t{sizeof(T)};
          T share = element_at<T>(operands.incoming.data, plane.offsets[1] + offset) /
                    static_cast<T>(divisor(operands.pool.pooling, spans[0], spans[1], spans[2]));
          if (operands.pool.pooling != Pooling::maximum) {
            for_each_position(spans, [&](const Position& at) { result[offset_of(at, axes)] += share; });
            return;
          }
          T largest = std::numeric_limits<T>::lowest();
          for_each_position(spans, [&](const Position& at) { largest = std::max(largest, input_at(at)); });
          for_each_position(spans, [&](const Position& at) {
            if (input_at(at) == largest) result[offset_of(at, axes)] += std::exchange(share, 0);
          });
        });
      });
}

// Does some channels of one image. Each row of the result is zeroed just before its first window, so that it
// is still in the cache when the windows add to it.
void spread_image(const Operands& operands, int64_t image, int64_t first_channel, int64_t channels) {
  const auto start = [&](const View& view) {
    return view.as<float>() + image * view.strides()[0] + first_channel;
  };
  const PoolAxes& axes = operands.axes;
  const PoolAxes& input_axes = operands.input_axes;
  const PoolAxis& across = axes[2];
  const Pooling pooling = operands.pool.pooling;
  const auto kernel =
      pooling == Pooling::maximum ? pool_kernels().maximum_gradient : pool_kernels().average_gradient;
  const int64_t pitch = operands.result.layout->pitch();
  int64_t zeroed_pixels = 0;
  const auto zero_rows = [&](int64_t rows) {
    while (zeroed_pixels < rows * across.input) {
      const int64_t pixels = pitch == channels ? rows * across.input - zeroed_pixels : 1;
      std::memset(start(operands.result) + zeroed_pixels * pitch, 0,
                  static_cast<size_t>(pixels * channels) * sizeof(float));
      zeroed_pixels += pixels;
    }
  };
  for (int64_t row = 0; row < axes[0].output * axes[1].output; ++row) {
    const int64_t z = row / axes[1].output;
    const int64_t y = row % axes[1].output;
    const Span depth = span_at(axes[0], z);
    const Span height = span_at(axes[1], y);
    zero_rows((depth.first + depth.count - 1) * axes[1].input + height.first + height.count);
    for (int64_t x = 0; x < across.output;) {
      const Span width = span_at(across, x);
      const int64_t pixels = run_length(across, x);
      const int64_t step = pixels > 1 ? across.stride : 0;
      const Position corner = {depth.first, height.first, width.first};
      kernel({.forward = {.source = start(operands.input) + offset_of(corner, input_axes),
                          .target =
                              start(operands.incoming) + offset_of({z, y, x}, axes, &PoolAxis::output_stride),
                          .pixels = pixels,
                          .channels = channels,
                          .source_step = step * input_axes[2].input_stride,
                          .target_step = across.output_stride,
                          .depth = depth.count,
                          .height = height.count,
                          .width = width.count,
                          .depth_stride = input_axes[0].input_stride,
                          .height_stride = input_axes[1].input_stride,
                          .width_stride = input_axes[2].input_stride,
                          .divisor = static_cast<float>(divisor(pooling, depth, height, width))},
              .gradient = start(operands.result) + offset_of(corner, axes),
              .step = step * across.input_stride,
              .depth_stride = axes[0].input_stride,
              .height_stride = axes[1].input_stride,
              .width_stride = across.input_stride});
      x += pixels;
    }
  }
  zero_rows(axes[0].input * axes[1].input);
}

// Windows overlap, so threads share out images, and channels too when images are few.
void run_channels_last_pool_gradient(const KernelCall& call) {
  const Operands operands(call);
  const Shape& shape = operands.result.shape();
  const int64_t width = round_up(divide_up(shape[1], divide_up(thread_count(), shape[0])), 32);
  const int64_t slices = divide_up(shape[1], width);
  const int64_t cost = width * shape.product(2, shape.rank());
  parallel_ranges(shape[0] * slices, divide_up(parallel_grain, cost), [&](int64_t begin, int64_t end, int) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first = task % slices * width;
      spread_image(operands, task / slices, first, std::min(width, shape[1] - first));
    }
  });
}

}  // namespace

Arrangement arrange(const primitive::PoolGradient&, const KernelRequest& request) {
  if (request.inputs[0]->dtype == DType::float64) return {};
  return {.inputs = {Order::channels_last, Order::channels_last}, .output = Order::channels_last};
}

Kernel select(const primitive::PoolGradient&, const KernelRequest& request) {
  if (request.inputs[0]->dtype == DType::float64)
    return {"pool_gradient_float64", run_plain_pool_gradient<double>};
  return {"pool_gradient_channels_last", run_channels_last_pool_gradient, run_plain_pool_gradient<float>};
}

}  // namespace ebb::cpu
