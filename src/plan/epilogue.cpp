#include "plan/epilogue.h"

#include "trace/arrays.h"

namespace ebb {
namespace {

using primitive::Epilogue;
constexpr int none = Program::none;

// An epilogue under construction. Each method applies one more operation to its result, or returns false.
class EpilogueBuilder {
 public:
  EpilogueBuilder(Program& program, Recorder& recorder, const Program::Step& contraction,
                  const Epilogue& epilogue)
      : program_(program),
        recorder_(recorder),
        shape_(program.slots[contraction.outputs[0]].layout().shape),
        channel_axis_(contraction.primitive.get_if<primitive::Conv>() != nullptr ? 1 : shape_.rank() - 1),
        scale_(epilogue.scale ? contraction.inputs[epilogue.scale_input()] : none),
        bias_(epilogue.bias ? contraction.inputs[epilogue.bias_input()] : none),
        residual_(epilogue.residual ? contraction.inputs[epilogue.residual_input()] : none),
        slope_(epilogue.slope ? contraction.inputs[epilogue.slope_input()] : none),
        limits_{.low = epilogue.low, .high = epilogue.high} {}

  // The other operand of an instruction: a slot, or else a number.
  struct Operand {
    int slot = none;
    double number = 0;
  };

  bool multiply(const Operand& operand, bool reciprocal) {
    if (activates() || residual_ != none || !is_foldable(scale_) || !is_foldable(bias_)) return false;
    Value factor = per_channel(operand);
    if (!factor) return false;
    if (reciprocal) factor = 1 / Expr(factor);
    scale_ = recorder_.slot_of(scale_ == none ? factor : Value(constant(scale_) * factor));
    if (bias_ != none) bias_ = recorder_.slot_of(constant(bias_) * factor);
    return true;
  }

  bool add(const Operand& operand, bool negated) {
    if (activates()) return false;
    if (Value term = is_foldable(bias_) ? per_channel(operand) : Value()) {
      if (negated) term = -term;
      bias_ = recorder_.slot_of(bias_ == none ? term : Value(constant(bias_) + term));
      return true;
    }
    if (negated || residual_ != none || operand.slot == none) return false;
    residual_ = operand.slot;
    return program_.slots[residual_].layout().shape == shape_;
  }

  bool leak(const Operand& operand) {
    const Value slope = activates() ? Value() : per_channel(operand);
    if (slope) slope_ = recorder_.slot_of(slope);
    return static_cast<bool>(slope);
  }

  bool clamp(const Operand& low, const Operand& high) {
    if (low.slot != none || high.slot != none || !(low.number <= high.number)) return false;
    limits_.low = std::max(limits_.low, static_cast<float>(low.number));
    limits_.high = std::min(limits_.high, static_cast<float>(high.number));
    return limits_.low <= limits_.high;
  }

  void write(Epilogue& epilogue, SmallVector<int, 6>& inputs) const {
    epilogue = {scale_ != none, bias_ != none, residual_ != none, slope_ != none, limits_.low, limits_.high};
    inputs.resize(2);
    for (const int slot : {scale_, bias_, residual_, slope_}) {
      if (slot != none) inputs.push_back(slot);
    }
  }

 private:
  bool activates() const { return slope_ != none || limits_.clamps(); }
  bool is_foldable(int slot) const { return slot == none || program_.slots[slot].is_constant(); }
  Value constant(int slot) const { return Value(program_.slots[slot].tensor); }

  // The operand as a constant vector over the channels, if it is one.
  Value per_channel(const Operand& operand) const {
    const int64_t channels = shape_[channel_axis_];
    // Arithmetic on the vectors must fold: the program cannot take new steps now.
    if (!ConstantCache::worth_keeping(static_cast<size_t>(channels) * sizeof(float), 0)) return {};
    if (operand.slot == none) return full({channels}, operand.number, DType::float32);
    if (!program_.slots[operand.slot].is_constant()) return {};
    const Shape& shape = program_.slots[operand.slot].layout().shape;
    const int axis = channel_axis_ - (shape_.rank() - shape.rank());
    const int64_t length = axis >= 0 ? shape[axis] : 1;
    if (shape.elements() != length) return {};
    return broadcast_to(reshape(constant(operand.slot), {length}), {channels});
  }

