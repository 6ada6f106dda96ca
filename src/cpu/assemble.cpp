// The primitives that put an array together from numbers, other arrays or host code.
#include "base/limits.h"
#include "cpu/copy.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

void run_literal(const KernelCall& call) {
  const View& output = call.outputs[0];
  const std::vector<double>& values = call.primitive.as<primitive::Literal>().values;
  row_copy(DType::float64, output.dtype())(reinterpret_cast<const std::byte*>(values.data()), sizeof(double),
                                           output.data, static_cast<int64_t>(size_of(output.dtype())),
                                           output.shape().elements());
}

void run_iota(const KernelCall& call) {
  const View& output = call.outputs[0];
  const int64_t count = output.shape()[0];
  visit_element(output.dtype(), [&]<class T>() {
    for (int64_t i = 0; i < count; ++i) output.as<T>()[i] = convert<T>(i);
  });
}

bool lies_at(const View& part, const std::byte* place, const View& whole) {
  if (part.data != place) return false;
  for (int axis = 0; axis < part.shape().rank(); ++axis) {
    if (part.shape()[axis] > 1 && part.strides()[axis] != whole.strides()[axis]) return false;
  }
  return true;
}

template <auto Copy>
void run_concat(const KernelCall& call) {
  const int axis = call.primitive.as<primitive::Concat>().axis;
  const View& output = call.outputs[0];
  int64_t position = 0;
  for (const View& input : call.inputs) {
    if (input.shape()[axis] == 0) continue;
    std::byte* place = output.data + position * byte_stride(output, axis);
    if (!lies_at(input, place, output)) Copy(input.shape(), input, place, output);
    position += input.shape()[axis];
  }
}

// Fills `count` positions along `axis` from `first` on, and every position along the other axes.
void fill_slab(const View& output, int axis, int64_t first, int64_t count, std::byte* value) {
  if (count == 0) return;
  const Walk walk(output.shape(), {output}, ~only(axis));
  const int64_t stride = byte_stride(output, axis);
  walk.visit_in_parallel(walk.tiling(4096), count, [&](const Walk::Tile& tile) {
    Grid target = grid_of(output, walk, tile, 0);
    for (int64_t position = first; position < first + count; ++position) {
      target.data = output.data + tile.offsets[0] + position * stride;
      copy_tile({value, output.dtype(), 0, 0}, target, tile.rows, tile.columns);
    }
  });
}

void fill_padding(const primitive::Pad& pad, const View& input, const View& output) {
  double number = pad.value;
  uint64_t value = 0;
  row_copy(DType::float64, output.dtype())(bytes_of(&number), 0, bytes_of(&value), 0, 1);
  const bool spreads = std::ranges::any_of(pad.between, [](int64_t gap) { return gap != 0; });
  if (spreads || input.shape().elements() * 2 < output.shape().elements()) {
    const Layout scalar = Layout::row_major({Shape{}, output.dtype()});
    copy_array(output.shape(), {bytes_of(&value), &scalar}, output.data, output);
    return;
  }
  for (int axis = 0; axis < output.shape().rank(); ++axis) {
    fill_slab(output, axis, 0, pad.before[axis], bytes_of(&value));
    fill_slab(output, axis, output.shape()[axis] - pad.after[axis], pad.after[axis], bytes_of(&value));
  }
}

template <bool Plain>
void run_pad(const KernelCall& call) {
  const auto& pad = call.primitive.as<primitive::Pad>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  if constexpr (Plain) {
    double value = pad.value;
    const Layout scalar = Layout::row_major({Shape{}, DType::float64});
    copy_plainly(output.shape(), {bytes_of(&value), &scalar}, output.data, output);
  } else {
    fill_padding(pad, input, output);
  }
  if (input.shape().elements() == 0) return;
  std::array<int64_t, 2 * limits::rank> strides;
  int64_t offset = 0;
  for (int axis = 0; axis < output.shape().rank(); ++axis) {
    strides[axis] = input.shape()[axis] == 1 ? 0 : output.strides()[axis] * (pad.between[axis] + 1);
    offset += pad.before[axis] * byte_stride(output, axis);
  }
  Walk::Operand interior = output;
  interior.strides = strides.data();
  (Plain ? copy_plainly : copy_array)(input.shape(), input, output.data + offset, interior);
}

void run_host_call(const KernelCall& call) {
  (*call.primitive.as<primitive::HostCall>().body)(call.inputs, call.outputs);
}

}  // namespace

Arrangement arrange(const primitive::Literal&, const KernelRequest&) { return {}; }
Kernel select(const primitive::Literal&, const KernelRequest&) { return {"literal", run_literal}; }

Arrangement arrange(const primitive::Iota&, const KernelRequest&) { return {}; }
Kernel select(const primitive::Iota&, const KernelRequest&) { return {"iota", run_iota}; }

Arrangement arrange(const primitive::Concat& concat, const KernelRequest& request) {
  const auto is_channels_last = [](const Layout* input) {
    return input->shape.rank() >= 4 && input->has_order(Order::channels_last) &&
           !input->has_order(Order::row_major);
  };
  const bool joins_channels = concat.axis == 1 && std::ranges::any_of(request.inputs, is_channels_last);
  return {.output = joins_channels ? Order::channels_last : Order::row_major};
}
Kernel select(const primitive::Concat&, const KernelRequest&) {
  return {"concat", run_concat<copy_array>, run_concat<copy_plainly>};
}

Arrangement arrange(const primitive::Pad&, const KernelRequest&) { return {.output = Order::any}; }
Kernel select(const primitive::Pad&, const KernelRequest&) { return {"pad", run_pad<false>, run_pad<true>}; }

Arrangement arrange(const primitive::HostCall&, const KernelRequest& request) {
  Arrangement arrangement;
  arrangement.inputs.resize(request.inputs.size(), Order::row_major);
  return arrangement;
}
Kernel select(const primitive::HostCall& call, const KernelRequest&) { return {call.name, run_host_call}; }

}  // namespace ebb::cpu
