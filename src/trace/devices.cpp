#include "trace/devices.h"

#include "cpu/device.h"
#include "gpu/devices.h"
#include "tensor/execute.h"

namespace ebb {
namespace {

// The same elements, in the same layout unless that has gaps.
Tensor carried_to(Location location, const View& source, Use use) {
  const auto [first, last] = source.layout->reach();
  const auto bytes = static_cast<size_t>(last - first);
  if (bytes > source.layout->bytes()) {
    const Location origin = Location::of(source.data);
    const Tensor dense = Tensor::empty(*source.layout, Use::arrays, origin);
    copy(device_at(origin), source, dense.view());
    return carried_to(location, dense.view(), use);
  }
  Tensor result{std::make_shared<Storage>(Block(bytes, use, location)), -first, *source.layout};
  transfer(result.storage->data(), source.data + first, bytes);
  return result;
}

}  // namespace

const Device& device_at(Location location) {
  return location.is_host() ? cpu_device() : gpu::device(location.gpu);
}

void copy(const View& source, const View& destination) {
  const Location from = Location::of(source.data);
  const Location to = Location::of(destination.data);
  if (from == to) return copy(device_at(to), source, destination);
  if (destination.shape().elements() == 0) return;
  if (*source.layout == *destination.layout)
    return transfer(destination.data, source.data, source.layout->bytes());
  copy(device_at(to), carried_to(to, source, Use::arrays).view(), destination);
}

Tensor in_order(const Tensor& tensor, Order order) {
  return tensor.layout.has_order(order) ? tensor : in_order(device_at(tensor.location()), tensor, order);
}

Tensor moved_to(Location location, const Tensor& tensor, Use use) {
  return tensor.location() == location ? tensor : carried_to(location, tensor.view(), use);
}

}  // namespace ebb
