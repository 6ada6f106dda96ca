// A machine that runs a whole float32 expression on one block of elements at a time. The running value stays
// in registers, so each array is passed over once, however long the expression is.
#pragma once

#include <cstdint>

#include "cpu/isa.h"
#include "tensor/scalar_functions.h"

namespace ebb::cpu {

// `a` is the running value, and `b` and `c` are a step's operands. Every operation rounds, so no bit depends
// on which expressions have been fused.
enum class Operation : uint8_t {
  store,         // b = a, which ends a program
  cross_sums,    // b += a, and the operand after b += a * (operand 0 - operand 1), which ends a program too
  load,          // a = b
  save,          // b = a, where b is a slot
  call,          // a = kernel(a, b)
  sum,           // a = b + c
  difference,    // a = b - c
  product,       // a = b * c
  multiply_add,  // a = a * b + c
  negate,
  abs,
  relu,
  square,
  add,
  subtract,
  subtract_from,
  multiply,
  divide,
  divide_into,
  maximum,
  minimum,
  leaky_relu,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  at_least,     // a < b ? b : a
  at_most,      // a > b ? b : a
  if_nonzero,   // a != 0 ? b : 0
  if_positive,  // a > 0 ? b : 0
  gate,         // a > 0 ? b : a
  where,
  clamp,
};
inline constexpr int operation_kinds = static_cast<int>(Operation::clamp) + 1;

// a[i] = function(a[i], b[i]), for a whole number of vectors.
using FunctionKernel = void (*)(Function function, float* a, const float* b, int64_t count);

struct MachineStep {
  Operation operation;
  Function function;
  uint16_t b, c;  // in bytes, from the first operand
  FunctionKernel kernel;
};

// A block is two runs of up to this many floats.
inline constexpr int64_t longest_run = 32;
inline constexpr int64_t slot_floats = 2 * longest_run;

// A block's second run follows its first, lies below it in the next row, or starts the next row.
enum BlockShape : uint8_t { along_row, two_rows, wrapped };

// Distances are in elements.
struct MachineOperand {
  float* data;
  int64_t column_mask;    // all ones, or zero if every block of a row is at one place
  int64_t second_run[3];  // from the first, for each BlockShape
  bool is_uniform;        // one value stands for a whole run
};

struct VectorMachine {
  int64_t run_floats;
  // A block's operands are all read before its result is stored, so the two may be the very same memory.
  // Cross sums read and write up to slot_floats past the last column.
  // Bit i of `arrays` says that operand i has rows: it is advanced, and its wrapped distance is filled in.
  // There is at least one row.
  void (*run)(const MachineStep* steps, MachineOperand* operands, uint32_t arrays, int64_t rows,
              int64_t columns);
};
EBB_KERNEL_TABLE(VectorMachine, vector_machine)

}  // namespace ebb::cpu
