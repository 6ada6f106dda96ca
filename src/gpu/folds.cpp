// The primitives that fold axes away, and those that then apply what they found.
#include <bit>
#include <cmath>

#include "base/element.h"
#include "gpu/primitives.h"
#include "memory/block.h"

namespace ebb::gpu {
namespace {

using primitive::Reduction;
using Layouts = SmallVector<const Layout*, most_strided>;

// Enough groups to fill a large GPU.
constexpr int64_t wanted_groups = 1024;
constexpr size_t largest_state = 24;

// `layouts` are the results' and then the inputs'.
FoldArguments lay_out(const Layouts& layouts, AxisSet axes, bool may_split) {
  const Shape& shape = layouts[1]->shape;
  FoldArguments fold{.type = static_cast<int>(layouts[1]->dtype)};
  Walk& walk = fold.walk;
  walk.count = append_axes(walk, shape, layouts, ~axes, 1);
  fold.kept_rank = walk.rank;
  fold.length = append_axes(walk, shape, layouts, axes, 1);

  // Neighbouring threads go along whichever axis has neighbouring elements.
  const auto step = [&](int rank) { return std::abs(walk.strides[1][rank - 1]); };
  const bool goes_across = fold.kept_rank > 0 && step(fold.kept_rank) <= step(walk.rank);
  const auto ceiling = [](int64_t count) {
    return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::min<int64_t>(count, group_size))));
  };
  const int sharers = std::min(ceiling(fold.length / 4), goes_across ? 8 : int{group_size});
  fold.lanes = std::min(group_size / sharers, ceiling(walk.count));
  const int64_t groups = std::max<int64_t>(divide_up(walk.count, fold.lanes), 1);
  const int64_t most_parts = fold.length / (group_size / fold.lanes * 16);
  fold.parts =
      may_split ? static_cast<int>(std::max<int64_t>(std::min(wanted_groups / groups, most_parts), 1)) : 1;
  return fold;
}

Layouts layouts_of(const Layout& result, LayoutList inputs) {
  Layouts layouts = {&result};
  layouts.append(inputs.begin(), inputs.end());
  return layouts;
}

size_t scratch_for(const Layout& result, LayoutList inputs, AxisSet axes) {
  const FoldArguments fold = lay_out(layouts_of(result, inputs), axes, true);
  return fold.parts > 1 ? largest_state * fold.parts * fold.walk.count : 0;
}

struct Fold {
  Source source;
  std::span<const View> inputs;
  std::span<const View> results;  // one, or two of one layout
  AxisSet axes;
  std::byte* scratch;  // null keeps each result to one group
  int choice = 0;
  const Expression* formula = nullptr;

  void launch() const {
    Layouts layouts = {results[0].layout};
    Gpu::Operands operands = {results[0].data, results.back().data, scratch};
    for (const View& input : inputs) {
      layouts.push_back(input.layout);
      operands.push_back(input.data);
    }
    const DType dtype = inputs[0].dtype();
    FoldArguments arguments = lay_out(layouts, axes, scratch != nullptr);
    arguments.choice = choice;
    Recipe recipe{source, compute_type(dtype)};
    if (source == Source::reduce) arguments.identity = identity_of(static_cast<Reduction>(choice), dtype);
    if (formula != nullptr) recipe.formula = without_constants(*formula, recipe.type, arguments.constants);
    Gpu& gpu = Gpu::at(results[0].data);
    const int64_t groups = divide_up(arguments.walk.count, arguments.lanes);
    gpu.launch(recipe, groups * arguments.parts, arguments, operands);
    arguments.merges_parts = 1;
    if (arguments.parts > 1) gpu.launch(recipe, groups, arguments, operands);
  }
};

void run_reduce(const KernelCall& call) {
  const auto& reduce = call.primitive.as<primitive::Reduce>();
  Fold{Source::reduce,        call.inputs,  call.outputs,
       axis_set(reduce.axes), call.scratch, static_cast<int>(reduce.reduction)}
      .launch();
}

void run_search(const KernelCall& call) {
  const auto& search = call.primitive.as<primitive::ArgReduce>();
  Fold{Source::search, call.inputs, call.outputs, only(search.axis), call.scratch, search.largest ? 1 : 0}
      .launch();
}

void run_moments(const KernelCall& call) {
  const AxisSet axes = axis_set(call.primitive.as<primitive::Moments>().axes);
  Fold{Source::moments, call.inputs, call.outputs, axes, call.scratch}.launch();
}

void run_cross_sums(const KernelCall& call) {
  const auto& sums = call.primitive.as<primitive::CrossSums>();
  Fold{Source::cross_sums, call.inputs, call.outputs, axis_set(sums.axes), call.scratch, 0, &sums.expression}
      .launch();
}

