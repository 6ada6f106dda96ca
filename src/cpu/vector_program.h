// Turns an expression into steps of the vector machine, and runs them on tiles.
#pragma once

#include <array>
#include <span>

#include "cpu/vector_machine.h"
#include "tensor/expression.h"

namespace ebb::cpu {

class VectorProgram {
 public:
  // What becomes of the expression's value, g.
  enum class Ending : uint8_t {
    store,       // in target 0
    cross_sums,  // g is added to target 0, and g * (input 0 - input 1) to target 1
  };

  // Operands are numbered: the inputs, the targets, and then the program's own constants and slots.
  static constexpr uint8_t first_target = Expression::most_inputs;
  static constexpr uint8_t first_own = first_target + 2;
  static constexpr size_t most_own = Expression::most_instructions;

  VectorProgram(std::span<const Instruction> code, Ending ending);

  // The work for one element, where a copy costs 1.
  int64_t cost() const { return 1 + cost_ / 4; }

 private:
  friend class VectorEvaluator;

  static constexpr uint8_t none = UINT8_MAX;

  struct Own {
    bool is_constant;
    float constant;
  };

  void emit(Operation operation, uint8_t b = 0, uint8_t c = 0, Function function = Function::input,
            FunctionKernel kernel = nullptr);
  uint8_t new_operand(Own own);
  bool is_constant(uint8_t value, float number) const;
  // Leaves `value` in the registers.
  void compute(uint8_t value);
  // Leaves `value` in an operand, and returns which.
  uint8_t keep(uint8_t value);
  void apply(const Instruction& instruction);
  void apply_binary(Function function, uint8_t a, uint8_t b);
  void apply_ternary(Function function, uint8_t a, uint8_t b, uint8_t c);

  std::span<const Instruction> code_;
  // Values are numbered as the instructions that make them.
  std::array<uint8_t, Expression::most_instructions> uses_;
  std::array<uint8_t, Expression::most_instructions> places_;
  uint8_t in_registers_ = none;
  // An instruction takes at most a load, two operations and a save.
  std::array<MachineStep, 4 * Expression::most_instructions + 1> steps_;
  size_t step_count_ = 0;
  std::array<Own, most_own> own_;
  size_t own_count_ = 0;
  int64_t cost_ = 0;
};

// One thread's operands for a program, which must outlive it. Strides are in elements.
class VectorEvaluator {
 public:
  explicit VectorEvaluator(const VectorProgram& program);

  // An input or target whose columns are adjacent.
  void bind(size_t operand, float* data, int64_t row_stride) {
    operands_[operand] = {data, -1, {machine_.run_floats, row_stride}, false};
    arrays_ |= 1U << operand;
  }
  // An input with one value for each row.
  void bind_uniform(size_t operand, float* data, int64_t row_stride) {
    operands_[operand] = {data, 0, {0, row_stride}, true};
    arrays_ |= 1U << operand;
  }
  // A target of slot_floats totals, over which all the elements are spread.
  void bind_totals(size_t operand, float* data) { operands_[operand] = slot_at(data); }

  // Afterwards, whatever was bound with a row stride must be bound again.
  void run(int64_t rows, int64_t columns) { machine_.run(steps_, operands_.data(), arrays_, rows, columns); }

 private:
  static MachineOperand slot_at(float* data) {
    return {data, 0, {longest_run, longest_run, longest_run}, false};
  }

  const VectorMachine& machine_ = vector_machine();
  const MachineStep* steps_;
  uint32_t arrays_ = 0;
  std::array<MachineOperand, VectorProgram::first_own + VectorProgram::most_own> operands_;
  alignas(64) std::array<float, VectorProgram::most_own * slot_floats> slots_;
};

}  // namespace ebb::cpu
