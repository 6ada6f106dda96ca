// The random mask that Dropout and RNN share.
#pragma once

#include "trace/value.h"

namespace ebb {

// Each element is 0 with probability `rate`, and otherwise 1 / (1 - rate).
Value dropout_mask(const Shape& shape, double rate, DType dtype);

}  // namespace ebb
