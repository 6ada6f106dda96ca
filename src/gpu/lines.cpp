// The primitives that work along one axis: Scan, Sort, Gather and Scatter.
#include "base/error.h"
#include "gpu/primitives.h"

namespace ebb::gpu {
namespace {

// Walks the lines of `shape`, or with `whole` all of it.
LineArguments along(int axis, const Shape& shape, std::initializer_list<const Layout*> layouts,
                    bool whole = false) {
  LineArguments arguments{.walk = walk_over(shape, layouts, whole ? all_axes : ~only(axis)),
                          .length = narrow(shape[axis])};
  std::ranges::transform(layouts, arguments.steps,
                         [&](const Layout* layout) { return stride_of(*layout, axis); });
  return arguments;
}

void run_scan(const KernelCall& call) {
  const auto& scan = call.primitive.as<primitive::Scan>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  LineArguments arguments = along(scan.axis, input.shape(), {output.layout, input.layout});
  arguments.identity = identity_of(scan.reduction, input.dtype());
  arguments.type = static_cast<int>(input.dtype());
  arguments.choice = static_cast<int>(scan.reduction);
  Gpu::at(output.data)
      .launch({Source::scan, compute_type(input.dtype())}, groups_for(arguments.walk.count), arguments,
              {output.data, input.data});
}

size_t order_bytes(const Shape& shape) { return static_cast<size_t>(shape.elements()) * sizeof(int); }

void run_sort(const KernelCall& call) {
  const auto& sort = call.primitive.as<primitive::Sort>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  LineArguments arguments = along(sort.axis, input.shape(), {output.layout, input.layout});
  arguments.type = static_cast<int>(input.dtype());
  arguments.choice = sort.descending ? 1 : 0;
  Gpu::Operands operands = {output.data, input.data, call.scratch, call.scratch + order_bytes(input.shape())};
  for (int64_t width = 1; width == 1 || width < arguments.length; width *= 2) {
    arguments.extent = static_cast<int>(width);
    Gpu::at(output.data)
        .launch({Source::sort, compute_type(input.dtype())}, groups_for(input.shape().elements()), arguments,
                operands);
    std::swap(operands[2], operands[3]);
  }
}

struct IndexReport {
  int64_t is_claimed;
  int64_t index;
};

// Waits for the kernel, since an index out of range must be known as this call's error.
void launch_indexing(const KernelCall& call, Source source, DType dtype, LineArguments& arguments, int axis,
                     const View& elements) {
  Gpu& gpu = Gpu::at(call.outputs[0].data);
  const int64_t extent = call.inputs[0].shape()[axis];
  arguments.type = static_cast<int>(dtype);
  arguments.extent = narrow(extent);
  IndexReport report{};
  gpu.zero(call.scratch, sizeof report);
  gpu.launch({source, compute_type(dtype)}, groups_for(arguments.walk.count), arguments,
             {call.outputs[0].data, elements.data, call.inputs[1].data, call.scratch});
  gpu.read(&report, call.scratch, sizeof report);
  if (report.is_claimed == 0) return;
  fail(ErrorKind::index, "index {} is out of range for axis {}, which has extent {}", report.index, axis,
       extent);
}

void run_gather(const KernelCall& call) {
  const int axis = call.primitive.as<primitive::Gather>().axis;
  const View& data = call.inputs[0];
  require_indexable(*data.layout);
  const Layout first_of_lines{{data.shape().with(axis, 1), data.dtype()}, data.strides()};
  LineArguments arguments = along(axis, call.outputs[0].shape(),
                                  {call.outputs[0].layout, &first_of_lines, call.inputs[1].layout}, true);
  arguments.steps[1] = stride_of(*data.layout, axis);
  launch_indexing(call, Source::gather, raw_type(data.dtype()), arguments, axis, data);
}

void run_scatter(const KernelCall& call) {
  const auto& scatter = call.primitive.as<primitive::Scatter>();
  const View& base = call.inputs[0];
  const View& updates = call.inputs[2];
  const View& output = call.outputs[0];
  // An assignment passes its destination as the base.
  if (base.data != output.data || *base.layout != *output.layout) launch_copy(base, output);
  if (updates.shape().elements() == 0) return;
  LineArguments arguments =
      along(scatter.axis, updates.shape(), {output.layout, updates.layout, call.inputs[1].layout});
  arguments.choice = scatter.accumulate ? 1 : 0;
  launch_indexing(call, Source::scatter, scatter.accumulate ? output.dtype() : raw_type(output.dtype()),
                  arguments, scatter.axis, updates);
}

}  // namespace

Kernel select_kernel(const primitive::Scan&, const KernelRequest&, const Gpu&) {
  return {"gpu_scan", run_scan};
}

Kernel select_kernel(const primitive::Sort&, const KernelRequest& request, const Gpu&) {
  return {.name = "gpu_sort", .run = run_sort, .scratch_bytes = 2 * order_bytes(request.inputs[0]->shape)};
}

Kernel select_kernel(const primitive::Gather&, const KernelRequest&, const Gpu&) {
  return {.name = "gpu_gather", .run = run_gather, .scratch_bytes = sizeof(IndexReport)};
}

Kernel select_kernel(const primitive::Scatter&, const KernelRequest&, const Gpu&) {
  return {.name = "gpu_scatter", .run = run_scatter, .scratch_bytes = sizeof(IndexReport)};
}

}  // namespace ebb::gpu
