// Copies that choose their own device, and that cross between devices.
#pragma once

#include "tensor/device.h"
#include "tensor/tensor.h"

namespace ebb {

const Device& device_at(Location location);

// Between arrays of one shape, wherever they lie, converting the type and the layout. A destination in
// another location than the source must be dense.
void copy(const View& source, const View& destination);

// Each gives the tensor itself if that will do, and otherwise a copy.
Tensor in_order(const Tensor& tensor, Order order);
Tensor moved_to(Location location, const Tensor& tensor, Use use = Use::arrays);
inline Tensor row_major_on_host(const Tensor& tensor) {
  return in_order(moved_to({}, tensor), Order::row_major);
}

}  // namespace ebb
