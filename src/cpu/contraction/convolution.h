// Conv and its gradients as one problem, and the float32 algorithms for Conv and ConvInputGradient.
#pragma once

#include <optional>

#include "cpu/contraction/blocks.h"

namespace ebb::cpu {

// Output p and tap t meet at p * stride + t * dilation - pad, on an input whose elements lie `spread` apart.
struct ConvAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t pad = 0;
  int64_t dilation = 1;
  int64_t spread = 1;

  bool is_identity() const {
    return kernel == 1 && stride == 1 && spread == 1 && pad == 0 && input == output;
  }
};

// The outputs along `axis` at which `tap` reads inside the input, among those of `wanted`. The spread is 1.
Range reach_of_tap(const ConvAxis& axis, int64_t tap, Range wanted);

// The input's gradient is a convolution with the taps reversed, the channels' roles swapped, and the stride
// turned into a spread. The weight's gradient is described by the convolution that it belongs to.
struct Convolution {
  bool gradient = false;
  int64_t batch = 0;
  int64_t groups = 1;
  int64_t depth = 0;             // input channels in a group
  int64_t columns = 0;           // output channels in a group
  std::array<ConvAxis, 3> axes;  // in two dimensions, the first is the identity

  static Convolution of(const primitive::Window& window, int64_t groups, const Shape& input,
                        const Shape& weight, const Shape& output);
  static Convolution of(const KernelRequest& request);
  static Convolution of(const KernelCall& call);

  const ConvAxis& vertical() const { return axes[1]; }
  const ConvAxis& horizontal() const { return axes[2]; }
  bool is_planar() const { return axes[0].is_identity() && axes[0].input == 1; }
  bool is_depthwise() const { return groups > 1 && depth == 1 && columns == 1; }
  // Whether DepthwiseKernels serve these groups.
  bool has_narrow_groups() const {
    return groups > 1 && depth <= columns && (columns == 1 || columns == 2 || columns == 4);
  }
  // Whether the problem is planar, with this stride and dilation both ways.
  bool has_window(int64_t stride, int64_t dilation) const;
  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  int64_t output_pixels() const { return batch * axes[0].output * axes[1].output * axes[2].output; }

  // The first group's part of a row-major weight.
  RawWeights weights(const float* data) const;
  // One image of a planar problem's input.
  Image image(const KernelCall& call, int64_t index, const float* zeros) const;
};

// The call's channels-last output, with its epilogue.
Output conv_output(const KernelCall& call);

constexpr int64_t point_count(const WinogradForm& form) {
  return int64_t{form.tile_height + form.kernel_height - 1} * (form.tile_width + form.kernel_width - 1);
}

// How a Conv's or ConvInputGradient's weight is packed: as plain panels, or for one of winograd_forms, which
// the kernel names in tuning[0].
Packing direct_packing(const Convolution& conv);
Packing winograd_packing(const Convolution& conv, int form);

// Takes any problem.
Kernel select_direct(const Convolution& conv);

// For square filters of the common sizes and strides.
std::optional<Kernel> select_depthwise(const Convolution& conv);

// For the gradient of an input with a few channels. Empty if the direct algorithm is expected to be faster.
std::optional<Kernel> select_first_layer_gradient(const Convolution& conv);

// For inputs of a few channels, such as images. It reads any strides.
bool suits_first_layer(const primitive::Conv& conv, const Shape& input, const Shape& weight);
Kernel select_first_layer(const Convolution& conv);

// A first layer of stride 2 is also a convolution of stride 1 whose pixels are 2x2 squares, with channels
// in the order [channel][line][column]. These describe that problem, and copy its operands.
inline constexpr int64_t most_first_layer_channels = 7;
inline constexpr int64_t folded_pitch = 32;
Convolution folded(const Convolution& conv);
// Writes [height][width][folded_pitch], from the unfolded input's position (top, left) on.
void fold_input(const View& input, int64_t image, int64_t top, int64_t left, int64_t height, int64_t width,
                float* patch);
// Writes [column][folded channel][folded tap].
void fold_weights(const RawWeights& weights, int64_t kernel_width, float* result);

// Empty if the direct algorithm is expected to be faster.
std::optional<Kernel> select_winograd(const Convolution& conv, bool constant_weight);
std::optional<Kernel> select_folded_winograd(const Convolution& conv, bool constant_weight);

}  // namespace ebb::cpu
