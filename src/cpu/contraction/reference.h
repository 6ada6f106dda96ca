// The plain contractions, for float32 and float64. They take any strides, and sum in double.
#pragma once

#include "tensor/device.h"

namespace ebb::cpu {

void reference_matmul(const KernelCall& call);
void reference_conv(const KernelCall& call);
void reference_conv_input_gradient(const KernelCall& call);
void reference_conv_weight_gradient(const KernelCall& call);

}  // namespace ebb::cpu
