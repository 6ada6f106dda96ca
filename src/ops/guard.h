// Errors that depend on elements. A kernel raises them, so they stick to the result until it is read.
#pragma once

#include "ops/family.h"

namespace ebb {

// `x` itself, if no element of `is_valid` is zero.
Value guarded(const Value& x, const Value& is_valid, ErrorKind kind, std::string message);

}  // namespace ebb
