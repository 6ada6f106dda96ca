// The layouts that the GPU wants, and the choice among its kernels.
#include "gpu/primitives.h"

#include "base/error.h"

namespace ebb::gpu {
namespace {

using namespace primitive;

template <class Kind, class... Kinds>
constexpr bool is_one_of = (std::is_same_v<Kind, Kinds> || ...);

// An image of so few channels gains nothing from a copy in which they are adjacent.
Order image_order(const Layout& image, int64_t groups) {
  return groups == 1 && image.shape[1] <= 4 ? Order::any : Order::channels_last;
}

Arrangement with_epilogue(const Epilogue& epilogue, const KernelRequest& request, Order input, Order output) {
  Arrangement result{.inputs = {input, Order::any}, .output = output};
  result.inputs.resize(request.inputs.size(), Order::row_major);
  if (epilogue.residual) result.inputs[epilogue.residual_input()] = Order::any;
  return result;
}

// The kernels take any strides. Convolutions are channels-last, so that neighbouring threads read
// neighbouring elements, and so that cuDNN takes them as they are.
template <class Kind>
Arrangement arrangement_of(const Kind& kind, const KernelRequest& request) {
  if constexpr (std::is_same_v<Kind, Map>) {
    return {.output = Order::any, .overwritable = (uint32_t{1} << request.inputs.size()) - 1};
  } else if constexpr (is_one_of<Kind, Scan, Softmax, Norm>) {
    return {.output = Order::any, .overwritable = 1};
  } else if constexpr (is_one_of<Kind, Cast, Pad, Reduce, ArgReduce, Sort, Scatter>) {
    return {.output = Order::any};
  } else if constexpr (is_one_of<Kind, Pool, PoolGradient>) {
    return {.output = Order::channels_last};
  } else if constexpr (std::is_same_v<Kind, Concat>) {
    const auto is_image = [](const Layout* input) {
      return input->shape.rank() >= 4 && input->has_order(Order::channels_last) &&
             !input->has_order(Order::row_major);
    };
    return {.output = kind.axis == 1 && std::ranges::any_of(request.inputs, is_image) ? Order::channels_last
                                                                                      : Order::row_major};
  } else if constexpr (std::is_same_v<Kind, MatMul>) {
    return with_epilogue(kind.epilogue, request, Order::any, Order::row_major);
  } else if constexpr (std::is_same_v<Kind, Conv>) {
    return with_epilogue(kind.epilogue, request, image_order(*request.inputs[0], kind.groups),
                         Order::channels_last);
  } else if constexpr (std::is_same_v<Kind, ConvInputGradient>) {
    return {.inputs = {Order::channels_last}, .output = Order::channels_last};
  } else if constexpr (std::is_same_v<Kind, ConvWeightGradient>) {
    return {.inputs = {image_order(*request.inputs[0], kind.groups), Order::channels_last}};
  } else if constexpr (std::is_same_v<Kind, HostCall>) {
    return {.inputs = SmallVector<Order, 6>(request.inputs.size(), Order::row_major)};
  } else {
    return {};
  }
}

}  // namespace

Arrangement Gpu::arrange(const KernelRequest& request) const {
  return request.primitive.visit([&](const auto& kind) { return arrangement_of(kind, request); });
}

Kernel Gpu::select(const KernelRequest& request) const {
  const auto is_wide = [](const Layout* layout) { return layout->dtype == DType::float64; };
  if (!adapter_->description.has_float64 &&
      (std::ranges::any_of(request.inputs, is_wide) || std::ranges::any_of(request.outputs, is_wide))) {
    fail(ErrorKind::not_implemented, "gpu({}), {}, cannot compute in float64", location().gpu,
         quote(adapter_->description.name));
  }
  return request.primitive.visit([&]<class Kind>(const Kind& kind) -> Kernel {
    if constexpr (requires { select_kernel(kind, request, *this); })
      return select_kernel(kind, request, *this);
    fail("a view has no kernel");
  });
}

}  // namespace ebb::gpu
