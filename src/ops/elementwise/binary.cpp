// Arithmetic, comparison and logic, between two arrays or an array and a number; and selection.
#include <algorithm>

#include "ops/family.h"

namespace ebb {
namespace {

using Formula = Expr (*)(const Expr&, const Expr&);

Expr greater(const Expr& a, const Expr& b) { return a > b; }
Expr greater_equal(const Expr& a, const Expr& b) { return a >= b; }
Expr logical_and(const Expr& a, const Expr& b) { return not_equal(a, 0) * not_equal(b, 0); }
Expr logical_or(const Expr& a, const Expr& b) { return maximum(not_equal(a, 0), not_equal(b, 0)); }
Expr logical_xor(const Expr& a, const Expr& b) { return not_equal(equal(a, 0), equal(b, 0)); }

// How the result's type follows from the operands' common type.
enum class Result : uint8_t {
  common,
  real,   // integers give float32
  truth,  // bool
};

// A function, and the names of each of its forms. A null name is a form that MXNet lacks.
struct Binary {
  Formula formula;
  const char* meaning;
  const char* same_shape;
  const char* broadcast;
  const char* scalar;
  const char* reversed_scalar = nullptr;
  Result result = Result::common;
};

// clang-format off
constexpr Binary legacy_table[] = {
  {add, "a + b", "elemwise_add _Plus _add _plus _sparse_elemwise_add",
   "broadcast_add broadcast_plus _sparse_broadcast_add _sparse_broadcast_plus", "_plus_scalar _PlusScalar"},
  {add, "a + b", "_grad_add", nullptr, nullptr},
  {subtract, "a - b", "elemwise_sub _Minus _minus _sub _sparse_elemwise_sub",
   "broadcast_sub broadcast_minus _sparse_broadcast_sub _sparse_broadcast_minus",
   "_minus_scalar _MinusScalar", "_rminus_scalar _RMinusScalar"},
  {multiply, "a * b", "elemwise_mul _Mul _mul _sparse_elemwise_mul", "broadcast_mul _sparse_broadcast_mul",
   "_mul_scalar _MulScalar"},
  {divide, "a / b", "elemwise_div _Div _div _sparse_elemwise_div", "broadcast_div _sparse_broadcast_div",
   "_div_scalar _DivScalar", "_rdiv_scalar _RDivScalar"},
  {modulo, "a modulo b", "_mod _Mod", "broadcast_mod", "_mod_scalar _ModScalar", "_rmod_scalar _RModScalar"},
  {power, "a to the power b", "_power _Power", "broadcast_power", "_power_scalar _PowerScalar",
   "_rpower_scalar _RPowerScalar"},
  {maximum, "the larger of a and b", "_maximum _Maximum", "broadcast_maximum _npi_maximum",
   "_maximum_scalar _MaximumScalar _npi_maximum_scalar"},
  {minimum, "the smaller of a and b", "_minimum _Minimum", "broadcast_minimum _npi_minimum",
   "_minimum_scalar _MinimumScalar _npi_minimum_scalar"},
  {hypot, "sqrt(a^2 + b^2)", "_hypot _Hypot", "broadcast_hypot", "_hypot_scalar _HypotScalar _npi_hypot_scalar"},
  {equal, "a == b", "_equal _Equal", "broadcast_equal", "_equal_scalar _EqualScalar"},
  {not_equal, "a != b", "_not_equal _Not_Equal", "broadcast_not_equal", "_not_equal_scalar _NotEqualScalar"},
  {greater, "a > b", "_greater _Greater", "broadcast_greater _npx_broadcast_greater",
   "_greater_scalar _GreaterScalar"},
  {greater_equal, "a >= b", "_greater_equal _Greater_Equal", "broadcast_greater_equal",
   "_greater_equal_scalar _GreaterEqualScalar"},
  {less, "a < b", "_lesser _Lesser", "broadcast_lesser", "_lesser_scalar _LesserScalar"},
  {less_equal, "a <= b", "_lesser_equal _Lesser_Equal", "broadcast_lesser_equal",
   "_lesser_equal_scalar _LesserEqualScalar"},
  {logical_and, "a and b", "_logical_and _Logical_And", "broadcast_logical_and",
   "_logical_and_scalar _LogicalAndScalar"},
  {logical_or, "a or b", "_logical_or _Logical_Or", "broadcast_logical_or",
   "_logical_or_scalar _LogicalOrScalar"},
  {logical_xor, "a xor b", "_logical_xor _Logical_Xor", "broadcast_logical_xor",
   "_logical_xor_scalar _LogicalXorScalar"},
};

// These promote operands of different types.
constexpr Binary numpy_table[] = {
  {add, "a + b", nullptr, "_npi_add", "_npi_add_scalar"},
  {subtract, "a - b", nullptr, "_npi_subtract", "_npi_subtract_scalar", "_npi_rsubtract_scalar"},
  {multiply, "a * b", nullptr, "_npi_multiply", "_npi_multiply_scalar"},
  {divide, "a / b", nullptr, "_npi_true_divide", "_npi_true_divide_scalar", "_npi_rtrue_divide_scalar", Result::real},
  {modulo, "a modulo b", nullptr, "_npi_mod", "_npi_mod_scalar", "_npi_rmod_scalar"},
  {power, "a to the power b", nullptr, "_npi_power", "_npi_power_scalar", "_npi_rpower_scalar"},
  {equal, "a == b", nullptr, "_npi_equal", "_npi_equal_scalar", nullptr, Result::truth},
  {not_equal, "a != b", nullptr, "_npi_not_equal", "_npi_not_equal_scalar", nullptr, Result::truth},
  {greater, "a > b", nullptr, "_npi_greater", "_npi_greater_scalar", nullptr, Result::truth},
  {greater_equal, "a >= b", nullptr, "_npi_greater_equal", "_npi_greater_equal_scalar", nullptr, Result::truth},
  {less, "a < b", nullptr, "_npi_less", "_npi_less_scalar", nullptr, Result::truth},
  {less_equal, "a <= b", nullptr, "_npi_less_equal", "_npi_less_equal_scalar", nullptr, Result::truth},
};
// clang-format on

DType result_type(const Binary& row, DType operands) {
  return row.result == Result::truth ? DType::boolean : operands;
}

// A comparison's type is known before its operands' are.
void state_result(Inference& node, const Binary& row, DType operands) {
  if (row.result == Result::truth || operands != DType::unknown)
    node.set_output(0, result_type(row, operands));
}

// ---- Two arrays

// The inputs' broadcast shape, as far as it is known.
void broadcast_shape(Inference& node) {
  int rank = 0;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (!node.input(i).shape.has_rank()) return;
    rank = std::max(rank, node.input(i).shape.rank());
  }
  Shape result = Dims(rank, 1);
  for (size_t i = 0; i < node.input_count(); ++i) {
    const Shape& shape = node.input(i).shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      int64_t& extent = result[rank - shape.rank() + axis];
      if (shape[axis] == 1 || shape[axis] == extent) continue;
      if (extent == 1 || extent == unknown_dim) {
        extent = shape[axis];
      } else if (shape[axis] != unknown_dim) {
        fail("{} has shape {}, which cannot be broadcast with {}", node.describe_input(i), shape,
             i == 1 ? node.input(0).shape : result);
      }
    }
  }
  node.set_output(0, result);
}