  Program& program_;
  Recorder& recorder_;
  Shape shape_;
  int channel_axis_;
  int scale_;
  int bias_;
  int residual_;
  int slope_;
  Epilogue limits_;
};

using Operand = EpilogueBuilder::Operand;

// Applies function(..., result so far, ...), where the result is operand `position`.
bool apply_instruction(EpilogueBuilder& builder, Function function, int position,
                       std::span<const Operand> others) {
  constexpr Operand lowest{none, -std::numeric_limits<double>::infinity()};
  constexpr Operand highest{none, std::numeric_limits<double>::infinity()};
  switch (function) {
    case Function::multiply:
      return builder.multiply(others[0], false);
    case Function::divide:
      return position == 0 && builder.multiply(others[0], true);
    case Function::add:
      return builder.add(others[0], false);
    case Function::subtract:
      return position == 0 && builder.add(others[0], true);
    case Function::leaky_relu:
      return position == 0 && builder.leak(others[0]);
    case Function::relu:
      return builder.clamp({}, highest);
    case Function::maximum:
      return builder.clamp(others[0], highest);
    case Function::minimum:
      return builder.clamp(lowest, others[0]);
    case Function::clamp:
      return position == 0 && builder.clamp(others[0], others[1]);
    default:
      return false;
  }
}

// Whether the formula is a chain: each instruction takes the previous result once, and otherwise only
// numbers and other inputs. If so, `builder` has been through all of it.
bool follow_chain(EpilogueBuilder& builder, const Program::Step& map, int source) {
  const auto& code = map.primitive.as<primitive::Map>().expression.code;
  const auto is_source = [&](const Instruction& instruction) {
    return instruction.function == Function::input && map.inputs[instruction.operands[0]] == source;
  };
  const auto* result = std::find_if(code.begin(), code.end(), is_source);
  for (const Instruction& instruction : code) {
    const int count = operand_count(instruction.function);
    if (count == 0) continue;
    int position = none;
    SmallVector<Operand, 3> others;
    for (int k = 0; k < count; ++k) {
      const Instruction& operand = code[instruction.operands[k]];
      if (&operand == result && position == none) {
        position = k;
      } else if (operand_count(operand.function) > 0 || is_source(operand)) {
        return false;
      } else {
        others.push_back(
            {operand.function == Function::input ? map.inputs[operand.operands[0]] : none, operand.constant});
      }
    }
    if (position == none || !apply_instruction(builder, instruction.function, position, others)) return false;
    result = &instruction;
  }
  return true;
}

}  // namespace

bool has_epilogue(const Primitive& primitive) {
  return primitive.get_if<primitive::Conv>() != nullptr || primitive.get_if<primitive::MatMul>() != nullptr;
}

bool absorb_into_epilogue(Program& program, Recorder& recorder, Program::Step& contraction,
                          Program::Step& map) {
  auto* conv = contraction.primitive.get_if<primitive::Conv>();
  Epilogue& epilogue =
      conv != nullptr ? conv->epilogue : contraction.primitive.get_if<primitive::MatMul>()->epilogue;
  EpilogueBuilder builder(program, recorder, contraction, epilogue);
  if (!follow_chain(builder, map, contraction.outputs[0])) return false;
  builder.write(epilogue, contraction.inputs);
  // It runs where the map did, because a residual may not exist any earlier.
  map.primitive = std::move(contraction.primitive);
  map.inputs = std::move(contraction.inputs);
  map.origin = contraction.origin;
  contraction.removed = true;
  return true;
}

}  // namespace ebb
