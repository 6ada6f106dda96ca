// Evaluates an expression in the plain way: one instruction at a time, over a small tile.
#pragma once

#include "cpu/copy.h"
#include "cpu/scalar_math.h"

namespace ebb::cpu {

template <class T>
class PlainEvaluator {
 public:
  static constexpr int64_t largest_tile = 512;

  // The most elements that a tile may have.
  static int64_t tile_limit(std::span<const Instruction> code) {
    return std::min(capacity / static_cast<int64_t>(code.size()), largest_tile);
  }

  // `input` says where an input's tile lies. The result is dense, and lasts until the next run.
  T* run(std::span<const Instruction> code, FunctionRef<Grid(size_t index)> input, int64_t rows,
         int64_t columns) {
    const int64_t count = rows * columns;
    const auto value = [&](size_t index) { return values_.data() + static_cast<int64_t>(index) * count; };
    for (size_t index = 0; index < code.size(); ++index) {
      const Instruction& instruction = code[index];
      const auto operand = [&](int which) {
        return value(instruction.operands[which < operand_count(instruction.function) ? which : 0]);
      };
      if (instruction.function == Function::input) {
        copy_tile(input(instruction.operands[0]), dense_grid(value(index), columns), rows, columns);
      } else if (instruction.function == Function::constant) {
        std::fill_n(value(index), count, convert<T>(instruction.constant));
      } else {
        evaluate(instruction.function, operand(0), operand(1), operand(2), value(index), count);
      }
    }
    return value(code.size() - 1);
  }

 private:
  static constexpr int64_t capacity = 32768 / sizeof(T);

  std::array<T, capacity> values_;
};

}  // namespace ebb::cpu