DType operand_type(const Binary& row, DType a, DType b) {
  return row.result == Result::real ? float_type(promote(a, b)) : promote(a, b);
}

void define_arrays(const Binary& row, const char* names, bool broadcasts, bool promotes) {
  if (names == nullptr) return;
  auto definition = define(names, text("Gives {} for the elements of two arrays{}.", row.meaning,
                                       broadcasts ? ", which broadcast" : " of one shape"));
  if (promotes) {
    definition.types([&row](Inference& node) {
      state_result(node, row, operand_type(row, node.input(0).dtype, node.input(1).dtype));
    });
  }
  definition.inputs("lhs", "rhs")
      .infer(broadcasts ? broadcast_shape : same_shape)
      .lower([&row](const Value& a, const Value& b) {
        const DType dtype = operand_type(row, a.dtype(), b.dtype());
        return cast(row.formula(cast(a, dtype), cast(b, dtype)), result_type(row, dtype));
      });
}

// ---- An array and a number

struct ScalarParams {
  double scalar;
  bool is_int;
};

DType operand_type(const Binary& row, const ScalarParams& p, DType array) {
  if (is_float(array) || array == DType::unknown) return array;
  if (row.result == Result::real) return DType::float32;
  // MXNet quirk: unless is_int is false, as older files never say, the number is truncated.
  if (!p.is_int) return DType::float64;
  return array == DType::boolean ? DType::int64 : array;
}

