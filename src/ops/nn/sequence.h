// Masks for batches of sequences that differ in length.
#pragma once

#include "trace/value.h"

namespace ebb {

// 1 where the position along `axis`, of `steps`, is less than the length, and 0 elsewhere. The lengths may
// have any type. They have the result's rank, and extent 1 along the axis.
Value within_length(const Value& lengths, int axis, int64_t steps, DType dtype);

}  // namespace ebb
