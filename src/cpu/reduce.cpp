// Reduce: the plain kernel, and the threading of the tuned one.
#include "cpu/copy.h"
#include "cpu/fold.h"
#include "cpu/primitives.h"
#include "cpu/reduction.h"

namespace ebb::cpu {
namespace {

template <class Wide>
void run_plain_reduce(const KernelCall& call) {
  const auto& reduce = call.primitive.as<primitive::Reduce>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  const Walk kept(output.shape(), {input, output});
  const Walk reduced(input.shape(), {input}, axis_set(reduce.axes));
  const RowCopy widen = row_copy(input.dtype(), dtype_of<Wide>);
  const RowCopy narrow = row_copy(dtype_of<Wide>, output.dtype());
  const Wide start = identity<Wide>(reduce.reduction, input.dtype());
  kept.visit_in_parallel({}, 8 + reduced.elements(), [&](const Walk::Tile& group) {
    Wide total = start;
    reduced.visit({1, reduced.columns()}, [&](const Walk::Tile& row) {
      Wide running = total;
      read_row<Wide>(widen, input.data + group.offsets[0] + row.offsets[0], reduced.column_stride(0),
                     row.columns, [&](Wide value) { running = combine(reduce.reduction, running, value); });
      total = running;
    });
    narrow(bytes_of(&total), 0, output.data + group.offsets[1], 0, 1);
  });
}

void run_float_reduce(const KernelCall& call) {
  const auto& reduce = call.primitive.as<primitive::Reduce>();
  const View& output = call.outputs[0];
  constexpr std::array folds = {Fold::sum, Fold::product, Fold::maximum, Fold::minimum};
  const Walk kept(output.shape(), {call.inputs[0], output});
  const RowCopy narrow = row_copy(DType::float64, output.dtype());
  fold_groups(folds[static_cast<size_t>(reduce.reduction)], call.inputs[0], axis_set(reduce.axes), kept,
              call.scratch, [&](const Walk::Tile& groups, double* totals, const double*) {
                narrow(bytes_of(totals), sizeof(double), output.data + groups.offsets[1],
                       kept.column_stride(1), groups.columns);
              });
}

}  // namespace

Arrangement arrange(const primitive::Reduce&, const KernelRequest&) { return {.output = Order::any}; }

Kernel select(const primitive::Reduce&, const KernelRequest& request) {
  const Layout& input = *request.inputs[0];
  if (is_float(input.dtype) && input.dtype != DType::float64 && input.shape.elements() > 0) {
    return {"reduce_vector", run_float_reduce, run_plain_reduce<double>, fold_scratch_bytes(input)};
  }
  return {"reduce", visit_wide(input.dtype, []<class Wide>() { return &run_plain_reduce<Wide>; })};
}

}  // namespace ebb::cpu
