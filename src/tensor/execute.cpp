#include "tensor/execute.h"

#include "base/error.h"
#include "tensor/check/mode.h"

namespace ebb {
namespace {

using Layouts = SmallVector<const Layout*, 6>;

size_t aligned_scratch(const Kernel& kernel) {
  return static_cast<size_t>(round_up(static_cast<int64_t>(kernel.scratch_bytes), Block::alignment));
}

Layouts layouts_of(std::span<const View> views) {
  Layouts layouts;
  for (const View& view : views) layouts.push_back(view.layout);
  return layouts;
}

void run(const Device& device, const Primitive& primitive, std::span<const View> inputs,
         std::span<const View> outputs) {
  const auto is_empty = [](const View& output) { return output.shape().elements() == 0; };
  if (std::all_of(outputs.begin(), outputs.end(), is_empty)) return;
  const auto is_here = [&](const View& view) { return Location::of(view.data) == device.location(); };
  if (!std::ranges::all_of(inputs, is_here) || !std::ranges::all_of(outputs, is_here)) {
    fail("an operand is on another device than its kernel");
  }
  const Kernel kernel = device.select({primitive, layouts_of(inputs), layouts_of(outputs)});
  const size_t bytes = scratch_with_packing(kernel);
  const Block scratch = bytes > 0 ? Block(bytes, Use::arrays, device.location()) : Block();
  launch({primitive, kernel, inputs, outputs, scratch.data()});
}

Tensor view_of(const Device& device, const Primitive& view, const Tensor& input, Use use) {
  if (auto result = view_layout(view, input.layout)) {
    return {input.storage, input.offset + result->offset, std::move(result->layout)};
  }
  return view_of(device, view, in_order(device, input, Order::row_major, use), use);
}

}  // namespace

Tensors execute(const Device& device, const Primitive& primitive, std::span<const Tensor> inputs, Use use) {
  SmallVector<const Tensor*, 6> pointers;
  for (const Tensor& input : inputs) pointers.push_back(&input);
  return execute(device, primitive, pointers, use);
}

Tensors execute(const Device& device, const Primitive& primitive, std::span<const Tensor* const> inputs,
                Use use) {
  Layouts layouts;
  for (const Tensor* input : inputs) layouts.push_back(&input->layout);
  const TensorTypes types = output_types(primitive, layouts);
  Tensors outputs;
  if (primitive.is_view()) {
    outputs.push_back(view_of(device, primitive, *inputs[0], use));
    return outputs;
  }

  const Arrangement arrangement = device.arrange({primitive, layouts, {}});
  Tensors copies;
  SmallVector<View, 6> input_views;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool usable = inputs[i]->layout.has_order(arrangement.input(i));
    if (!usable) {
      copies.reserve(inputs.size());  // views point into it, so it must not grow again
      copies.push_back(in_order(device, *inputs[i], arrangement.input(i)));
    }
    input_views.push_back(usable ? inputs[i]->view() : copies.back().view());
    layouts[i] = input_views[i].layout;
  }
  for (size_t i = 0; i < types.size(); ++i) {
    outputs.push_back(
        Tensor::allocate(output_layout(arrangement, i, types[i], layouts), use, device.location()));
  }
  SmallVector<View, 3> output_views;
  for (const Tensor& output : outputs) output_views.push_back(output.view());
  run(device, primitive, input_views, output_views);
  return outputs;
}

void copy(const Device& device, const View& source, const View& destination) {
  run(device, primitive::Cast{destination.dtype()}, {&source, 1}, {&destination, 1});
}

Tensor in_order(const Device& device, const Tensor& tensor, Order order, Use use) {
  if (tensor.layout.has_order(order)) return tensor;
  Tensor result = Tensor::allocate(layout_in_order(tensor.layout, order), use, device.location());
  copy(device, tensor.view(), result.view());
  return result;
}

size_t scratch_with_packing(const Kernel& kernel) {
  return kernel.packing.input < 0 ? kernel.scratch_bytes : aligned_scratch(kernel) + kernel.packing.bytes;
}

void launch(KernelCall call) {
  const Packing& packing = call.kernel.packing;
  if (packing.input >= 0 && call.packed == nullptr) {
    std::byte* packed = call.scratch + aligned_scratch(call.kernel);
    packing.pack(call.primitive, call.kernel, call.inputs[packing.input], packed);
    call.packed = packed;
  }
  if (call.kernel.reference != nullptr && check::mode() != check::Mode::off)
    return check::run_and_compare(call);
  call.kernel.run(call);
}

}  // namespace ebb
