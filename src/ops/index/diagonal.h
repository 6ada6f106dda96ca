// Reading a diagonal of an array, and making an array from one.
#pragma once

#include "ops/family.h"

namespace ebb {

// Two axes give way to a last one, along their diagonal. A positive offset is towards the column axis.
Value diagonal_of(const Value& x, int64_t offset, int64_t row_axis, int64_t column_axis);
// The last axis becomes a diagonal of square matrices of zeros.
Value diagonal_matrices(const Value& x, int64_t offset);

}  // namespace ebb
