// Applies the changes that operators declare to their inputs.
#pragma once

#include "ops/operator.h"
#include "runtime/array.h"

namespace ebb {

// A write with a momentum, waiting for the backward pass.
struct Blend {
  Array target;
  Tensor value;
  double momentum;

  void apply() const;
};

// Makes the plain writes, and returns the others. Write::input is an index into `targets`.
std::vector<Blend> apply_writes(std::span<const Write> writes, std::span<const Array> targets);

}  // namespace ebb
