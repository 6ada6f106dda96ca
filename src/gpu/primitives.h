// The GPU's kernel for each primitive, and the launches that several of them are built from.
#pragma once

#include "gpu/gpu.h"
#include "gpu/walk.h"

namespace ebb::gpu {

#define EBB_GPU_PRIMITIVE(Kind) \
  Kernel select_kernel(const primitive::Kind& kind, const KernelRequest& request, const Gpu& gpu)

// assemble.cpp
EBB_GPU_PRIMITIVE(Literal);
EBB_GPU_PRIMITIVE(Iota);
EBB_GPU_PRIMITIVE(Random);
EBB_GPU_PRIMITIVE(Cast);
EBB_GPU_PRIMITIVE(Concat);
EBB_GPU_PRIMITIVE(Pad);
EBB_GPU_PRIMITIVE(HostCall);
// map.cpp
EBB_GPU_PRIMITIVE(Map);
// folds.cpp
EBB_GPU_PRIMITIVE(Reduce);
EBB_GPU_PRIMITIVE(ArgReduce);
EBB_GPU_PRIMITIVE(Softmax);
EBB_GPU_PRIMITIVE(Norm);
EBB_GPU_PRIMITIVE(Moments);
EBB_GPU_PRIMITIVE(CrossSums);
// lines.cpp
EBB_GPU_PRIMITIVE(Scan);
EBB_GPU_PRIMITIVE(Sort);
EBB_GPU_PRIMITIVE(Gather);
EBB_GPU_PRIMITIVE(Scatter);
// contraction.cpp
EBB_GPU_PRIMITIVE(MatMul);
EBB_GPU_PRIMITIVE(Conv);
EBB_GPU_PRIMITIVE(ConvInputGradient);
EBB_GPU_PRIMITIVE(ConvWeightGradient);
// pool.cpp
EBB_GPU_PRIMITIVE(Pool);
EBB_GPU_PRIMITIVE(PoolGradient);

#undef EBB_GPU_PRIMITIVE

// The source broadcasts to the destination.
void launch_copy(const View& source, const View& destination);
void launch_map(const Expression& expression, std::span<const View> inputs, const View& output);
// Sums over the first axis, which the output has with extent 1. It needs no scratch.
void launch_sum_of_parts(const View& parts, const View& output);

// Moves a formula's constants into a kernel's arguments, and returns what is left for its Recipe.
Expression without_constants(const Expression& expression, DType type,
                             std::span<Bits, most_constants> constants);
// The identity of a reduction over `dtype`, in its compute type.
Bits identity_of(primitive::Reduction reduction, DType dtype);
// An integer type of the same size, for kernels that only move elements.
DType raw_type(DType dtype);

}  // namespace ebb::gpu
