// The inverse of a matrix, by Gauss-Jordan elimination in float64.
#include <algorithm>
#include <cmath>

#include "ops/family.h"
#include "trace/gradient.h"
#include "trace/layers.h"

namespace ebb {
namespace {

// In place. `pivots` is scratch for the row that each step chooses.
void invert(double* matrix, int64_t size, int64_t* pivots) {
  const auto row = [&](int64_t index) { return matrix + index * size; };
  for (int64_t step = 0; step < size; ++step) {
    int64_t& pivot = pivots[step] = step;
    for (int64_t i = step + 1; i < size; ++i) {
      if (std::abs(row(i)[step]) > std::abs(row(pivot)[step])) pivot = i;
    }
    require(row(pivot)[step] != 0, "the matrix is singular, so it has no inverse");
    if (pivot != step) std::swap_ranges(row(step), row(step + 1), row(pivot));
    // The column that this step clears has room for a column of the inverse.
    const double diagonal = std::exchange(row(step)[step], 1);
    for (int64_t j = 0; j < size; ++j) row(step)[j] /= diagonal;
    for (int64_t i = 0; i < size; ++i) {
      if (i == step) continue;
      const double factor = std::exchange(row(i)[step], 0);
      for (int64_t j = 0; j < size; ++j) row(i)[j] -= factor * row(step)[j];
    }
  }
  for (int64_t step = size; step-- > 0;) {
    for (int64_t i = 0; i < size; ++i) std::swap(row(i)[step], row(i)[pivots[step]]);
  }
}

void invert_each(std::span<const View> inputs, std::span<const View> outputs) {
  const int64_t size = outputs[1].shape()[0];
  const int64_t elements = inputs[0].shape().elements();
  auto* matrices = outputs[0].as<double>();
  std::copy_n(inputs[0].as<double>(), elements, matrices);
  for (int64_t at = 0; at < elements; at += size * size)
    invert(matrices + at, size, outputs[1].as<int64_t>());
}

Value inverse_of(const Value& a) {
  require(is_float(a.dtype()) && a.rank() >= 2 && a.dim(-2) == a.dim(-1),
          "A must be square float matrices, not {} of shape {}", a.dtype(), a.shape());
  if (a.elements() == 0) return a;
  const Value operands[] = {cast(stop_gradient(a), DType::float64)};
  const Values results =
      host_call("inverse", operands, {{a.shape(), DType::float64}, {{a.dim(-1)}, DType::int64}}, invert_each);
  const Value result = cast(results[0], a.dtype());
  return with_gradient({a}, result, {result}, [](const Backward& backward) {
    const Value turned = swap_axes(backward.saved[0], -2, -1);
    return Values{-matmul(turned, matmul(backward.gradient(), turned))};
  });
}

const Registered inverse = define("_linalg_inverse _npi_inv linalg_inverse", "Inverts each square matrix.")
                               .inputs("A")
                               .infer(same_shape)
                               .lower(inverse_of);

}  // namespace
}  // namespace ebb
