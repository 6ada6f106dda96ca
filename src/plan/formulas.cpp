#include "plan/formulas.h"

namespace ebb {
namespace {

// CrossSums reads its first two inputs itself, so they keep their places.
size_t fixed_inputs(const Program::Step& step) {
  return step.primitive.get_if<primitive::CrossSums>() != nullptr ? 2 : 0;
}

Expression& formula_of(Program::Step& step) {
  auto* sums = step.primitive.get_if<primitive::CrossSums>();
  return sums != nullptr ? sums->expression : step.primitive.get_if<primitive::Map>()->expression;
}

}  // namespace

Program::Step* producing_map(Program& program, int slot) {
  const Program::Slot& value = program.slots[slot];
  const DType dtype = value.layout().dtype;
  if (value.producer == Program::none || (dtype != DType::float32 && dtype != DType::float64)) return nullptr;
  Program::Step& step = program.steps[value.producer];
  return step.primitive.get_if<primitive::Map>() != nullptr ? &step : nullptr;
}

bool is_cheap(const Program::Step& map) {
  using enum Function;
  constexpr Function cheap[] = {input,   constant, negate,     abs,  relu,       add,   subtract, multiply,
                                maximum, minimum,  leaky_relu, less, less_equal, where, clamp};
  const auto& code = map.primitive.as<primitive::Map>().expression.code;
  return code.size() <= 20 && std::ranges::all_of(code, [&](const Instruction& instruction) {
           return std::ranges::find(cheap, instruction.function) != std::end(cheap);
         });
}

bool is_large(const Program& program, int slot, int result) {
  return 4 * program.slots[slot].layout().shape.elements() > program.slots[result].layout().shape.elements();
}

bool can_inline(const Program& program, const Program::Step& reader, int slot) {
  const Shape& shape = program.slots[slot].layout().shape;
  if (reader.primitive.get_if<primitive::Map>() != nullptr) {
    return shape == program.slots[reader.outputs[0]].layout().shape;
  }
  return fixed_inputs(reader) > 0 && reader.inputs[0] != slot && reader.inputs[1] != slot &&
         shape == program.slots[reader.inputs[0]].layout().shape;
}

bool inline_map(Program& program, Program::Step& reader, int slot) {
  Program::Step& producer = program.steps[program.slots[slot].producer];
  Expression& outer = formula_of(reader);
  const Expression& inner = formula_of(producer);
  if (outer.code.size() + inner.code.size() > Expression::most_instructions) return false;

  SmallVector<int, 6> inputs(reader.inputs.begin(), reader.inputs.begin() + fixed_inputs(reader));
  Expression joined;
  const auto load = [&](int operand) {
    const auto index = static_cast<size_t>(std::ranges::find(inputs, operand) - inputs.begin());
    if (index == inputs.size()) inputs.push_back(operand);
    return joined.append_input(index);
  };
  SmallVector<uint8_t, Expression::most_inputs> loads;
  for (const int operand : producer.inputs) loads.push_back(load(operand));
  const uint8_t result = joined.append(inner, loads);
  loads = SmallVector<uint8_t, Expression::most_inputs>(reader.inputs.size());
  for (const Instruction& instruction : outer.code) {
    if (instruction.function != Function::input) continue;
    const int operand = reader.inputs[instruction.operands[0]];
    loads[instruction.operands[0]] = operand == slot ? result : load(operand);
  }
  if (joined.append(outer, loads) != joined.code.size() - 1 || inputs.size() > Expression::most_inputs) {
    return false;
  }

  outer = std::move(joined);
  for (const int operand : reader.inputs) --program.slots[operand].readers;
  reader.inputs = std::move(inputs);
  for (const int operand : reader.inputs) ++program.slots[operand].readers;
  if (program.slots[slot].readers == 0) {
    producer.removed = true;
    for (const int operand : producer.inputs) --program.slots[operand].readers;
  }
  return true;
}

}  // namespace ebb
