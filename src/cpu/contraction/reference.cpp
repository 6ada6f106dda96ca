#include "cpu/contraction/reference.h"

#include "base/parallel.h"

namespace ebb::cpu {
namespace {

using primitive::Epilogue;
using primitive::Window;
using Point = std::array<int64_t, 3>;

// The spatial part of `dims`, which starts at `first`, with `filler` in front if it has only two axes.
Point spatial(const Dims& dims, size_t first, int64_t filler) {
  Point point{filler, filler, filler};
  std::copy_backward(dims.begin() + first, dims.end(), point.end());
  return point;
}

int64_t volume(const Point& extent) { return extent[0] * extent[1] * extent[2]; }
int64_t dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Point point_at(int64_t index, const Point& extent) {
  return {index / extent[2] / extent[1], index / extent[2] % extent[1], index % extent[2]};
}

// The offset of the element with this row-major index, counting only the first `rank` axes of `shape`.
// The view broadcasts to `shape`.
int64_t offset_of(const View& view, const Shape& shape, int rank, int64_t index) {
  int64_t offset = 0;
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (view.shape()[axis] != 1) offset += index % shape[axis] * view.strides()[axis];
    index /= shape[axis];
  }
  return offset;
}

template <class T>
double sum_products(const T* a, int64_t a_stride, const T* b, int64_t b_stride, int64_t count) {
  // Two sums, because each addition would wait for the one before it.
  double even = 0;
  double odd = 0;
  for (int64_t i = 0; i + 1 < count; i += 2) {
    even += double{a[i * a_stride]} * b[i * b_stride];
    odd += double{a[(i + 1) * a_stride]} * b[(i + 1) * b_stride];
  }
  if (count % 2 != 0) even += double{a[(count - 1) * a_stride]} * b[(count - 1) * b_stride];
  return even + odd;
}

// Stores sum(index), after the epilogue, at each row-major index of the output.
template <class T>
void store_sums(const KernelCall& call, const Epilogue& epilogue, int channel_axis,
                FunctionRef<double(int64_t)> sum) {
  const View& output = call.outputs[0];
  const Shape& shape = output.shape();
  const int64_t channel_period = shape.product(channel_axis + 1, shape.rank());
  parallel_ranges(shape.elements(), 256, [&](int64_t begin, int64_t end, int) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t channel = index / channel_period % shape[channel_axis];
      const auto of_channel = [&](int input) { return call.inputs[input].as<T>()[channel]; };
      double y = sum(index);
      if (epilogue.scale) y *= of_channel(epilogue.scale_input());
      if (epilogue.bias) y += of_channel(epilogue.bias_input());
      if (epilogue.residual) {
        const View& residual = call.inputs[epilogue.residual_input()];
        y += residual.as<T>()[offset_of(residual, shape, shape.rank(), index)];
      }
      if (epilogue.slope && !(y > 0)) y *= of_channel(epilogue.slope_input());
      if (y < epilogue.low) y = epilogue.low;
      if (y > epilogue.high) y = epilogue.high;
      output.as<T>()[offset_of(output, shape, shape.rank(), index)] = static_cast<T>(y);
    }
  });
}

template <class T>
void matmul(const KernelCall& call) {
  const View& a = call.inputs[0];
  const View& b = call.inputs[1];
  const Shape& shape = call.outputs[0].shape();
  const int last = shape.rank() - 1;
  const int64_t depth = a.shape()[last];
  store_sums<T>(call, call.primitive.as<primitive::MatMul>().epilogue, last, [&](int64_t index) {
    if (depth == 0) return 0.0;
    const int64_t row = index / shape[last];
    const T* left = a.as<T>() + offset_of(a, shape, last, row);
    const T* right = b.as<T>() + offset_of(b, shape, last - 1, row / shape[last - 1]) +
                     index % shape[last] * b.strides()[last];
    return sum_products(left, a.strides()[last], right, b.strides()[last - 1], depth);
  });
}

