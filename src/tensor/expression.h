// A short straight-line program over scalar functions, which Map evaluates for every element.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/small_vector.h"
#include "tensor/scalar_functions.h"

namespace ebb {

struct Instruction {
  Function function = Function::input;
  // Earlier instructions. For Function::input, operands[0] is the input's index.
  std::array<uint8_t, 3> operands{};
  double constant = 0;

  bool operator==(const Instruction& other) const;
};

// The last instruction is the result, and every other one is used.
struct Expression {
  static constexpr size_t most_instructions = 64;
  static constexpr size_t most_inputs = 12;

  SmallVector<Instruction, 6> code;

  // Returns the instruction's index, which is that of an equal earlier one if there is one.
  uint8_t append(const Instruction& instruction);
  // Appends `other`, with its input i replaced by instruction inputs[i]. Returns the index of its result.
  uint8_t append(const Expression& other, std::span<const uint8_t> inputs);
  uint8_t append_input(size_t index) { return append({Function::input, {static_cast<uint8_t>(index)}}); }

  bool operator==(const Expression&) const = default;
};

}  // namespace ebb
