#include "tensor/expression.h"

#include <bit>

namespace ebb {

bool Instruction::operator==(const Instruction& other) const {
  // By bits, so that NaN equals itself and 0 differs from -0.
  return function == other.function && operands == other.operands &&
         std::bit_cast<uint64_t>(constant) == std::bit_cast<uint64_t>(other.constant);
}

uint8_t Expression::append(const Instruction& instruction) {
  const auto index = static_cast<size_t>(std::find(code.begin(), code.end(), instruction) - code.begin());
  if (index == code.size()) code.push_back(instruction);
  return static_cast<uint8_t>(index);
}

uint8_t Expression::append(const Expression& other, std::span<const uint8_t> inputs) {
  std::array<uint8_t, most_instructions> moved{};
  for (size_t i = 0; i < other.code.size(); ++i) {
    Instruction instruction = other.code[i];
    for (int k = 0; k < operand_count(instruction.function); ++k) {
      instruction.operands[k] = moved[instruction.operands[k]];
    }
    moved[i] =
        instruction.function == Function::input ? inputs[instruction.operands[0]] : append(instruction);
  }
  return moved[other.code.size() - 1];
}

}  // namespace ebb
