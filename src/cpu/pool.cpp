// Pool: the plain kernel, and the threading of the tuned one.
#include "base/parallel.h"
#include "cpu/copy.h"
#include "cpu/fold.h"
#include "cpu/pool_windows.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

using primitive::Pooling;

template <class T>
T pool_window(Pooling pooling, const T* plane, const std::array<PoolAxis, 3>& axes,
              const std::array<Span, 3>& spans) {
  double total = pooling == Pooling::maximum ? std::numeric_limits<T>::lowest() : 0;
  for (int64_t z = spans[0].first; z < spans[0].first + spans[0].count; ++z) {
    for (int64_t y = spans[1].first; y < spans[1].first + spans[1].count; ++y) {
      for (int64_t x = spans[2].first; x < spans[2].first + spans[2].count; ++x) {
        const double value =
            plane[z * axes[0].input_stride + y * axes[1].input_stride + x * axes[2].input_stride];
        // MXNet quirk: the maximum passes over NaN.
        total = pooling == Pooling::maximum ? std::max(total, value) : total + value;
      }
    }
  }
  return static_cast<T>(total / divisor(pooling, spans[0], spans[1], spans[2]));
}

template <class T>
void run_plain_pool(const KernelCall& call) {
  const auto& pool = call.primitive.as<primitive::Pool>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  const auto axes = pool_axes(pool, input, output);
  const Walk planes(output.shape(), {output, input}, only(0) | only(1));
  planes.visit_in_parallel(
      {}, 16 * axes[0].output * axes[1].output * axes[2].output, [&](const Walk::Tile& plane) {
        const T* source = reinterpret_cast<const T*>(input.data + plane.offsets[1]);
        T* target = reinterpret_cast<T*>(output.data + plane.offsets[0]);
        for (int64_t z = 0; z < axes[0].output; ++z) {
          for (int64_t y = 0; y < axes[1].output; ++y) {
            for (int64_t x = 0; x < axes[2].output; ++x) {
              target[z * axes[0].output_stride + y * axes[1].output_stride + x * axes[2].output_stride] =
                  pool_window(pool.pooling, source, axes,
                              {span_at(axes[0], z), span_at(axes[1], y), span_at(axes[2], x)});
            }
          }
        }
      });
}

void run_channels_last_pool(const KernelCall& call) {
  const auto& pool = call.primitive.as<primitive::Pool>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  const auto axes = pool_axes(pool, input, output);
  const PoolAxis& across = axes[2];
  const int64_t channels = input.shape()[1];
  const auto kernel = pool.pooling == Pooling::maximum ? pool_kernels().maximum : pool_kernels().average;

  const auto pool_row = [&](int64_t image, int64_t z, int64_t y) {
    const Span depth = span_at(axes[0], z);
    const Span height = span_at(axes[1], y);
    const float* source = input.as<float>() + image * input.strides()[0] +
                          depth.first * axes[0].input_stride + height.first * axes[1].input_stride;
    float* target = output.as<float>() + image * output.strides()[0] + z * axes[0].output_stride +
                    y * axes[1].output_stride;
    for (int64_t x = 0; x < across.output;) {
      const Span width = span_at(across, x);
      const int64_t pixels = run_length(across, x);
      kernel({.source = source + width.first * across.input_stride,
              .target = target + x * across.output_stride,
              .pixels = pixels,
              .channels = channels,
              .source_step = pixels > 1 ? across.stride * across.input_stride : 0,
              .target_step = across.output_stride,
              .depth = depth.count,
              .height = height.count,
              .width = width.count,
              .depth_stride = axes[0].input_stride,
              .height_stride = axes[1].input_stride,
              .width_stride = across.input_stride,
              .divisor = static_cast<float>(divisor(pool.pooling, depth, height, width))});
      x += pixels;
    }
  };
  const int64_t rows_per_image = axes[0].output * axes[1].output;
  int64_t row_cost = std::min(across.output * channels, 4 * parallel_grain);
  for (const PoolAxis& axis : axes) row_cost *= std::min<int64_t>(axis.kernel, 64);
  parallel_ranges(input.shape()[0] * rows_per_image, divide_up(4 * parallel_grain, row_cost),
                  [&](int64_t begin, int64_t end, int) {
                    for (int64_t row = begin; row < end; ++row) {
                      pool_row(row / rows_per_image, row % rows_per_image / axes[1].output,
                               row % axes[1].output);
                    }
                  });
}

// Whether there is one window, and it covers the input.
bool is_global(const primitive::Pool& pool, const Layout& input) {
  for (size_t i = 0; i < pool.kernel.size(); ++i) {
    if (pool.output[i] != 1 || pool.kernel[i] - pool.window.pad[i] < input.shape[2 + i]) return false;
  }
  return true;
}

void run_global_pool(const KernelCall& call) {
  const auto& pool = call.primitive.as<primitive::Pool>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  const auto axes = pool_axes(pool, input, output);
  const double count = divisor(pool.pooling, span_at(axes[0], 0), span_at(axes[1], 0), span_at(axes[2], 0));
  const Walk kept(output.shape(), {input, output});
  fold_groups(pool.pooling == Pooling::maximum ? Fold::maximum_number : Fold::sum, input,
              ~(only(0) | only(1)), kept, call.scratch,
              [&](const Walk::Tile& groups, const double* totals, const double*) {
                for (int64_t i = 0; i < groups.columns; ++i) {
                  element_at<float>(output.data, groups.offsets[1] + i * kept.column_stride(1)) =
                      static_cast<float>(totals[i] / count);
                }
              });
}

}  // namespace

Arrangement arrange(const primitive::Pool& pool, const KernelRequest& request) {
  const Layout& input = *request.inputs[0];
  if (input.dtype == DType::float64 || is_global(pool, input)) return {.output = Order::any};
  return {.inputs = {Order::channels_last}, .output = Order::channels_last};
}

Kernel select(const primitive::Pool& pool, const KernelRequest& request) {
  const Layout& input = *request.inputs[0];
  if (input.dtype == DType::float64) return {"pool_float64", run_plain_pool<double>};
  if (input.shape.elements() == 0) return {"pool_float32", run_plain_pool<float>};
  if (is_global(pool, input))
    return {"pool_global", run_global_pool, run_plain_pool<float>, fold_scratch_bytes(input)};
  return {"pool_channels_last", run_channels_last_pool, run_plain_pool<float>};
}

}  // namespace ebb::cpu
