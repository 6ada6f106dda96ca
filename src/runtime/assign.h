// Assigns to part of an array without copying the rest.
#pragma once

#include "ops/operator.h"
#include "runtime/array.h"

namespace ebb {

// For an operator that is_assignment, with its first input as its destination. Inference has accepted the
// operands, which are dense. Returns false, and changes nothing, for any other call, and for one that is
// recorded or fails.
bool assign_in_place(const Operation& operation, std::span<const Array> inputs,
                     std::span<const Array> outputs);

}  // namespace ebb
