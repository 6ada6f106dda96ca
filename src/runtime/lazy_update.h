// Takes an optimizer's step on the rows of a row-sparse gradient, without copying the other rows.
#pragma once

#include "ops/operator.h"
#include "runtime/array.h"

namespace ebb {

// For a lazy update whose destination is its weight. Inference has accepted the operands. Returns false, and
// changes nothing, for any other call, and for one that is recorded or has a failed operand.
bool update_in_place(const Operation& operation, const Attributes& attributes, std::span<const Array> inputs,
                     std::span<const Array> outputs);

}  // namespace ebb
