#include "plan/recorder.h"

#include "base/error.h"
#include "base/limits.h"

namespace ebb {

Recorder::Recorder(ConstantCache& constants, size_t expected_steps) : constants_(constants) {
  program_.steps.reserve(expected_steps);
  program_.slots.reserve(3 * expected_steps);
}

Value Recorder::add_input(const TensorType& type) {
  return {type,
          program_.add_slot({.tensor = {nullptr, 0, Layout::row_major(type)}, .input = input_count_++})};
}

Value Recorder::random_key() {
  const TensorType type{{2}, DType::int64};
  if (key_) return key_;
  program_.key = program_.add_slot({.tensor = {nullptr, 0, Layout::row_major(type)}});
  return key_ = Value(type, program_.key);
}

int Recorder::slot_of(const Value& value) {
  return value.id() >= 0 ? value.id() : program_.add_slot({value.tensor()});
}

Values Recorder::apply(Primitive primitive, std::span<const Value> inputs) {
  const TensorTypes types = output_types(primitive, inputs);
  if (std::all_of(inputs.begin(), inputs.end(), [](const Value& input) { return input.id() < 0; })) {
    Values folded = fold(primitive, inputs, types);
    if (!folded.empty()) return folded;
  }
  require(program_.steps.size() < limits::plan_steps, "the graph needs more than the limit of {} steps",
          limits::plan_steps);
  const auto index = static_cast<int>(program_.steps.size());
  Program::Step& step =
      program_.steps.emplace_back(Program::Step{.primitive = std::move(primitive), .origin = origin_});
  for (const Value& input : inputs) step.inputs.push_back(slot_of(input));
  Values outputs;
  for (const TensorType& type : types) {
    step.outputs.push_back(program_.add_slot({.tensor = {nullptr, 0, {type, {}}}, .producer = index}));
    outputs.push_back(Value(type, step.outputs.back()));
  }
  return outputs;
}

Values Recorder::fold(const Primitive& primitive, std::span<const Value> inputs, const TensorTypes& types) {
  Values outputs;
  if (primitive.is_view()) {
    const Tensor& source = inputs[0].tensor();
    if (auto view = view_layout(primitive, source.layout)) {
      outputs.push_back(Value(Tensor{source.storage, source.offset + view->offset, std::move(view->layout)}));
      return outputs;
    }
  }
  size_t source_bytes = 0;
  size_t result_bytes = 0;
  SmallVector<Tensor, 4> tensors;
  for (const Value& input : inputs) {
    tensors.push_back(input.tensor());
    source_bytes += std::min(input.tensor().bytes(), input.tensor().storage->size());
  }
  for (const TensorType& type : types) result_bytes += type.bytes();
  if (!ConstantCache::worth_keeping(result_bytes, source_bytes)) return outputs;
  for (const Tensor& result : constants_.fold(primitive, tensors, program_.retained))
    outputs.push_back(Value(result));
  return outputs;
}

Program& Recorder::finish(std::span<const Value> outputs) {
  for (const Value& output : outputs) program_.outputs.push_back(slot_of(output));
  program_.count_readers();
  return program_;
}

}  // namespace ebb
