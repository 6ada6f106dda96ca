// What the families of tensor operators share: declaring from a table, lists of axes, and element types.
#pragma once

#include "ops/define.h"

namespace ebb {

// ---- Declarations

Names split_words(std::string_view words);

// `names` is the operator's name and then its aliases, with spaces between them.
template <class Params = NoParams>
Definition<Params> define(std::string_view names, std::string summary) {
  const Names words = split_words(names);
  Definition<Params> definition(words[0]);
  for (size_t i = 1; i < words.size(); ++i) definition.alias(words[i]);
  definition.summary(std::move(summary));
  return definition;
}

// Calls `declare` on each row of a table.
template <class Row, size_t Count, class Declare>
Registered define_each(const Row (&rows)[Count], Declare declare) {
  for (const Row& row : rows) declare(row);
  return {};
}

// "output0", "output1" and so on. Fails for a count that no node can have.
Names numbered_outputs(int64_t count);
// The same, but a lone output is "output".
Names default_outputs(int64_t count);

// ---- Shapes

// MXNet quirk: outside NumPy shape mode there are no scalars, so a result of rank 0 has shape (1,).
Shape legacy_shape(Shape shape);
Value legacy_result(const Value& x);

// The axes made non-negative, in their given order. Fails if one is out of range or repeated.
Dims normalize_axes(const Dims& axes, int rank);
// The axes that are not listed, ascending.
Dims other_axes(const Dims& axes, int rank);
// The extents of the listed axes, in the list's order.
Shape select_axes(const Shape& shape, const Dims& axes);
Shape without_axis(Shape shape, int axis);
Shape with_new_axis(Shape shape, int axis, int64_t extent);
// Axes [first, last) of `shape` replaced by all those of `middle`.
Shape splice(const Shape& shape, int first, int last, const Dims& middle);
Value flatten(const Value& x);

// An array and an axis in range. Where an operator's axis is None, it works on the flattened array.
struct Lines {
  Lines(const Value& x, std::optional<int> given_axis);

  Value data;
  int axis;
};

// ---- Element types

// MXNet's promotion: unlike NumPy's, any float type wins over any integer type.
DType promote(DType a, DType b);
// The type itself if it is a float, and otherwise float32.
DType float_type(DType dtype);
// The type in which to compute a result of this type: float32 for 16-bit floats, float64 for integers.
DType working_type(DType dtype);
// An operator's `dtype` parameter, or `fallback` where that is None.
DType type_or(DType dtype, DType fallback);

// A rule for element types: the output has this one, whatever the inputs have.
template <DType Type>
void output_type_is(Inference& node) {
  node.set_output(0, Type);
}

// The rule of NumPy's predicates, for which an `out` of another type is a TypeError.
void output_is_boolean(Inference& node);

}  // namespace ebb
