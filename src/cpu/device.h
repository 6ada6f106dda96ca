// The CPU as a device.
#pragma once

#include "tensor/device.h"

namespace ebb {

const Device& cpu_device();

}  // namespace ebb
