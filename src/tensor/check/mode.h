// The kernel check mode, in which every tuned kernel is compared with its plain reference.
#pragma once

#include "tensor/device.h"

namespace ebb::check {

enum class Mode : uint8_t {
  off,
  on,
  verbose,  // also writes a line to the standard error for each check
};

// Read at first use from EBB_CHECK_KERNELS, or else MXNET_MKLDNN_DEBUG. Fails if the first is malformed.
Mode mode();
void set_mode(Mode mode);

// Runs the kernel and then its reference, and fails if they disagree. The outputs keep the kernel's results.
void run_and_compare(const KernelCall& call);

}  // namespace ebb::check
