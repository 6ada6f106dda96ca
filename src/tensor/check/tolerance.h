// How far rounding may take a tuned kernel from its reference.
#pragma once

#include "tensor/check/numbers.h"
#include "tensor/device.h"

namespace ebb::check {

// `reference` is a call whose outputs the reference has written. The result broadcasts to that output. Where
// it is infinite or NaN, any value is allowed.
Numbers tolerance(const KernelCall& reference, size_t output);

}  // namespace ebb::check
