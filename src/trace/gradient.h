// For lowerings whose gradient is not that of their primitives.
#pragma once

#include <functional>
#include <span>

#include "trace/value.h"

namespace ebb {

// What a gradient rule is given.
struct Backward {
  // One for each output. It is empty for an output that the result does not depend on.
  std::span<const Value> gradients;
  std::span<const Value> saved;
  std::span<const bool> wanted;  // one for each input
  bool retain = false;           // the rule may be run again

  const Value& gradient() const { return gradients[0]; }
  bool wants(size_t input) const { return wanted[input]; }
};

// Returns the inputs' gradients, in their shapes and types. One that is empty, or past the end, is zero. A
// rule is written in primitives, so higher orders follow. It must capture by value, and capture no Value:
// arrays reach it through `saved`, which the tape frees as soon as it can.
using GradientRule = std::function<Values(const Backward& backward)>;

enum class GradientKind : uint8_t {
  ordinary,
  loss,  // the rule needs no incoming gradient, and runs even when there is none
};

// Whether a gradient may be asked of what is computed from these values. If not, with_gradient() does
// nothing.
bool needs_gradient(std::span<const Value> inputs);

// The outputs, with `rule` in place of whatever computed them from the inputs. `saved` may hold inputs,
// outputs, other values and empty ones.
Values with_gradient(std::span<const Value> inputs, std::span<const Value> outputs,
                     std::span<const Value> saved, GradientRule rule,
                     GradientKind kind = GradientKind::ordinary);
Value with_gradient(std::initializer_list<Value> inputs, const Value& output,
                    std::initializer_list<Value> saved, GradientRule rule,
                    GradientKind kind = GradientKind::ordinary);

Value stop_gradient(const Value& x);

}  // namespace ebb
