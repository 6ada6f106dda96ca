#include "gpu/contraction.h"

namespace ebb::gpu {
namespace {

Contraction describe(const Primitive& kind, std::span<const View> inputs, const View& output) {
  Contraction result{.inputs = {inputs.begin(), inputs.end()}, .output = output};
  const auto take = [&](const auto* conv, Routine routine) {
    if (conv == nullptr) return;
    result.routine = routine;
    result.window = conv->window;
    result.groups = conv->groups;
  };
  take(kind.get_if<primitive::Conv>(), Routine::conv);
  take(kind.get_if<primitive::ConvInputGradient>(), Routine::conv_input_gradient);
  take(kind.get_if<primitive::ConvWeightGradient>(), Routine::conv_weight_gradient);
  if (const auto* conv = kind.get_if<primitive::Conv>()) result.epilogue = conv->epilogue;
  if (const auto* matmul = kind.get_if<primitive::MatMul>()) result.epilogue = matmul->epilogue;
  return result;
}

enum Tuning : uint8_t { may_use_vendor };

void pack_weight(const Primitive& /*kind*/, const Kernel& /*kernel*/, const View& source, std::byte* packed) {
  const Layout layout = Layout::channels_last(*source.layout);
  launch_copy(source, {packed, &layout});
}

void run_contraction(const KernelCall& call) {
  Contraction contraction = describe(call.primitive, call.inputs, call.outputs[0]);
  contraction.scratch = {call.scratch, call.kernel.scratch_bytes};
  Layout packed;
  if (call.kernel.packing.input >= 0) {
    packed = Layout::channels_last(*call.inputs[1].layout);
    contraction.inputs[1] = {const_cast<std::byte*>(call.packed), &packed};
  }
  if (call.kernel.tuning[may_use_vendor] == 0 || !try_vendor(contraction)) run_portable(contraction);
}

Kernel select_contraction(const char* name, const KernelRequest& request, const Gpu& gpu) {
  SmallVector<View, 6> inputs;
  for (const Layout* input : request.inputs) inputs.push_back({nullptr, input});
  Contraction contraction = describe(request.primitive, inputs, {nullptr, request.outputs[0]});
  Kernel kernel{is_depthwise(contraction) ? "gpu_depthwise" : name, run_contraction};

  const bool reads_weight =
      contraction.routine == Routine::conv || contraction.routine == Routine::conv_input_gradient;
  const Layout packed = Layout::channels_last(*request.inputs[1]);
  if (reads_weight && !is_depthwise(contraction) && packed != *request.inputs[1] && packed.bytes() > 0) {
    kernel.packing = {.input = 1, .bytes = packed.bytes(), .pack = pack_weight};
    contraction.inputs[1].layout = &packed;
  }
  const std::optional<size_t> workspace = vendor_scratch_bytes(contraction, gpu);
  kernel.scratch_bytes = std::max(portable_scratch_bytes(contraction), workspace.value_or(0));
  kernel.tuning[may_use_vendor] = workspace ? 1 : 0;
  return kernel;
}

}  // namespace

Kernel select_kernel(const primitive::MatMul&, const KernelRequest& request, const Gpu& gpu) {
  return select_contraction("gpu_matmul", request, gpu);
}

Kernel select_kernel(const primitive::Conv&, const KernelRequest& request, const Gpu& gpu) {
  return select_contraction("gpu_conv", request, gpu);
}

Kernel select_kernel(const primitive::ConvInputGradient&, const KernelRequest& request, const Gpu& gpu) {
  return select_contraction("gpu_conv_input_gradient", request, gpu);
}

Kernel select_kernel(const primitive::ConvWeightGradient&, const KernelRequest& request, const Gpu& gpu) {
  return select_contraction("gpu_conv_weight_gradient", request, gpu);
}

}  // namespace ebb::gpu
