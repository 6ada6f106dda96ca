#include "cpu/vector_program.h"

#include <bit>
#include <optional>
#include <utility>

#include "cpu/float_kernels.h"

namespace ebb::cpu {
namespace {

// The machine's own forms of a function: with its first operand in the registers, and with its second.
struct Forms {
  Operation direct = Operation::call;
  Operation reversed = Operation::call;
};

Forms forms_of(Function function) {
  using enum Operation;
  // clang-format off
  switch (function) {
    case Function::negate:     return {negate};
    case Function::abs:        return {abs};
    case Function::relu:       return {relu};
    case Function::add:        return {add, add};
    case Function::subtract:   return {subtract, subtract_from};
    case Function::multiply:   return {multiply, multiply};
    case Function::divide:     return {divide, divide_into};
    case Function::maximum:    return {maximum};
    case Function::minimum:    return {minimum};
    case Function::leaky_relu: return {leaky_relu};
    case Function::equal:      return {equal, equal};
    case Function::not_equal:  return {not_equal, not_equal};
    case Function::less:       return {less, greater};
    case Function::less_equal: return {less_equal, greater_equal};
    default:                   return {};
  }
  // clang-format on
}

// The operation that does these two, if there is one.
std::optional<Operation> joined(Operation first, Operation second) {
  using enum Operation;
  if (first == multiply && second == add) return multiply_add;
  if (first != load) return std::nullopt;
  if (second == add) return sum;
  if (second == subtract) return difference;
  return second == multiply ? std::optional(product) : std::nullopt;
}

}  // namespace

VectorProgram::VectorProgram(std::span<const Instruction> code, Ending ending) : code_(code) {
  for (size_t value = 0; value < code.size(); ++value) {
    const Instruction& instruction = code[value];
    uses_[value] = 0;
    places_[value] = instruction.function == Function::input ? instruction.operands[0] : none;
    if (instruction.function == Function::constant) {
      places_[value] = new_operand({true, static_cast<float>(instruction.constant)});
    }
    for (int i = 0; i < operand_count(instruction.function); ++i) ++uses_[instruction.operands[i]];
  }
  compute(static_cast<uint8_t>(code.size() - 1));
  emit(ending == Ending::store ? Operation::store : Operation::cross_sums, first_target);
}

void VectorProgram::emit(Operation operation, uint8_t b, uint8_t c, Function function,
                         FunctionKernel kernel) {
  const auto offset = [](uint8_t operand) { return static_cast<uint16_t>(operand * sizeof(MachineOperand)); };
  cost_ += operation == Operation::call ? 20 : 1;
  if (step_count_ > 0) {
    MachineStep& last = steps_[step_count_ - 1];
    if (const auto both = joined(last.operation, operation)) {
      last = {*both, function, last.b, offset(b)};
      return;
    }
  }
  steps_[step_count_++] = {operation, function, offset(b), offset(c), kernel};
}

uint8_t VectorProgram::new_operand(Own own) {
  own_[own_count_] = own;
  return static_cast<uint8_t>(first_own + own_count_++);
}

bool VectorProgram::is_constant(uint8_t value, float number) const {
  return code_[value].function == Function::constant &&
         std::bit_cast<uint32_t>(static_cast<float>(code_[value].constant)) ==
             std::bit_cast<uint32_t>(number);
}

void VectorProgram::compute(uint8_t value) {
  if (in_registers_ == value) return;
  if (places_[value] != none) {
    emit(Operation::load, places_[value]);
  } else {
    apply(code_[value]);
  }
  in_registers_ = value;
  if (uses_[value] > 1) keep(value);
}

uint8_t VectorProgram::keep(uint8_t value) {
  if (places_[value] == none) compute(value);
  if (places_[value] == none) emit(Operation::save, places_[value] = new_operand({false, 0}));
  return places_[value];
}

void VectorProgram::apply(const Instruction& instruction) {
  const Function function = instruction.function;
  const auto [a, b, c] = instruction.operands;
  if (operand_count(function) == 3) return apply_ternary(function, a, b, c);
  if (operand_count(function) == 2) return apply_binary(function, a, b);
  compute(a);
  const Operation operation = forms_of(function).direct;
  emit(operation, 0, 0, function,
       operation == Operation::call ? pointwise_kernels().function(function) : nullptr);
}

void VectorProgram::apply_binary(Function function, uint8_t a, uint8_t b) {
  if ((function == Function::multiply && a == b) || (function == Function::power && is_constant(b, 2))) {
    compute(a);
    return emit(Operation::square);
  }
  auto [operation, reversed] = forms_of(function);
  if (reversed != Operation::call && places_[a] != none && (places_[b] == none || in_registers_ == b)) {
    std::swap(a, b);
    operation = reversed;
  }
  const uint8_t operand = keep(b);
  compute(a);
  if (operation != Operation::call) return emit(operation, operand);
  const bool is_fixed_power = function == Function::power && code_[b].function == Function::constant;
  emit(operation, operand, 0, function,
       is_fixed_power ? pointwise_kernels().constant_power(static_cast<float>(code_[b].constant))
                      : pointwise_kernels().function(function));
}

void VectorProgram::apply_ternary(Function function, uint8_t a, uint8_t b, uint8_t c) {
  const uint8_t second = keep(b);
  // The gradient of ReLU.
  if (function == Function::where && code_[a].function == Function::less && uses_[a] == 1 &&
      is_constant(code_[a].operands[0], 0) && code_[a].operands[1] == c) {
    if (uses_[c] == 2) uses_[c] = 1;
    compute(c);
    return emit(Operation::gate, second);
  }
  const uint8_t third = keep(c);
  if (function == Function::where && is_constant(c, 0)) {
    const Instruction& test = code_[a];
    const bool is_sign_test =
        test.function == Function::less && is_constant(test.operands[0], 0) && uses_[a] == 1;
    compute(is_sign_test ? test.operands[1] : a);
    return emit(is_sign_test ? Operation::if_positive : Operation::if_nonzero, second);
  }
  compute(a);
  if (function == Function::clamp && code_[b].function == Function::constant &&
      code_[c].function == Function::constant &&
      static_cast<float>(code_[b].constant) < static_cast<float>(code_[c].constant)) {
    emit(Operation::at_least, second);
    return emit(Operation::at_most, third);
  }
  emit(function == Function::where ? Operation::where : Operation::clamp, second, third, function);
}

VectorEvaluator::VectorEvaluator(const VectorProgram& program) : steps_(program.steps_.data()) {
  for (size_t i = 0; i < program.own_count_; ++i) {
    float* slot = &slots_[i * slot_floats];
    if (program.own_[i].is_constant) {
      *slot = program.own_[i].constant;
      operands_[VectorProgram::first_own + i] = {slot, 0, {0, 0}, true};
    } else {
      operands_[VectorProgram::first_own + i] = slot_at(slot);
    }
  }
}

}  // namespace ebb::cpu
