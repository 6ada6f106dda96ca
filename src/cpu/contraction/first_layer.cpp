// Convolution over a few channels, where a tap is too short a run for the indirect tile. Each task copies a
// band of the input with its padding, so that one list of offsets describes every window.
#include <cstring>

#include "cpu/contraction/convolution.h"

namespace ebb::cpu {
namespace {

constexpr int64_t most_band_lines = 4;  // of output
constexpr double most_band_floats = 1 << 22;

int64_t span(const ConvAxis& axis, int64_t outputs) {
  return (outputs - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
}

class FirstLayer {
 public:
  explicit FirstLayer(const Convolution& conv)
      : conv_(conv),
        bands_(divide_up(conv.vertical().output, most_band_lines)),
        height_(span(conv.vertical(), divide_up(conv.vertical().output, bands_))),
        width_(span(conv.horizontal(), conv.horizontal().output)) {}

  size_t scratch_bytes() const {
    return scratch_for_workers([&](Carver& carver) { carve(carver); });
  }

  void run(const KernelCall& call) const {
    const ConvAxis& y = conv_.vertical();
    const ConvAxis& x = conv_.horizontal();
    const Output output = conv_output(call);
    const int64_t depth = conv_.taps() * conv_.depth;
    run_blocks(call, conv_.batch * bands_, 1, [&](const BlockTask& task) {
      Carver carver(task.scratch);
      const auto [band, offsets] = carve(carver);
      const int64_t image = task.row_block / bands_;
      const Range lines = share(y.output, bands_, task.row_block % bands_);
      copy_band(call.inputs[0], image, lines.begin * y.stride - y.pad, band);
      list_offsets(offsets);
      for (int64_t line = lines.begin; line < lines.end; ++line) {
        gemm_kernels().multiply({.rows = x.output,
                                 .depth = depth,
                                 .columns = conv_.columns,
                                 .input = band + (line - lines.begin) * y.stride * width_,
                                 .input_pitch = x.stride,
                                 .offsets = offsets,
                                 .weights = reinterpret_cast<const float*>(call.packed),
                                 .panel_stride = depth * gemm_kernels().panel_width,
                                 .output = part_from(output, (image * y.output + line) * x.output, 0)});
      }
    });
  }

 private:
  std::pair<float*, int32_t*> carve(Carver& carver) const {
    return {carver.take<float>(conv_.depth * height_ * width_),
            carver.take<int32_t>(conv_.taps() * conv_.depth)};
  }

  void list_offsets(int32_t* offsets) const {
    const ConvAxis& y = conv_.vertical();
    const ConvAxis& x = conv_.horizontal();
    for (int64_t row = 0; row < y.kernel; ++row) {
      for (int64_t column = 0; column < x.kernel; ++column) {
        for (int64_t channel = 0; channel < conv_.depth; ++channel) {
          *offsets++ =
              static_cast<int32_t>((channel * height_ + row * y.dilation) * width_ + column * x.dilation);
        }
      }
    }
  }

  void copy_band(const View& input, int64_t image, int64_t top, float* band) const {
    const Dims& strides = input.strides();
    const int64_t left = std::min(conv_.horizontal().pad, width_);
    const int64_t count = std::min(conv_.horizontal().input, width_ - left);
    std::fill_n(band, conv_.depth * height_ * width_, 0.0F);
    for (int64_t channel = 0; channel < conv_.depth; ++channel) {
      for (int64_t y = std::max<int64_t>(top, 0); y < std::min(top + height_, conv_.vertical().input); ++y) {
        const float* source = input.as<float>() + image * strides[0] + channel * strides[1] + y * strides[2];
        float* line = band + (channel * height_ + y - top) * width_ + left;
        if (strides[3] == 1) {
          std::memcpy(line, source, count * sizeof(float));
        } else {
          for (int64_t x = 0; x < count; ++x) line[x] = source[x * strides[3]];
        }
      }
    }
  }

  Convolution conv_;
  int64_t bands_;  // in one image
  // Of each channel's plane in a band.
  int64_t height_;
  int64_t width_;
};

}  // namespace

bool suits_first_layer(const primitive::Conv& conv, const Shape& input, const Shape& weight) {
  if (input.rank() != 4 || conv.groups != 1 || input[1] > most_first_layer_channels) return false;
  const auto real = [](int64_t value) { return static_cast<double>(value); };
  const primitive::Window& window = conv.window;
  const double height = most_band_lines * real(window.stride[0]) + real(weight[2]) * real(window.dilation[0]);
  return real(input[1]) * height * (real(input[3]) + 2 * real(window.pad[1])) <= most_band_floats;
}

Convolution folded(const Convolution& conv) {
  Convolution result = conv;
  result.depth *= 4;
  for (ConvAxis* axis : {&result.axes[1], &result.axes[2]}) {
    axis->kernel = divide_up(axis->kernel, 2);
    axis->stride = 1;
  }
  return result;
}

void fold_input(const View& input, int64_t image, int64_t top, int64_t left, int64_t height, int64_t width,
                float* patch) {
  const Shape& shape = input.shape();
  const Dims& strides = input.strides();
  const int64_t stride = strides[3];
  const int64_t input_width = shape[3];
  const bool in_pairs = stride == 1 && left >= 0 && left + 2 * width <= input_width;
  for (int64_t channel = 0; channel < shape[1]; ++channel) {
    const float* plane = input.as<float>() + image * strides[0] + channel * strides[1];
    for (int64_t y = 0; y < 2 * height; ++y) {
      float* line = patch + y / 2 * width * folded_pitch + channel * 4 + y % 2 * 2;
      const float* source = top + y >= 0 && top + y < shape[2] ? plane + (top + y) * strides[2] : nullptr;
      if (source != nullptr && in_pairs) {
#pragma GCC unroll 4
        for (int64_t x = 0; x < width; ++x)
          std::memcpy(line + x * folded_pitch, source + left + 2 * x, 2 * sizeof(float));
        continue;
      }
      for (int64_t x = 0; x < 2 * width; ++x) {
        const bool inside = source != nullptr && left + x >= 0 && left + x < input_width;
        line[x / 2 * folded_pitch + x % 2] = inside ? source[(left + x) * stride] : 0;
      }
    }
  }
}

void fold_weights(const RawWeights& weights, int64_t kernel_width, float* result) {
  const int64_t width = divide_up(kernel_width, 2);
  const int64_t taps = divide_up(weights.taps / kernel_width, 2) * width;
  std::fill_n(result, weights.columns * weights.depth * 4 * taps, 0.0F);
  for (int64_t filter = 0; filter < weights.columns * weights.depth; ++filter) {
    const float* source = weights.data + filter * weights.taps;
    for (int64_t y = 0; y * kernel_width < weights.taps; ++y) {
      for (int64_t x = 0; x < kernel_width; ++x) {
        result[(filter * 4 + y % 2 * 2 + x % 2) * taps + y / 2 * width + x / 2] = *source++;
      }
    }
  }
}

Kernel select_first_layer(const Convolution& conv) {
  return {.name = "conv_first_layer",
          .run = [](const KernelCall& call) { FirstLayer(Convolution::of(call)).run(call); },
          .scratch_bytes = FirstLayer(conv).scratch_bytes(),
          .packing = direct_packing(conv)};
}

}  // namespace ebb::cpu
