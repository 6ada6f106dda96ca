// Pool and its gradient.
#include "gpu/primitives.h"

namespace ebb::gpu {
namespace {

using primitive::Pooling;

static_assert(static_cast<int>(Pooling::maximum) == pool_maximum &&
              static_cast<int>(Pooling::sum) == pool_sum &&
              static_cast<int>(Pooling::average) == pool_average &&
              static_cast<int>(Pooling::padded_average) == pool_padded_average);

void describe(const Layout& image, int (&extents)[digit_count], int (&strides)[digit_count]) {
  require_indexable(image);
  std::ranges::fill(extents, 1);
  for (int axis = 0; axis < image.shape.rank(); ++axis) {
    const int digit = axis == 0 ? 0 : axis == 1 ? 4 : axis + 4 - image.shape.rank();
    extents[digit] = narrow(image.shape[axis]);
    strides[digit] = stride_of(image, axis);
  }
}

void launch_pool(Source source, const primitive::Pool& pool, const View& wide, const View& narrow_view,
                 std::byte* winners) {
  PoolArguments arguments{
      .window = {1, 1, 1}, .stride = {1, 1, 1}, .pooling = static_cast<int>(pool.pooling)};
  describe(*wide.layout, arguments.wide_extents, arguments.wide_strides);
  describe(*narrow_view.layout, arguments.narrow_extents, arguments.narrow_strides);
  for (size_t i = 0; i < pool.kernel.size(); ++i) {
    const size_t axis = 3 - pool.kernel.size() + i;
    narrow(pool.output[i] * pool.window.stride[i] + pool.kernel[i] + 2 * pool.window.pad[i]);
    arguments.window[axis] = static_cast<int>(pool.kernel[i]);
    arguments.stride[axis] = static_cast<int>(pool.window.stride[i]);
    arguments.pad[axis] = static_cast<int>(pool.window.pad[i]);
  }
  arguments.count = narrow((source == Source::pool ? narrow_view : wide).shape().elements());
  arguments.finds_winners = winners != nullptr ? 1 : 0;
  Gpu::at(wide.data).launch({source, wide.dtype()}, groups_for(arguments.count), arguments,
                            {wide.data, narrow_view.data, winners});
}

void run_pool(const KernelCall& call) {
  launch_pool(Source::pool, call.primitive.as<primitive::Pool>(), call.inputs[0], call.outputs[0], nullptr);
}

void run_pool_gradient(const KernelCall& call) {
  const primitive::Pool& pool = call.primitive.as<primitive::PoolGradient>().pool;
  if (pool.pooling == Pooling::maximum)
    launch_pool(Source::pool, pool, call.inputs[1], call.inputs[0], call.scratch);
  launch_pool(Source::pool_gradient, pool, call.outputs[0], call.inputs[0], call.scratch);
}

}  // namespace

Kernel select_kernel(const primitive::Pool&, const KernelRequest&, const Gpu&) {
  return {"gpu_pool", run_pool};
}

Kernel select_kernel(const primitive::PoolGradient& kind, const KernelRequest& request, const Gpu&) {
  const int64_t winners = kind.pool.pooling == Pooling::maximum ? request.inputs[0]->shape.elements() : 0;
  return {.name = "gpu_pool_gradient",
          .run = run_pool_gradient,
          .scratch_bytes = static_cast<size_t>(winners) * sizeof(int)};
}

}  // namespace ebb::gpu
