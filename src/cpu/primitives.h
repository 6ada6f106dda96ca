// The CPU's arrangement and kernel choice for each primitive. Each pair is defined beside its kernels.
#pragma once

#include "tensor/device.h"

namespace ebb::cpu {

#define EBB_CPU_PRIMITIVE(Kind)                                                   \
  Arrangement arrange(const primitive::Kind& kind, const KernelRequest& request); \
  Kernel select(const primitive::Kind& kind, const KernelRequest& request)

EBB_CPU_PRIMITIVE(Literal);
EBB_CPU_PRIMITIVE(Iota);
EBB_CPU_PRIMITIVE(Random);
EBB_CPU_PRIMITIVE(Cast);
EBB_CPU_PRIMITIVE(Concat);
EBB_CPU_PRIMITIVE(Pad);
EBB_CPU_PRIMITIVE(Map);
EBB_CPU_PRIMITIVE(Reduce);
EBB_CPU_PRIMITIVE(Scan);
EBB_CPU_PRIMITIVE(ArgReduce);
EBB_CPU_PRIMITIVE(Sort);
EBB_CPU_PRIMITIVE(Gather);
EBB_CPU_PRIMITIVE(Scatter);
EBB_CPU_PRIMITIVE(MatMul);
EBB_CPU_PRIMITIVE(Conv);
EBB_CPU_PRIMITIVE(ConvInputGradient);
EBB_CPU_PRIMITIVE(ConvWeightGradient);
EBB_CPU_PRIMITIVE(Pool);
EBB_CPU_PRIMITIVE(PoolGradient);
EBB_CPU_PRIMITIVE(Softmax);
EBB_CPU_PRIMITIVE(Norm);
EBB_CPU_PRIMITIVE(Moments);
EBB_CPU_PRIMITIVE(CrossSums);
EBB_CPU_PRIMITIVE(HostCall);

#undef EBB_CPU_PRIMITIVE

}  // namespace ebb::cpu