void define_scalar(const Binary& row, const char* names, bool reversed) {
  if (names == nullptr) return;
  define<ScalarParams>(names, text("Gives {}, where {} is a number.", row.meaning, reversed ? "a" : "b"))
      .inputs("data")
      .param("scalar", &ScalarParams::scalar, "1")
      .param("is_int", &ScalarParams::is_int, "1")
      .infer(same_shape)
      .types([&row](const ScalarParams& p, Inference& node) {
        state_result(node, row, operand_type(row, p, node.input(0).dtype));
      })
      .lower([&row, reversed](const ScalarParams& p, const Value& data) {
        const Value x = cast(data, operand_type(row, p, data.dtype()));
        // A product is exact, in its gradient too, and much cheaper than a power.
        if (row.formula == power && !reversed && p.scalar == 2) return Value(square(x));
        return cast(reversed ? row.formula(p.scalar, x) : row.formula(x, p.scalar),
                    result_type(row, x.dtype()));
      });
}

void define_forms(const Binary& row, bool promotes) {
  define_arrays(row, row.same_shape, false, promotes);
  define_arrays(row, row.broadcast, true, promotes);
  define_scalar(row, row.scalar, false);
  define_scalar(row, row.reversed_scalar, true);
}

const Registered legacy_operators =
    define_each(legacy_table, [](const Binary& row) { define_forms(row, false); });
const Registered numpy_operators =
    define_each(numpy_table, [](const Binary& row) { define_forms(row, true); });

// ---- More than two arrays

struct SumParams {
  int num_args;
};

const Registered add_n =
    define<SumParams>("add_n ElementWiseSum _npx_add_n _sparse_add_n _sparse_ElementWiseSum",
                      "Adds any number of arrays of one shape.")
        .variadic("args", "num_args", &SumParams::num_args)
        .infer(same_shape)
        .lower([](const Call& call) {
          Value total = call[0];
          for (const Value& term : call.inputs.subspan(1)) total = total + term;
          return total;
        });

// Zero where the condition is zero, in the type of the values to choose from.
Value mask_of(const Value& condition, DType dtype) {
  return condition.dtype() == dtype ? condition : cast(cast(condition, DType::boolean), dtype);
}

// The condition has a type of its own.
void type_of_choices(Inference& node) {
  for (size_t i = 1; i < node.input_count(); ++i) node.set_output(0, node.input(i).dtype);
  for (size_t i = 1; i < node.input_count(); ++i) node.set_input(i, node.output().dtype);
}

const Registered legacy_where =
    define("where _sparse_where",
           "Takes each element, or each row, from x where the condition holds, else y.")
        .inputs("condition", "x", "y")
        .infer([](Inference& node) {
          const Shape& condition = node.input(0).shape;
          if (!condition.is_known()) return;
          node.set_output(0, node.input(1).shape);
          node.set_input(2, node.output().shape);
          node.set_output(0, node.input(2).shape);
          node.set_input(1, node.output().shape);
          const Shape& shape = node.output().shape;
          node.set_input(0, condition.rank() == 1 && shape.rank() > 1 ? Shape{shape[0]} : shape);
        })
        .types(type_of_choices)
        .lower([](const Value& condition, const Value& x, const Value& y) {
          const Value mask = mask_of(condition, x.dtype());
          return where(mask.rank() == x.rank() ? mask : along_axis(mask, 0, x.rank()), x, y);
        });

const Registered numpy_where =
    define("_npi_where", "Takes each element from x where the condition holds, else y. All three broadcast.")
        .inputs("condition", "x", "y")
        .infer(broadcast_shape)
        .types(type_of_choices)
        .lower([](const Value& condition, const Value& x, const Value& y) {
          return where(mask_of(condition, x.dtype()), x, y);
        });

void define_scalar_where(bool scalar_first) {
  define<ScalarParams>(scalar_first ? "_npi_where_lscalar" : "_npi_where_rscalar",
                       text("Takes a number where the condition {}, and else the array's element.",
                            scalar_first ? "holds" : "fails"))
      .inputs("condition", scalar_first ? "x" : "y")
      .param("scalar", &ScalarParams::scalar, "0")
      .infer(broadcast_shape)
      .types(type_of_choices)
      .lower([scalar_first](const ScalarParams& p, const Value& condition, const Value& x) {
        const Value mask = mask_of(condition, x.dtype());
        return scalar_first ? where(mask, p.scalar, x) : where(mask, x, p.scalar);
      });
}

const Registered scalar_wheres = define_each({true, false}, define_scalar_where);

}  // namespace
}  // namespace ebb
