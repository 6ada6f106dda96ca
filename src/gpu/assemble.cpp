// The primitives that put an array together from numbers, other arrays or host code.
#include <cstring>

#include "gpu/primitives.h"
#include "tensor/tensor.h"

namespace ebb::gpu {
namespace {

void launch_placement(CopyArguments& arguments, const Layout& from, const std::byte* source,
                      const View& destination) {
  const Layout* const layouts[] = {destination.layout, &from};
  const bool converts = from.dtype != destination.dtype();
  const DType from_type = converts ? from.dtype : raw_type(from.dtype);
  arguments.walk = walk_over(destination.shape(), layouts);
  arguments.from_type = static_cast<int>(from_type);
  arguments.to_type = static_cast<int>(converts ? destination.dtype() : from_type);
  if (arguments.walk.count == 0) return;
  Gpu::at(destination.data)
      .launch({Source::copy, compute_type(from_type)}, groups_for(arguments.walk.count), arguments,
              {destination.data, source});
}

// A few numbers travel with the launch, so that the host need not wait for the stream.
void place_words(std::span<const Bits> words, const Shape& shape, const View& destination) {
  CopyArguments arguments{.source = from_words};
  std::ranges::copy(words, arguments.words);
  launch_placement(arguments, Layout::row_major({shape, destination.dtype()}), nullptr, destination);
}

void run_literal(const KernelCall& call) {
  const View& output = call.outputs[0];
  const std::vector<double>& values = call.primitive.as<primitive::Literal>().values;
  if (values.size() <= most_words) {
    SmallVector<Bits, most_words> words;
    for (const double value : values) words.push_back(bits_of(value, output.dtype()));
    return place_words(words, output.shape(), output);
  }
  const size_t size = size_of(output.dtype());
  const Block converted(values.size() * size, Use::arrays);
  for (size_t i = 0; i < values.size(); ++i) {
    const Bits bits = bits_of(values[i], output.dtype());
    std::memcpy(converted.data() + i * size, &bits, size);
  }
  transfer(output.data, converted.data(), converted.size());
}

void run_iota(const KernelCall& call) {
  CopyArguments arguments{.source = from_position};
  launch_placement(arguments, Layout::row_major({call.outputs[0].shape(), DType::int64}), nullptr,
                   call.outputs[0]);
}

// A plan keeps its key on the host.
void run_random(const KernelCall& call) {
  const View& output = call.outputs[0];
  View key = call.inputs[0];
  if (!GpuAddress::is_one(key.data)) {
    const Bits words[] = {key.as<Bits>()[0], key.as<Bits>()[1]};
    key.data = call.scratch;
    place_words(words, key.shape(), key);
  }
  const RandomArguments arguments{static_cast<Bits>(call.primitive.as<primitive::Random>().stream),
                                  narrow(output.shape().elements()), stride_of(*key.layout, 0),
                                  static_cast<int>(output.dtype())};
  Gpu::at(output.data)
      .launch({Source::random, DType::float32}, groups_for(arguments.count), arguments,
              {output.data, key.data});
}

void run_cast(const KernelCall& call) { launch_copy(call.inputs[0], call.outputs[0]); }

int64_t byte_stride(const View& view, int axis) {
  return view.strides()[axis] * static_cast<int64_t>(size_of(view.dtype()));
}

void run_concat(const KernelCall& call) {
  const int axis = call.primitive.as<primitive::Concat>().axis;
  const View& output = call.outputs[0];
  int64_t position = 0;
  for (const View& input : call.inputs) {
    const Layout part{*input.layout, output.strides()};
    std::byte* place = output.data + position * byte_stride(output, axis);
    if (input.data != place || *input.layout != part) launch_copy(input, {place, &part});
    position += input.shape()[axis];
  }
}

void run_pad(const KernelCall& call) {
  const auto& pad = call.primitive.as<primitive::Pad>();
  const View& output = call.outputs[0];
  const Bits value = bits_of(pad.value, output.dtype());
  place_words({&value, 1}, {}, output);
  Layout interior{*call.inputs[0].layout, output.strides()};
  int64_t offset = 0;
  for (int axis = 0; axis < output.shape().rank(); ++axis) {
    interior.strides[axis] *= pad.between[axis] + 1;
    offset += pad.before[axis] * byte_stride(output, axis);
  }
  launch_copy(call.inputs[0], {output.data + offset, &interior});
}

void run_host_call(const KernelCall& call) {
  std::vector<Block> blocks;
  const auto stand_in = [&](const View& view) {
    return View{blocks.emplace_back(view.layout->bytes(), Use::arrays).data(), view.layout};
  };
  std::vector<View> inputs;
  std::vector<View> outputs;
  for (const View& input : call.inputs)
    transfer(inputs.emplace_back(stand_in(input)).data, input.data, input.layout->bytes());
  std::ranges::transform(call.outputs, std::back_inserter(outputs), stand_in);
  (*call.primitive.as<primitive::HostCall>().body)(inputs, outputs);
  for (size_t i = 0; i < outputs.size(); ++i)
    transfer(call.outputs[i].data, outputs[i].data, outputs[i].layout->bytes());
}

}  // namespace

DType raw_type(DType dtype) {
  const size_t size = size_of(dtype);
  return size == 8 ? DType::int64 : size == 4 ? DType::uint32 : size == 2 ? DType::uint16 : DType::uint8;
}

void launch_copy(const View& source, const View& destination) {
  CopyArguments arguments{.source = from_operand};
  launch_placement(arguments, *source.layout, source.data, destination);
}

Kernel select_kernel(const primitive::Literal&, const KernelRequest&, const Gpu&) {
  return {"gpu_literal", run_literal};
}
Kernel select_kernel(const primitive::Iota&, const KernelRequest&, const Gpu&) {
  return {"gpu_iota", run_iota};
}
Kernel select_kernel(const primitive::Cast&, const KernelRequest&, const Gpu&) {
  return {"gpu_copy", run_cast};
}
Kernel select_kernel(const primitive::Concat&, const KernelRequest&, const Gpu&) {
  return {"gpu_concat", run_concat};
}
Kernel select_kernel(const primitive::Pad&, const KernelRequest&, const Gpu&) { return {"gpu_pad", run_pad}; }

Kernel select_kernel(const primitive::Random&, const KernelRequest&, const Gpu&) {
  return {.name = "gpu_random", .run = run_random, .scratch_bytes = 2 * sizeof(Bits)};
}

Kernel select_kernel(const primitive::HostCall& kind, const KernelRequest&, const Gpu&) {
  return {kind.name, run_host_call};
}

}  // namespace ebb::gpu
