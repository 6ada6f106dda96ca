// The tuned CrossSums for float32.
#pragma once

#include "tensor/device.h"

namespace ebb::cpu {

size_t cross_sums_scratch_bytes(const Layout& x);

// The first input is not empty. No bit depends on the number of threads.
void run_float_cross_sums(const KernelCall& call);

}  // namespace ebb::cpu
