// The singular values of matrices.
#pragma once

#include "trace/value.h"

namespace ebb {

// For each float matrix in the last two axes, which are not empty: as many values as its shorter side, in no
// particular order. They have a gradient of the first order only.
Value singular_values(const Value& matrices);

}  // namespace ebb
