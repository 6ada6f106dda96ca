// CrossSums: the choice of kernel, and the plain one.
#include "cpu/float_cross_sums.h"
#include "cpu/plain_evaluator.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

template <class T>
void run_plain_cross_sums(const KernelCall& call) {
  constexpr int64_t most_groups = 16;
  const auto& sums = call.primitive.as<primitive::CrossSums>();
  const auto& code = sums.expression.code;
  const Shape& shape = call.inputs[0].shape();
  // Both outputs are row-major, so one operand, the last, serves for the two.
  SmallVector<Walk::Operand, Walk::most_operands> operands(call.inputs.begin(), call.inputs.end());
  operands.push_back(call.outputs[0]);
  const Walk kept(shape, operands, ~axis_set(sums.axes));
  const Walk reduced(shape, operands, axis_set(sums.axes));
  const Walk::Tiling pieces = {1,
                               PlainEvaluator<T>::tile_limit(code) / std::min(kept.columns(), most_groups)};
  kept.visit_in_parallel({1, most_groups}, 8 * reduced.elements(), [&](const Walk::Tile& groups) {
    std::array<std::array<double, most_groups>, 2> totals{};
    PlainEvaluator<T> evaluator;
    reduced.visit(pieces, [&](const Walk::Tile& piece) {
      const auto input = [&](size_t index) {
        return Grid{call.inputs[index].data + groups.offsets[index] + piece.offsets[index], dtype_of<T>,
                    reduced.column_stride(index), kept.column_stride(index)};
      };
      const T* g = evaluator.run(code, input, piece.columns, groups.columns);
      const Grid x = input(0);
      const Grid centre = input(1);
      for (int64_t i = 0; i < piece.columns; ++i) {
        for (int64_t group = 0; group < groups.columns; ++group, ++g) {
          const double value = element_at<T>(x.data, i * x.row_stride + group * x.column_stride);
          totals[0][group] += *g;
          totals[1][group] += *g * (value - element_at<T>(centre.data, group * centre.column_stride));
        }
      }
    });
    for (size_t i = 0; i < totals.size(); ++i) {
      copy_tile(dense_grid(totals[i].data(), 0), grid_of(call.outputs[i], kept, groups, call.inputs.size()),
                1, groups.columns);
    }
  });
}

}  // namespace

Arrangement arrange(const primitive::CrossSums&, const KernelRequest&) { return {}; }

Kernel select(const primitive::CrossSums&, const KernelRequest& request) {
  const Layout& x = *request.inputs[0];
  if (x.dtype == DType::float64) return {"cross_sums_float64", run_plain_cross_sums<double>};
  if (x.shape.elements() == 0) return {"cross_sums_float32", run_plain_cross_sums<float>};
  return {"cross_sums_vector", run_float_cross_sums, run_plain_cross_sums<float>,
          cross_sums_scratch_bytes(x)};
}

}  // namespace ebb::cpu
