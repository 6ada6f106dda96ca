// What operators do with sparse operands. One without a rule sees them as dense, and gives dense results.
#pragma once

#include "ops/family.h"
#include "trace/sparse.h"

namespace ebb {

// One application of an operator, as a storage rule sees it.
struct StorageSite {
  const Operation& operation;
  const Attributes& attributes;
  std::span<const StorageType> inputs;
  // That of the array which the caller gave for the first output.
  std::optional<StorageType> destination = std::nullopt;

  // A declared parameter, or its default. A choice is a std::string.
  template <class Field>
  Field param(std::string_view name) const {
    Field field{};
    parse_attribute(param_text(name), field);
    return field;
  }
  std::string_view param_text(std::string_view name) const;
  // That of all the inputs if they agree, and otherwise dense.
  StorageType common() const;
};

// Each member may be empty.
struct StorageRule {
  // The storage of an output. Without this it is dense.
  std::function<StorageType(const StorageSite& site, size_t output)> output;
  // Gives every output, in its storage. Where it gives none, the dense lowering's results are converted.
  std::function<Values(const StorageSite& site, const Call& call)> lower;
  // The storage that suits an input's gradient, given that of the first output's. Without this it is dense.
  std::function<StorageType(const StorageSite& site, size_t input, StorageType incoming)> gradient;
};

// For operators by their own names, with spaces between them. Only while the library loads.
Registered define_storage(std::string_view names, const StorageRule& rule);

// Whether the rule matters although every operand is dense. It is cheap enough for every call.
bool asks_for_sparse(const Operator& op, const Attributes& attributes, bool differentiates);

StorageType output_storage(const StorageSite& site, size_t output);
StorageType gradient_storage(const StorageSite& site, size_t input, StorageType incoming);

// As Operation::lower(), by the operator's rule. It needs a tracer that executes at once.
Values lower_with_storage(const Operation& operation, const Attributes& attributes, const Call& call,
                          std::optional<StorageType> destination = std::nullopt);

// ---- For rules

// Gives the inputs' gradients of the first order, or none to decline. backward.saved holds the inputs.
using SparseGradient = std::function<Values(const Backward& backward)>;

// The sole output, with a gradient. Where `shortcut` is empty or declines, and for higher orders, that is the
// gradient of the dense lowering.
Values differentiable(const Operation& operation, std::span<const Value> inputs, const Value& result,
                      SparseGradient shortcut = nullptr);
// The gradients of the dense lowering's first output.
Values dense_gradients(const Operation& operation, std::span<const Value> inputs, const Backward& backward);
// Zeros in place of an input whose elements no gradient reads. A tape that kept a weight would make each
// update of a few rows copy all of it.
Value without_elements(const Value& input);

}  // namespace ebb
