// Softmax: the plain kernel, and the threading of the tuned one.
#include <cmath>

#include "cpu/copy.h"
#include "cpu/float_kernels.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

template <class T>
void run_plain_softmax(const KernelCall& call) {
  const auto& softmax = call.primitive.as<primitive::Softmax>();
  const View& input = call.inputs[0];
  const View& output = call.outputs[0];
  const int64_t length = input.shape()[softmax.axis];
  const int64_t source_stride = byte_stride(input, softmax.axis);
  const int64_t target_stride = byte_stride(output, softmax.axis);
  const Walk lines(output.shape(), {output, input}, ~only(softmax.axis));
  lines.visit_in_parallel({}, 32 * length, [&](const Walk::Tile& line) {
    const auto x = [&](int64_t i) -> double {
      return element_at<T>(input.data, line.offsets[1] + i * source_stride);
    };
    double largest = x(0);
    for (int64_t i = 1; i < length; ++i) largest = std::max(largest, x(i));
    double sum = 0;
    for (int64_t i = 0; i < length; ++i) sum += std::exp(x(i) - largest);
    const double log_sum = std::log(sum);
    for (int64_t i = 0; i < length; ++i) {
      element_at<T>(output.data, line.offsets[0] + i * target_stride) =
          static_cast<T>(softmax.logarithm ? x(i) - largest - log_sum : std::exp(x(i) - largest) / sum);
    }
  });
}

constexpr int64_t float_bytes = sizeof(float);
constexpr int64_t exponential_cost = 6;
// Lines shorter than this leave most lanes idle, so they are turned to lie across the vectors.
constexpr int64_t short_line = 32;

void softmax_short_lines(const primitive::Softmax& softmax, const View& input, const View& output,
                         const Walk& lines) {
  const int64_t length = input.shape()[softmax.axis];
  lines.visit_in_parallel({1, most_softmax_columns}, exponential_cost * length, [&](const Walk::Tile& tile) {
    alignas(64) std::array<float, short_line * most_softmax_columns> staged;
    const Grid turned = {bytes_of(staged.data()), DType::float32, most_softmax_columns * float_bytes,
                         float_bytes};
    const auto grid = [&](const View& view, size_t operand) {
      return Grid{view.data + tile.offsets[operand], DType::float32, byte_stride(view, softmax.axis),
                  lines.column_stride(operand)};
    };
    copy_tile(grid(input, 1), turned, length, tile.columns);
    softmax_kernels().columns(staged.data(), most_softmax_columns, staged.data(), most_softmax_columns,
                              length, tile.columns, softmax.logarithm);
    copy_tile(turned, grid(output, 0), length, tile.columns);
  });
}

// Returns false, and does nothing, unless the two arrays have adjacent elements along one and the same axis.
bool try_softmax(const primitive::Softmax& softmax, const View& input, const View& output) {
  const int64_t length = input.shape()[softmax.axis];
  const int64_t source_stride = input.strides()[softmax.axis];
  const int64_t target_stride = output.strides()[softmax.axis];
  const Walk lines(output.shape(), {output, input}, ~only(softmax.axis));
  const auto source = [&](const Walk::Tile& tile) { return &element_at<float>(input.data, tile.offsets[1]); };
  const auto target = [&](const Walk::Tile& tile) {
    return &element_at<float>(output.data, tile.offsets[0]);
  };
  const bool side_by_side = lines.column_stride(0) == float_bytes && lines.column_stride(1) == float_bytes;
  if (side_by_side) {
    lines.visit_in_parallel(
        {1, most_softmax_columns}, exponential_cost * length, [&](const Walk::Tile& tile) {
          softmax_kernels().columns(source(tile), source_stride, target(tile), target_stride, length,
                                    tile.columns, softmax.logarithm);
        });
  } else if (length < short_line && lines.columns() >= 8) {
    softmax_short_lines(softmax, input, output, lines);
  } else if (source_stride == 1 && target_stride == 1) {
    lines.visit_in_parallel({}, exponential_cost * length, [&](const Walk::Tile& line) {
      softmax_kernels().line(source(line), target(line), length, softmax.logarithm);
    });
  } else {
    return false;
  }
  return true;
}

void run_float_softmax(const KernelCall& call) {
  const auto& softmax = call.primitive.as<primitive::Softmax>();
  const View& output = call.outputs[0];
  if (try_softmax(softmax, call.inputs[0], output)) return;
  copy_array(output.shape(), call.inputs[0], output.data, output);
  if (!try_softmax(softmax, output, output)) run_plain_softmax<float>(call);
}

}  // namespace

Arrangement arrange(const primitive::Softmax&, const KernelRequest&) {
  return {.output = Order::any, .overwritable = 1};
}

Kernel select(const primitive::Softmax&, const KernelRequest& request) {
  if (request.inputs[0]->dtype == DType::float64) return {"softmax_float64", run_plain_softmax<double>};
  return {"softmax_vector", run_float_softmax, run_plain_softmax<float>};
}

}  // namespace ebb::cpu
