// Scan. Running totals are kept in the widest type of their kind.
#include "cpu/copy.h"
#include "cpu/primitives.h"
#include "cpu/reduction.h"

namespace ebb::cpu {
namespace {

constexpr int64_t most_lines = 32;
constexpr int64_t most_steps = 64;

// Neighbouring lines advance together, so that a scan along an outer axis reads whole cache lines.
template <class Wide>
void run_scan(const KernelCall& call) {
  const auto& scan = call.primitive.as<primitive::Scan>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  const int64_t length = input.shape()[scan.axis];
  const Walk lines(input.shape(), {input, output}, ~only(scan.axis));
  const Wide start = identity<Wide>(scan.reduction, input.dtype());
  lines.visit_in_parallel({1, most_lines}, 4 * length, [&](const Walk::Tile& tile) {
    std::array<Wide, most_lines> totals;
    std::array<Wide, most_lines * most_steps> values;
    totals.fill(start);
    for (int64_t first = 0; first < length; first += most_steps) {
      const int64_t steps = std::min(most_steps, length - first);
      const auto part_of = [&](const View& view, size_t operand) {
        const int64_t stride = byte_stride(view, scan.axis);
        return Grid{view.data + tile.offsets[operand] + first * stride, view.dtype(), stride,
                    lines.column_stride(operand)};
      };
      copy_tile(part_of(input, 0), dense_grid(values.data(), tile.columns), steps, tile.columns);
      for (int64_t step = 0; step < steps; ++step) {
        Wide* row = &values[step * tile.columns];
        for (int64_t i = 0; i < tile.columns; ++i)
          row[i] = totals[i] = combine(scan.reduction, totals[i], row[i]);
      }
      copy_tile(dense_grid(values.data(), tile.columns), part_of(output, 1), steps, tile.columns);
    }
  });
}

}  // namespace

Arrangement arrange(const primitive::Scan&, const KernelRequest&) {
  return {.output = Order::any, .overwritable = 1};
}

Kernel select(const primitive::Scan&, const KernelRequest& request) {
  return {"scan", visit_wide(request.inputs[0]->dtype, []<class Wide>() { return &run_scan<Wide>; })};
}

}  // namespace ebb::cpu
