// Moments: the plain kernel, and the threading of the tuned one.
#include "cpu/copy.h"
#include "cpu/fold.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

template <class T>
void run_plain_moments(const KernelCall& call) {
  constexpr int64_t most_groups = 16;
  const View& x = call.inputs[0];
  const Walk kept(call.outputs[0].shape(), {x, call.outputs[0], call.outputs[1]});
  const Walk reduced(x.shape(), {x}, axis_set(call.primitive.as<primitive::Moments>().axes));
  kept.visit_in_parallel({1, most_groups}, 4 * reduced.elements(), [&](const Walk::Tile& groups) {
    const auto average = [&](const auto& term) {
      std::array<double, most_groups> totals{};
      reduced.visit({1, reduced.columns()}, [&](const Walk::Tile& row) {
        for (int64_t i = 0; i < row.columns; ++i) {
          const int64_t offset = groups.offsets[0] + row.offsets[0] + i * reduced.column_stride(0);
          for (int64_t group = 0; group < groups.columns; ++group) {
            totals[group] += term(element_at<T>(x.data, offset + group * kept.column_stride(0)), group);
          }
        }
      });
      for (double& total : totals) total /= static_cast<double>(reduced.elements());
      return totals;
    };
    auto means = average([](double value, int64_t) { return value; });
    auto variances =
        average([&](double value, int64_t group) { return (value - means[group]) * (value - means[group]); });
    copy_tile(dense_grid(means.data(), 0), grid_of(call.outputs[0], kept, groups, 1), 1, groups.columns);
    copy_tile(dense_grid(variances.data(), 0), grid_of(call.outputs[1], kept, groups, 2), 1, groups.columns);
  });
}

void run_float_moments(const KernelCall& call) {
  const View& x = call.inputs[0];
  const Walk kept(call.outputs[0].shape(), {x, call.outputs[0], call.outputs[1]});
  fold_groups(Fold::moments, x, axis_set(call.primitive.as<primitive::Moments>().axes), kept, call.scratch,
              [&](const Walk::Tile& groups, double* means, double* variances) {
                copy_tile(dense_grid(means, 0), grid_of(call.outputs[0], kept, groups, 1), 1, groups.columns);
                copy_tile(dense_grid(variances, 0), grid_of(call.outputs[1], kept, groups, 2), 1,
                          groups.columns);
              });
}

}  // namespace

Arrangement arrange(const primitive::Moments&, const KernelRequest&) { return {}; }

Kernel select(const primitive::Moments&, const KernelRequest& request) {
  const Layout& x = *request.inputs[0];
  if (x.dtype == DType::float64) return {"moments_float64", run_plain_moments<double>};
  if (x.shape.elements() == 0) return {"moments_float32", run_plain_moments<float>};
  return {"moments_vector", run_float_moments, run_plain_moments<float>, fold_scratch_bytes(x)};
}

}  // namespace ebb::cpu
