// The machine that runs float32 expressions. Each operation is a function that takes the running value as its
// arguments and ends by jumping to the next, which costs a third of what a switch in a loop does.
#include "cpu/vector_machine.h"

#include <utility>

#include "cpu/kernels/vector_math.h"

namespace ebb::cpu::EBB_ISA {
namespace {

// Calls pass eight vectors in registers.
constexpr int run_vectors = lanes == 16 ? 2 : 4;
constexpr int64_t run_floats = run_vectors * lanes;

#define EBB_LAMBDA(...) [&](__VA_ARGS__) __attribute__((always_inline))

EBB_INLINE const MachineOperand& at(const MachineOperand* operands, uint16_t offset) {
  return *reinterpret_cast<const MachineOperand*>(reinterpret_cast<const char*>(operands) + offset);
}

EBB_INLINE Floats truth(Ints mask) { return mask ? splat(1) : Floats{}; }

template <Operation Kind>
EBB_INLINE Floats formula(Floats a, Floats b) {
  using enum Operation;
  // clang-format off
  if constexpr (Kind == load)          return b;
  if constexpr (Kind == negate)        return -a;
  if constexpr (Kind == abs)           return a < 0 ? -a : a;
  if constexpr (Kind == relu)          return larger(Floats{}, a);
  if constexpr (Kind == square)        return rounded(a * a);
  if constexpr (Kind == add)           return a + b;
  if constexpr (Kind == subtract)      return a - b;
  if constexpr (Kind == subtract_from) return b - a;
  if constexpr (Kind == multiply)      return rounded(a * b);
  if constexpr (Kind == divide)        return a / b;
  if constexpr (Kind == divide_into)   return b / a;
  if constexpr (Kind == maximum)       return a != a ? a : larger(a, b);  // NOLINT(misc-redundant-expression)
  if constexpr (Kind == minimum)       return a != a ? a : smaller(a, b);  // NOLINT(misc-redundant-expression)
  if constexpr (Kind == leaky_relu)    return a > 0 ? a : a * b;
  if constexpr (Kind == equal)         return truth(a == b);
  if constexpr (Kind == not_equal)     return truth(a != b);
  if constexpr (Kind == less)          return truth(a < b);
  if constexpr (Kind == less_equal)    return truth(a <= b);
  if constexpr (Kind == greater)       return truth(a > b);
  if constexpr (Kind == greater_equal) return truth(a >= b);
  if constexpr (Kind == at_least)      return larger(b, a);
  if constexpr (Kind == at_most)       return smaller(b, a);
  if constexpr (Kind == if_nonzero)    return a != 0 ? b : Floats{};
  if constexpr (Kind == if_positive)   return a > 0 ? b : Floats{};
  if constexpr (Kind == gate)          return a > 0 ? b : a;
  // clang-format on
}

// The running value and its place. Runs of one vector may be partial, and have `left` lanes or fewer.
template <int Vectors>
struct Block {
  static constexpr bool partial = Vectors == 1;

  int64_t column;
  int64_t shape;
  int64_t left;
  Floats values[2 * Vectors];

  EBB_INLINE int64_t count(int run) const {
    return run == 1 && shape == along_row ? left - run_floats : left;
  }

  // Calls visitor(value, address, run) for each vector of the block and its place in `operand`.
  template <class Visitor>
  EBB_INLINE void for_each(const MachineOperand& operand, Visitor visitor) {
    float* first = operand.data + (column & operand.column_mask);
    float* second = first + operand.second_run[shape];
    EBB_UNROLL for (int64_t i = 0; i < Vectors; ++i) visitor(values[i], first + i * lanes, 0);
    EBB_UNROLL for (int64_t i = 0; i < Vectors; ++i) visitor(values[Vectors + i], second + i * lanes, 1);
  }

