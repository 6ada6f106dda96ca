// Norm: the plain kernel, and the threading of the tuned one.
#include <cmath>

#include "cpu/copy.h"
#include "cpu/float_map.h"
#include "cpu/fold.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

template <class T>
void run_plain_norm(const KernelCall& call) {
  const auto& norm = call.primitive.as<primitive::Norm>();
  const std::array<View, 6> views = {call.inputs[0],  call.inputs[1],  call.inputs[2],
                                     call.outputs[0], call.outputs[1], call.outputs[2]};
  enum : uint8_t { x, scale, shift, y, mean, variance };
  const AxisSet axes = axis_set(norm.axes);
  const Shape& shape = views[x].shape();
  const Walk kept(shape, {views[x], views[scale], views[shift], views[y], views[mean], views[variance]},
                  ~axes);
  const Walk reduced(shape, {views[x], views[scale], views[shift], views[y]}, axes);
  const auto count = static_cast<double>(reduced.elements());
  kept.visit_in_parallel({}, 8 * reduced.elements(), [&](const Walk::Tile& group) {
    // `visitor` is given a function from an operand to its current element.
    const auto for_each = [&](const auto& visitor) {
      reduced.visit({1, reduced.columns()}, [&](const Walk::Tile& row) {
        for (int64_t i = 0; i < row.columns; ++i) {
          visitor([&](size_t operand) -> T& {
            return element_at<T>(views[operand].data, group.offsets[operand] + row.offsets[operand] +
                                                          i * reduced.column_stride(operand));
          });
        }
      });
    };
    double sum = 0;
    for_each([&](const auto& at) { sum += at(x); });
    const double centre = sum / count;
    double squares = 0;
    for_each([&](const auto& at) { squares += (at(x) - centre) * (at(x) - centre); });
    const double factor = 1 / std::sqrt(squares / count + norm.epsilon);
    for_each(
        [&](const auto& at) { at(y) = static_cast<T>((at(x) - centre) * factor * at(scale) + at(shift)); });
    element_at<T>(views[mean].data, group.offsets[mean]) = static_cast<T>(centre);
    element_at<T>(views[variance].data, group.offsets[variance]) = static_cast<T>(squares / count);
  });
}

// (x - mean) * factor * scale + shift.
// clang-format off
constexpr Instruction normalize[] = {
    {Function::input, {0}}, {Function::input, {1}}, {Function::input, {2}},
    {Function::input, {3}}, {Function::input, {4}},
    {Function::subtract, {0, 3}}, {Function::multiply, {5, 4}},
    {Function::multiply, {6, 1}}, {Function::add, {7, 2}},
};
// clang-format on

void run_float_norm(const KernelCall& call) {
  const auto& norm = call.primitive.as<primitive::Norm>();
  const View& x = call.inputs[0];
  const View& mean = call.outputs[1];
  const View& variance = call.outputs[2];
  // The mean is dense, so its layout serves for the factors.
  const View factor = {call.scratch + fold_scratch_bytes(*x.layout), mean.layout};
  const Walk kept(mean.shape(), {x, mean, variance});
  fold_groups(Fold::moments, x, axis_set(norm.axes), kept, call.scratch,
              [&](const Walk::Tile& groups, const double* means, const double* variances) {
                for (int64_t i = 0; i < groups.columns; ++i) {
                  const int64_t offset = groups.offsets[1] + i * kept.column_stride(1);
                  const double inverse_deviation = 1 / std::sqrt(variances[i] + norm.epsilon);
                  element_at<float>(mean.data, offset) = static_cast<float>(means[i]);
                  element_at<float>(factor.data, offset) = static_cast<float>(inverse_deviation);
                  element_at<float>(variance.data, groups.offsets[2] + i * kept.column_stride(2)) =
                      static_cast<float>(variances[i]);
                }
              });
  const std::array inputs = {x, call.inputs[1], call.inputs[2], mean, factor};
  map_floats(normalize, inputs, call.outputs[0]);
}

}  // namespace

Arrangement arrange(const primitive::Norm&, const KernelRequest&) {
  return {.output = Order::any, .overwritable = 1};
}

Kernel select(const primitive::Norm&, const KernelRequest& request) {
  if (request.inputs[0]->dtype == DType::float64) return {"norm_float64", run_plain_norm<double>};
  if (request.inputs[0]->shape.elements() == 0) return {"norm_float32", run_plain_norm<float>};
  return {"norm_vector", run_float_norm, run_plain_norm<float>,
          fold_scratch_bytes(*request.inputs[0]) + request.outputs[1]->bytes()};
}

}  // namespace ebb::cpu
