#include "cpu/contraction/convolution.h"

#include "cpu/contraction/reference.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

using primitive::Conv;
using primitive::ConvInputGradient;

int64_t groups_of(const Primitive& primitive) {
  const auto* conv = primitive.get_if<Conv>();
  return conv != nullptr ? conv->groups : primitive.as<ConvInputGradient>().groups;
}

Convolution describe(const Primitive& primitive, const Shape& input, const Shape& weight,
                     const Shape& output) {
  if (const auto* conv = primitive.get_if<Conv>()) {
    return Convolution::of(conv->window, conv->groups, input, weight, output);
  }
  const auto& gradient = primitive.as<ConvInputGradient>();
  Convolution conv = Convolution::of(gradient.window, gradient.groups, input, weight, output);
  conv.gradient = true;
  for (ConvAxis& axis : conv.axes) {
    std::swap(axis.stride, axis.spread);
    axis.pad = (axis.kernel - 1) * axis.dilation - axis.pad;
  }
  return conv;
}

// A gradient's filters are not evenly spaced across groups, so they are packed one at a time.
void pack_narrow_gradient(const RawWeights& weights, int64_t groups, float* packed) {
  const int64_t width = gemm_kernels().panel_width;
  const int64_t rows = weights.taps * weights.depth;
  const int64_t columns = groups * weights.columns;
  for (int64_t column = 0; column < round_up(columns, width); ++column) {
    const int64_t filter =
        column / weights.columns * rows * weights.columns + column % weights.columns * weights.column_stride;
    float* result = packed + column / width * rows * width + column % width;
    for (int64_t tap = 0; tap < weights.taps; ++tap) {
      for (int64_t k = 0; k < weights.depth; ++k, result += width) {
        *result = column < columns ? weights.data[filter + k * weights.depth_stride - tap] : 0;
      }
    }
  }
}

template <bool Winograd>
void pack_weight(const Primitive& primitive, const Kernel& kernel, const View& source, std::byte* packed) {
  const Shape& shape = source.shape();
  int64_t groups = groups_of(primitive);
  const int64_t group_stride = shape.elements() / groups;
  // Only its channels and its taps matter.
  Convolution conv{primitive.get_if<ConvInputGradient>() != nullptr, 1, groups, shape[1], shape[0] / groups};
  conv.axes[2].kernel = shape.product(2, shape.rank());
  if (conv.gradient) std::swap(conv.depth, conv.columns);
  RawWeights weights = conv.weights(source.as<float>());
  if (conv.has_narrow_groups()) {
    if (conv.gradient && !conv.is_depthwise())
      return pack_narrow_gradient(weights, groups, reinterpret_cast<float*>(packed));
    weights.columns *= std::exchange(groups, 1);
  }
  const int64_t panels = groups * divide_up(weights.columns, gemm_kernels().panel_width);
  pack_panels(
      weights, groups, group_stride, static_cast<int64_t>(kernel.packing.bytes / sizeof(float)) / panels,
      Winograd ? winograd_kernels().forms[kernel.tuning[0]].weights : gemm_kernels().pack_panel, packed);
}

Packing packing(const Convolution& conv, int64_t points, int form) {
  const int64_t width = gemm_kernels().panel_width;
  const int64_t columns = conv.has_narrow_groups() ? round_up(conv.groups * conv.columns, width)
                                                   : conv.groups * round_up(conv.columns, width);
  return {.input = 1,
          .format = packing_format(2 * (form + 2) + (conv.gradient ? 1 : 0), conv.groups),
          .bytes = columns * conv.depth * points * sizeof(float),
          .pack = form < 0 ? pack_weight<false> : pack_weight<true>};
}

// The plain kernel serves float64, and problems with nothing to sum.
Kernel select_convolution(const KernelRequest& request, const Kernel& plain, bool first_layer) {
  const Layout& input = *request.inputs[0];
  if (input.dtype != DType::float32 || input.shape.elements() == 0 ||
      request.inputs[1]->shape.elements() == 0 || request.outputs[0]->shape.elements() == 0) {
    return plain;
  }
  const Convolution conv = Convolution::of(request);
  const bool constant_weight = (request.constant_inputs & 2) != 0;
  std::optional<Kernel> kernel =
      first_layer ? select_folded_winograd(conv, constant_weight) : select_depthwise(conv);
  if (!kernel && !first_layer) kernel = select_winograd(conv, constant_weight);
  if (!kernel) kernel = select_first_layer_gradient(conv);
  if (!kernel) kernel = first_layer ? select_first_layer(conv) : select_direct(conv);
  kernel->reference = plain.run;
  return *kernel;
}

