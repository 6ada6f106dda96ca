#include "tensor/device.h"

namespace ebb {
namespace {

// Whether every axis that the result extends along has a stride of its own in `input`.
bool spans(const Layout& input, const Shape& result) {
  if (input.shape.rank() != result.rank()) return false;
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (result[axis] != 1 && (input.shape[axis] == 1 || input.strides[axis] == 0)) return false;
  }
  return true;
}

}  // namespace

Layout output_layout(const Arrangement& arrangement, size_t index, const TensorType& type,
                     LayoutList inputs) {
  if (index > 0) return Layout::row_major(type);
  if (arrangement.output == Order::any && type.shape.rank() > 1) {
    for (const Layout* input : inputs) {
      if (!spans(*input, type.shape)) continue;
      return input->has_order(Order::row_major) ? Layout::row_major(type) : Layout::like(type, *input);
    }
  }
  return layout_in_order(type, arrangement.output);
}

Layout layout_in_order(const TensorType& type, Order order) {
  return order == Order::channels_last ? Layout::channels_last(type) : Layout::row_major(type);
}

}  // namespace ebb
