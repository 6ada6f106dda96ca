// Runs one primitive at once, outside any plan. Operands must lie on the device that is named.
#pragma once

#include "tensor/device.h"
#include "tensor/tensor.h"

namespace ebb {

// A view primitive's result shares the input's storage. Other results are new, and charged to `use`.
Tensors execute(const Device& device, const Primitive& primitive, std::span<const Tensor> inputs,
                Use use = Use::arrays);

// The same, for inputs that lie apart.
Tensors execute(const Device& device, const Primitive& primitive, std::span<const Tensor* const> inputs,
                Use use = Use::arrays);

// Copies between arrays of one shape, converting the type and the layout.
void copy(const Device& device, const View& source, const View& destination);

// The tensor itself if it has `order`, and otherwise a copy that does.
Tensor in_order(const Device& device, const Tensor& tensor, Order order, Use use = Use::arrays);

// Scratch for a kernel together with room to pack its input on every run.
size_t scratch_with_packing(const Kernel& kernel);

// Runs a selected kernel. If it needs packing and call.packed is null, call.scratch has
// scratch_with_packing() bytes and the input is packed there first.
void launch(KernelCall call);

}  // namespace ebb