bool is_first_layer(const Conv& conv, const KernelRequest& request) {
  return suits_first_layer(conv, request.inputs[0]->shape, request.inputs[1]->shape);
}

}  // namespace

Range reach_of_tap(const ConvAxis& axis, int64_t tap, Range wanted) {
  const int64_t origin = tap * axis.dilation - axis.pad;
  const auto first_at = [&](int64_t position) {
    const int64_t distance = std::max<int64_t>(position - origin, 0);
    return std::clamp(axis.stride == 1 ? distance : divide_up(distance, axis.stride), wanted.begin,
                      wanted.end);
  };
  return {first_at(0), first_at(axis.input)};
}

Convolution Convolution::of(const primitive::Window& window, int64_t groups, const Shape& input,
                            const Shape& weight, const Shape& output) {
  Convolution conv{false, input[0], groups, input[1] / groups, output[1] / groups};
  const size_t rank = window.stride.size();
  for (size_t i = 0; i < rank; ++i) {
    conv.axes[3 - rank + i] = {input[2 + i],     output[2 + i], weight[2 + i],
                               window.stride[i], window.pad[i], window.dilation[i]};
  }
  return conv;
}

Convolution Convolution::of(const KernelRequest& request) {
  return describe(request.primitive, request.inputs[0]->shape, request.inputs[1]->shape,
                  request.outputs[0]->shape);
}

Convolution Convolution::of(const KernelCall& call) {
  return describe(call.primitive, call.inputs[0].shape(), call.inputs[1].shape(), call.outputs[0].shape());
}

bool Convolution::has_window(int64_t stride, int64_t dilation) const {
  const auto suits = [&](const ConvAxis& axis) {
    return axis.spread == 1 && axis.stride == stride && axis.dilation == dilation;
  };
  return is_planar() && suits(vertical()) && suits(horizontal());
}

RawWeights Convolution::weights(const float* data) const {
  const int64_t count = taps();
  if (gradient) return {data + count - 1, count, depth, columns, -1, columns * count, count};
  return {data, count, depth, columns, 1, count, depth * count};
}

Image Convolution::image(const KernelCall& call, int64_t index, const float* zeros) const {
  Image result{call.inputs[0].as<float>(),
               vertical().input,
               horizontal().input,
               groups * depth,
               call.inputs[0].layout->pitch(),
               zeros};
  result.data += index * result.height * result.width * result.pitch;
  return result;
}

Output conv_output(const KernelCall& call) {
  const auto* conv = call.primitive.get_if<Conv>();
  const primitive::Epilogue epilogue = conv != nullptr ? conv->epilogue : primitive::Epilogue();
  Output output = output_of(call, epilogue);
  output.pitch = call.outputs[0].layout->pitch();
  if (epilogue.residual) output.residual_pitch = call.inputs[epilogue.residual_input()].layout->pitch();
  return output;
}

Packing direct_packing(const Convolution& conv) { return packing(conv, conv.taps(), -1); }

Packing winograd_packing(const Convolution& conv, int form) {
  return packing(conv, point_count(winograd_forms[form]), form);
}

Arrangement arrange(const Conv& conv, const KernelRequest& request) {
  const Order input = is_first_layer(conv, request) ? Order::any : Order::channels_last;
  return arrange_with_epilogue(conv.epilogue, request, input, Order::row_major, Order::channels_last);
}

Kernel select(const Conv& conv, const KernelRequest& request) {
  return select_convolution(request, {"conv_plain", reference_conv}, is_first_layer(conv, request));
}

Arrangement arrange(const ConvInputGradient& /*kind*/, const KernelRequest& request) {
  return arrange_with_epilogue({}, request, Order::channels_last, Order::row_major, Order::channels_last);
}

Kernel select(const ConvInputGradient& /*kind*/, const KernelRequest& request) {
  return select_convolution(request, {"conv_input_gradient_plain", reference_conv_input_gradient}, false);
}

}  // namespace ebb::cpu