  template <Operation Kind>
  EBB_INLINE void apply(const MachineOperand& operand) {
    if constexpr (Kind >= Operation::negate && Kind <= Operation::square) {
      EBB_UNROLL for (Floats& a : values) a = formula<Kind>(a, a);
    } else if (__builtin_expect(operand.is_uniform, 0)) {
      const Floats spread[2] = {splat(*operand.data), splat(operand.data[operand.second_run[shape]])};
      EBB_UNROLL for (int i = 0; i < 2 * Vectors; ++i) values[i] =
          formula<Kind>(values[i], spread[i / Vectors]);
    } else {
      for_each(
          operand, EBB_LAMBDA(Floats & a, const float* source, int run) {
            a = formula<Kind>(a, partial ? load_part(source, count(run)) : load(source));
          });
    }
  }

  EBB_INLINE void accumulate(const MachineOperand& sums) {
    for_each(
        sums, EBB_LAMBDA(Floats a, float* target, int run) {
          store(target, load(target) + (partial ? (first_lanes(count(run)) ? a : Floats{}) : a));
        });
  }

  EBB_INLINE void spill(float* target) const {
    EBB_UNROLL for (int64_t i = 0; i < 2 * Vectors; ++i) store(target + i * lanes, values[i]);
  }
};

// The steps that need more registers than are left. They work on copies in memory.
template <Operation Kind, int Vectors>
EBB_INLINE void run_in_memory(Block<Vectors>& block, const MachineStep& step,
                              const MachineOperand* operands) {
  alignas(Floats) float copies[2][2 * Vectors * lanes];
  block.spill(copies[0]);
  const bool is_unary = step.function < Function::add;
  if (!is_unary) {
    block.template apply<Operation::load>(at(operands, step.b));
    block.spill(copies[1]);
  }
  if constexpr (Kind == Operation::call) {
    const int runs = block.partial && block.count(1) <= 0 ? 1 : 2;
    step.kernel(step.function, copies[0], copies[is_unary ? 0 : 1], runs * Vectors * lanes);
  } else {
    block.template apply<Operation::load>(at(operands, step.c));
  }
  EBB_UNROLL for (int64_t i = 0; i < 2 * Vectors; ++i) {
    const Floats a = load(copies[0] + i * lanes);
    Floats& c = block.values[i];
    if constexpr (Kind == Operation::call) c = a;
    if constexpr (Kind == Operation::where) c = a != 0 ? load(copies[1] + i * lanes) : c;
    if constexpr (Kind == Operation::clamp) c = a > c ? c : larger(load(copies[1] + i * lanes), a);
  }
}

template <int Vectors>
EBB_INLINE void add_cross_sums(Block<Vectors>& g, const MachineOperand* operands,
                               const MachineOperand* sums) {
  g.accumulate(sums[0]);
  Block<Vectors> term = g;
  term.template apply<Operation::load>(operands[0]);
  term.template apply<Operation::subtract>(operands[1]);
  EBB_UNROLL for (int i = 0; i < 2 * Vectors; ++i) term.values[i] *= g.values[i];
  term.accumulate(sums[1]);
}

template <Operation Kind, int Vectors>
EBB_INLINE void perform(Block<Vectors>& block, const MachineStep& step, const MachineOperand* operands) {
  const MachineOperand& b = at(operands, step.b);
  if constexpr (Kind == Operation::save) {
    block.for_each(b, EBB_LAMBDA(Floats a, float* target, int) { store(target, a); });
  } else if constexpr (Kind == Operation::store) {
    block.for_each(
        b, EBB_LAMBDA(Floats a, float* target, int run) {
          block.partial ? store_part(target, a, block.count(run)) : store(target, a);
        });
  } else if constexpr (Kind == Operation::cross_sums) {
    add_cross_sums(block, operands, &b);
  } else if constexpr (Kind == Operation::call || Kind == Operation::where || Kind == Operation::clamp) {
    run_in_memory<Kind>(block, step, operands);
  } else if constexpr (Kind == Operation::multiply_add) {
    block.template apply<Operation::multiply>(b);
    block.template apply<Operation::add>(at(operands, step.c));
  } else if constexpr (Kind >= Operation::sum && Kind <= Operation::product) {
    constexpr Operation second[] = {Operation::add, Operation::subtract, Operation::multiply};
    block.template apply<Operation::load>(b);
    block.template apply<second[static_cast<int>(Kind) - static_cast<int>(Operation::sum)]>(
        at(operands, step.c));
  } else {
    block.template apply<Kind>(b);
  }
}

template <class Values, class Operations = std::make_integer_sequence<int, operation_kinds>>
struct Machine;

template <int... Value, int... Kinds>
struct Machine<std::integer_sequence<int, Value...>, std::integer_sequence<int, Kinds...>> {
  template <int>
  using Argument = Floats;
  using Handler = void (*)(const MachineStep*, const MachineOperand*, int64_t, int64_t, int64_t,
                           Argument<Value>...);