void run_norm(const KernelCall& call) {
  const auto& norm = call.primitive.as<primitive::Norm>();
  Fold{Source::moments, call.inputs.first(1), call.outputs.subspan(1), axis_set(norm.axes), call.scratch}
      .launch();
  // (x - mean) / sqrt(variance + epsilon) * scale + shift.
  // clang-format off
  const Expression normalize = {{
      {Function::input, {0}}, {Function::input, {1}}, {Function::input, {2}},
      {Function::input, {3}}, {Function::input, {4}}, {Function::constant, {}, norm.epsilon},
      {Function::add, {4, 5}}, {Function::sqrt, {6}}, {Function::subtract, {0, 3}},
      {Function::divide, {8, 7}}, {Function::multiply, {9, 1}}, {Function::add, {10, 2}}}};
  // clang-format on
  const View inputs[] = {call.inputs[0], call.inputs[1], call.inputs[2], call.outputs[1], call.outputs[2]};
  launch_map(normalize, inputs, call.outputs[0]);
}

// A softmax's scratch starts with each line's largest element, and its sum of exponentials.
struct LineStatistics {
  LineStatistics(const Layout& input, int axis)
      : layout(Layout::row_major({input.shape.with(axis, 1), input.dtype})),
        bytes(static_cast<size_t>(round_up(static_cast<int64_t>(layout.bytes()), Block::alignment))) {}

  Layout layout;
  size_t bytes;
};

void run_softmax(const KernelCall& call) {
  const auto& softmax = call.primitive.as<primitive::Softmax>();
  const LineStatistics lines(*call.inputs[0].layout, softmax.axis);
  const View views[] = {
      call.inputs[0], {call.scratch, &lines.layout}, {call.scratch + lines.bytes, &lines.layout}};
  Fold{Source::exponentials, call.inputs, std::span(views).subspan(1), only(softmax.axis),
       call.scratch + 2 * lines.bytes}
      .launch();
  Expression formula = {
      {{Function::input, {0}}, {Function::input, {1}}, {Function::input, {2}}, {Function::subtract, {0, 1}}}};
  if (softmax.logarithm) {
    formula.append({Function::subtract, {3, formula.append({Function::log, {2}})}});
  } else {
    formula.append({Function::divide, {formula.append({Function::exp, {3}}), 2}});
  }
  launch_map(formula, views, call.outputs[0]);
}

Kernel fold_kernel(const char* name, void (*run)(const KernelCall&), const KernelRequest& request,
                   AxisSet axes) {
  return {.name = name, .run = run, .scratch_bytes = scratch_for(*request.outputs[0], request.inputs, axes)};
}

}  // namespace

Bits identity_of(Reduction reduction, DType dtype) {
  const DType type = compute_type(dtype);
  if (reduction == Reduction::sum || reduction == Reduction::product)
    return bits_of(reduction == Reduction::sum ? 0 : 1, type);
  const bool lowest = reduction == Reduction::maximum;
  if (is_float(dtype)) return bits_of(lowest ? -INFINITY : INFINITY, type);
  return visit_element(dtype, [&]<class T>() -> Bits {
    if constexpr (std::is_integral_v<T>)
      return convert<Bits>(lowest ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max());
    return lowest ? 0 : 1;
  });
}

void launch_sum_of_parts(const View& parts, const View& output) {
  Fold{Source::reduce, {&parts, 1}, {&output, 1}, only(0), nullptr}.launch();
}

Kernel select_kernel(const primitive::Reduce& kind, const KernelRequest& request, const Gpu&) {
  return fold_kernel("gpu_reduce", run_reduce, request, axis_set(kind.axes));
}

Kernel select_kernel(const primitive::ArgReduce& kind, const KernelRequest& request, const Gpu&) {
  return fold_kernel("gpu_arg_reduce", run_search, request, only(kind.axis));
}

Kernel select_kernel(const primitive::Moments& kind, const KernelRequest& request, const Gpu&) {
  return fold_kernel("gpu_moments", run_moments, request, axis_set(kind.axes));
}

Kernel select_kernel(const primitive::CrossSums& kind, const KernelRequest& request, const Gpu&) {
  return fold_kernel("gpu_cross_sums", run_cross_sums, request, axis_set(kind.axes));
}

Kernel select_kernel(const primitive::Norm& kind, const KernelRequest& request, const Gpu&) {
  return {.name = "gpu_norm",
          .run = run_norm,
          .scratch_bytes = scratch_for(*request.outputs[1], request.inputs.first(1), axis_set(kind.axes))};
}

Kernel select_kernel(const primitive::Softmax& kind, const KernelRequest& request, const Gpu&) {
  const LineStatistics lines(*request.inputs[0], kind.axis);
  return {.name = "gpu_softmax",
          .run = run_softmax,
          .scratch_bytes = 2 * lines.bytes + scratch_for(lines.layout, request.inputs, only(kind.axis))};
}

}  // namespace ebb::gpu