// The gradient pairs the same positions and taps as the convolution does, but sums towards the input.
template <class T>
void convolve(const KernelCall& call, const Window& window, int64_t groups, const Epilogue& epilogue,
              bool gradient) {
  const View& source = call.inputs[0];
  const View& weight = call.inputs[1];
  const Shape& shape = call.outputs[0].shape();
  const Point stride = spatial(window.stride, 0, 1);
  const Point pad = spatial(window.pad, 0, 0);
  const Point dilation = spatial(window.dilation, 0, 1);
  const Point extent = spatial(shape, 2, 1);
  const Point kernel = spatial(weight.shape(), 2, 1);
  const Point weight_strides = spatial(weight.strides(), 2, 0);
  const Point source_extent = spatial(source.shape(), 2, 1);
  const Point source_strides = spatial(source.strides(), 2, 0);
  const int64_t depth = source.shape()[1] / groups;
  const int64_t width = shape[1] / groups;

  // Where the tap reads along one axis, or -1.
  const auto source_position = [&](int axis, int64_t position, int64_t tap) -> int64_t {
    const int64_t shift = tap * dilation[axis] - pad[axis];
    if (gradient && (position - shift) % stride[axis] != 0) return -1;
    const int64_t result = gradient ? (position - shift) / stride[axis] : position * stride[axis] + shift;
    return result < source_extent[axis] ? result : -1;
  };

  store_sums<T>(call, epilogue, 1, [&](int64_t index) {
    if (depth == 0) return 0.0;
    const Point position = point_at(index % volume(extent), extent);
    const int64_t channel = index / volume(extent) % shape[1];
    const int64_t first = channel / width * depth;
    const int64_t image =
        index / volume(extent) / shape[1] * source.strides()[0] + first * source.strides()[1];
    const int64_t filter = gradient ? first * weight.strides()[0] + channel % width * weight.strides()[1]
                                    : channel * weight.strides()[0];
    double sum = 0;
    Point tap{};
    Point from{};
    for (tap[0] = 0; tap[0] < kernel[0]; ++tap[0]) {
      from[0] = source_position(0, position[0], tap[0]);
      for (tap[1] = 0; from[0] >= 0 && tap[1] < kernel[1]; ++tap[1]) {
        from[1] = source_position(1, position[1], tap[1]);
        for (tap[2] = 0; from[1] >= 0 && tap[2] < kernel[2]; ++tap[2]) {
          from[2] = source_position(2, position[2], tap[2]);
          if (from[2] < 0) continue;
          sum += sum_products(source.as<T>() + image + dot(from, source_strides), source.strides()[1],
                              weight.as<T>() + filter + dot(tap, weight_strides),
                              weight.strides()[gradient ? 0 : 1], depth);
        }
      }
    }
    return sum;
  });
}

template <class T>
void correlate(const KernelCall& call) {
  const auto& conv = call.primitive.as<primitive::ConvWeightGradient>();
  const View& input = call.inputs[0];
  const View& gradient = call.inputs[1];
  const Point stride = spatial(conv.window.stride, 0, 1);
  const Point pad = spatial(conv.window.pad, 0, 0);
  const Point dilation = spatial(conv.window.dilation, 0, 1);
  const Point kernel = spatial(conv.shape, 2, 1);
  const Point input_extent = spatial(input.shape(), 2, 1);
  const Point input_strides = spatial(input.strides(), 2, 0);
  const Point extent = spatial(gradient.shape(), 2, 1);
  const Point gradient_strides = spatial(gradient.strides(), 2, 0);
  const int64_t depth = conv.shape[1];

  const View& output = call.outputs[0];
  // Several channels are summed together, since they usually lie side by side.
  constexpr int64_t together = 128;

  const auto sum_channels = [&](int64_t filter, const Point& tap, int64_t first, int64_t count) {
    std::array<double, together> sums{};
    const int64_t step = input.strides()[1];
    const int64_t channel = filter / (conv.shape[0] / conv.groups) * depth + first;
    const auto inside = [&](const Point& from, int axis) {
      return from[axis] >= 0 && from[axis] < input_extent[axis];
    };
    for (int64_t line = 0; line < input.shape()[0] * extent[0] * extent[1]; ++line) {
      const int64_t image = line / extent[1] / extent[0];
      for (Point position{line / extent[1] % extent[0], line % extent[1], 0}; position[2] < extent[2];
           ++position[2]) {
        const auto along = [&](int axis) {
          return position[axis] * stride[axis] + tap[axis] * dilation[axis] - pad[axis];
        };
        const Point from{along(0), along(1), along(2)};
        if (!inside(from, 0) || !inside(from, 1) || !inside(from, 2)) continue;
        const T* pixel =
            input.as<T>() + image * input.strides()[0] + channel * step + dot(from, input_strides);
        const double factor =
            gradient.as<T>()[image * gradient.strides()[0] + filter * gradient.strides()[1] +
                             dot(position, gradient_strides)];
        for (int64_t i = 0; i < count; ++i) sums[i] += factor * pixel[i * step];
      }
    }
    T* result = output.as<T>() + filter * output.strides()[0] + dot(tap, spatial(output.strides(), 2, 0));
    for (int64_t i = 0; i < count; ++i) result[(first + i) * output.strides()[1]] = static_cast<T>(sums[i]);
  };

  parallel_ranges(conv.shape[0] * volume(kernel), 4, [&](int64_t begin, int64_t end, int) {
    for (int64_t index = begin; index < end; ++index) {
      for (int64_t first = 0; first < depth; first += together) {
        sum_channels(index / volume(kernel), point_at(index % volume(kernel), kernel), first,
                     std::min(together, depth - first));
      }
    }
  });
}

bool is_double(const KernelCall& call) { return call.outputs[0].dtype() == DType::float64; }

}  // namespace

void reference_matmul(const KernelCall& call) { (is_double(call) ? matmul<double> : matmul<float>)(call); }

void reference_conv(const KernelCall& call) {
  const auto& conv = call.primitive.as<primitive::Conv>();
  (is_double(call) ? convolve<double> : convolve<float>)(call, conv.window, conv.groups, conv.epilogue,
                                                         false);
}

void reference_conv_input_gradient(const KernelCall& call) {
  const auto& conv = call.primitive.as<primitive::ConvInputGradient>();
  (is_double(call) ? convolve<double> : convolve<float>)(call, conv.window, conv.groups, {}, true);
}

void reference_conv_weight_gradient(const KernelCall& call) {
  (is_double(call) ? correlate<double> : correlate<float>)(call);
}

}  // namespace ebb::cpu