  template <Operation Kind>
  static void handle(const MachineStep* step, const MachineOperand* operands, int64_t column, int64_t shape,
                     int64_t left, Argument<Value>... values) {
    Block<sizeof...(Value) / 2> block = {column, shape, left, {values...}};
    perform<Kind>(block, *step, operands);
    if constexpr (Kind != Operation::store && Kind != Operation::cross_sums) {
      handlers[static_cast<int>(step[1].operation)](step + 1, operands, column, shape, left,
                                                    block.values[Value]...);
    }
  }

  static constexpr Handler handlers[] = {handle<static_cast<Operation>(Kinds)>...};

  EBB_INLINE static void run(const MachineStep* steps, const MachineOperand* operands, int64_t column,
                             BlockShape shape, int64_t left) {
    handlers[static_cast<int>(steps->operation)](steps, operands, column, shape, left, Argument<Value>{}...);
  }
};

using Whole = Machine<std::make_integer_sequence<int, 2 * run_vectors>>;
using Partial = Machine<std::make_integer_sequence<int, 2>>;

// Rows go in pairs, so that what is left of them after their whole blocks still fills one. A spare run at the
// end of the first is joined to the start of the second, which keeps to the order of memory.
void run(const MachineStep* steps, MachineOperand* operands, uint32_t arrays, int64_t rows, int64_t columns) {
  const int64_t in_blocks = columns & -(2 * run_floats);
  const int64_t in_runs = columns & -run_floats;
  uint32_t moving = 0;
  for (uint32_t left = rows > 1 ? arrays : 0; left != 0; left &= left - 1) {
    MachineOperand& operand = operands[__builtin_ctz(left)];
    operand.second_run[wrapped] = operand.second_run[two_rows] - (in_blocks & operand.column_mask);
    if (operand.second_run[two_rows] != 0) moving |= left & -left;
  }
  const auto advance = EBB_LAMBDA(int64_t count) {
    for (uint32_t left = moving; left != 0; left &= left - 1) {
      MachineOperand& operand = operands[__builtin_ctz(left)];
      operand.data += count * operand.second_run[two_rows];
    }
  };
  const auto run_blocks = EBB_LAMBDA(int64_t first) {
    for (int64_t column = first; column < first + in_blocks; column += 2 * run_floats) {
      Whole::run(steps, operands, column, along_row, 0);
    }
  };
  const auto finish = EBB_LAMBDA(int64_t first, BlockShape shape) {
    for (int64_t column = first; column < at_most(first + run_floats, columns); column += lanes) {
      Partial::run(steps, operands, column, shape, columns - column);
    }
  };
  for (;; rows -= 2) {
    run_blocks(0);
    if (rows == 1) return finish(in_blocks, along_row);
    if (in_runs > in_blocks) Whole::run(steps, operands, in_blocks, wrapped, 0);
    finish(in_runs, two_rows);
    if (in_blocks > 0) {
      advance(1);
      run_blocks(in_runs - in_blocks);
    }
    if (rows == 2) return;
    advance(in_blocks > 0 ? 1 : 2);
  }
}

}  // namespace

constinit const VectorMachine vector_machine = {.run_floats = run_floats, .run = run};

}  // namespace ebb::cpu::EBB_ISA
