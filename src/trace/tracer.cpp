#include "trace/tracer.h"

#include <utility>

#include "base/error.h"
#include "tensor/execute.h"
#include "trace/devices.h"

namespace ebb {
namespace {

constinit thread_local Tracer* innermost = nullptr;

}  // namespace

Tracer::Tracer() : outer_(std::exchange(innermost, this)) {}

Tracer::~Tracer() { innermost = outer_; }

Tracer& Tracer::current() {
  require(innermost != nullptr, "a primitive was applied outside any tracer");
  return *innermost;
}

Value EagerTracer::random_key() {
  if (!key_) key_ = draw_random_key(generator_);
  Tensor key = Tensor::empty({{2}, DType::int64});
  std::ranges::copy(*key_, key.as<int64_t>());
  return Value(std::move(key));
}

Value TypeTracer::random_key() { return {{{2}, DType::int64}, 0}; }

Values EagerTracer::apply(Primitive primitive, std::span<const Value> inputs) {
  SmallVector<const Tensor*, 6> tensors;
  for (const Value& input : inputs) tensors.push_back(&input.tensor());
  const Device* device = &device_;
  std::vector<Tensor> moved;
  const auto is_here = [&](const Tensor* tensor) { return tensor->location() == device->location(); };
  if (!primitive.is_view() && !std::ranges::all_of(tensors, is_here)) {
    const auto pull = [](const Tensor* tensor) {
      return tensor->location().is_host() ? 0 : tensor->storage->size() + 1;
    };
    const Tensor* largest = *std::ranges::max_element(tensors, {}, pull);
    if (pull(largest) > 0) device = &device_at(largest->location());
    moved.reserve(tensors.size());
    for (const Tensor*& tensor : tensors) tensor = &moved.emplace_back(moved_to(device->location(), *tensor));
  } else if (primitive.is_view() && !is_here(tensors[0])) {
    device = &device_at(tensors[0]->location());
  }
  Values outputs;
  for (Tensor& output : execute(*device, primitive, tensors)) outputs.push_back(Value(std::move(output)));
  return outputs;
}

Values TypeTracer::apply(Primitive primitive, std::span<const Value> inputs) {
  Values outputs;
  for (const TensorType& type : output_types(primitive, inputs)) outputs.push_back(Value(type, 0));
  return outputs;
}

TensorTypes output_types(const Primitive& primitive, std::span<const Value> inputs) {
  SmallVector<const Layout*, 6> layouts;
  for (const Value& input : inputs) layouts.push_back(&input.tensor().layout);
  return output_types(primitive, layouts);
}

Value apply(Primitive primitive, std::span<const Value> inputs) {
  return std::move(Tracer::current().apply(std::move(primitive), inputs)[0]);
}

Value apply(Primitive primitive, std::initializer_list<Value> inputs) {
  return ebb::apply(std::move(primitive), std::span(inputs.begin(), inputs.size()));
}

}  // namespace ebb
