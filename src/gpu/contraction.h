// Matmul, convolution and its gradients, in the form that the portable kernels and the vendors' libraries
// share.
#pragma once

#include "gpu/primitives.h"

namespace ebb::gpu {

struct Contraction {
  Routine routine;
  primitive::Window window;  // not for a matmul
  int64_t groups = 1;
  primitive::Epilogue epilogue;
  SmallVector<View, 6> inputs;  // the primitive's
  View output;
  std::span<std::byte> scratch;

  // A convolution's three arrays, whichever of them is written.
  const View& image() const { return routine == Routine::conv_input_gradient ? output : inputs[0]; }
  const View& weight() const { return routine == Routine::conv_weight_gradient ? output : inputs[1]; }
  const View& response() const {
    return routine == Routine::conv ? output : inputs[routine == Routine::conv_input_gradient ? 0 : 1];
  }
};

// products.cpp. The first two read only layouts.
bool is_depthwise(const Contraction& contraction);
size_t portable_scratch_bytes(const Contraction& contraction);
void run_portable(const Contraction& contraction);
// Applies the epilogue to plain sums that are already in the output.
void run_epilogue(const Contraction& contraction);

// vendor_routines.cpp. The first reads only layouts, and is empty unless a library may take the problem.
std::optional<size_t> vendor_scratch_bytes(const Contraction& contraction, const Gpu& gpu);
// Returns false if the portable kernel must do it after all.
bool try_vendor(const Contraction& contraction);

}  // namespace ebb::gpu
