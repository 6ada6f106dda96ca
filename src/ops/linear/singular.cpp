// One-sided Jacobi: pairs of rows are rotated until all are orthogonal, and their lengths are the values.
#include "ops/linear/singular.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/family.h"
#include "trace/gradient.h"
#include "trace/layers.h"

namespace ebb {
namespace {

// Convergence is quadratic, and takes about ten.
constexpr int most_sweeps = 60;
constexpr double negligible_cosine = 1e-14;

struct Rows {
  double* first;
  int64_t count;
  int64_t length;

  double* operator[](int64_t index) const { return first + index * length; }
  double dot(int64_t i, int64_t j) const {
    return std::inner_product((*this)[i], (*this)[i + 1], (*this)[j], 0.0);
  }
  void rotate(int64_t i, int64_t j, double angle) const {
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    for (int64_t k = 0; k < length; ++k) {
      const double x = (*this)[i][k];
      const double y = (*this)[j][k];
      (*this)[i][k] = cosine * x - sine * y;
      (*this)[j][k] = sine * x + cosine * y;
    }
  }
};

// Returns whether any pair of rows still needed turning. `rotation` collects the turns.
bool sweep(const Rows& matrix, const Rows& rotation) {
  bool turned = false;
  for (int64_t i = 0; i < matrix.count; ++i) {
    for (int64_t j = i + 1; j < matrix.count; ++j) {
      const double own = matrix.dot(i, i);
      const double other = matrix.dot(j, j);
      const double shared = matrix.dot(i, j);
      if (!(std::abs(shared) > negligible_cosine * std::sqrt(own) * std::sqrt(other))) continue;
      const double angle = std::atan(2 * shared / (other - own)) / 2;
      matrix.rotate(i, j, angle);
      rotation.rotate(i, j, angle);
      turned = true;
    }
  }
  return turned;
}

// Gives the values, then the left and the right vectors as rows.
void decompose_each(std::span<const View> inputs, std::span<const View> outputs) {
  const Shape& shape = inputs[0].shape();
  const int64_t height = shape[shape.rank() - 2];
  const int64_t width = shape[shape.rank() - 1];
  std::copy_n(inputs[0].as<double>(), shape.elements(), outputs[2].as<double>());
  std::fill_n(outputs[1].as<double>(), outputs[1].shape().elements(), 0);
  for (int64_t row = 0; row < outputs[0].shape().elements(); row += height) {
    const Rows left = {outputs[1].as<double>() + row * height, height, height};
    const Rows right = {outputs[2].as<double>() + row * width, height, width};
    for (int64_t i = 0; i < height; ++i) left[i][i] = 1;
    for (int sweeps = 0; sweeps < most_sweeps; ++sweeps) {
      if (!sweep(right, left)) break;
    }
    for (int64_t i = 0; i < height; ++i) {
      const double value = outputs[0].as<double>()[row + i] = std::sqrt(right.dot(i, i));
      if (value > 0) std::for_each(right[i], right[i + 1], [value](double& x) { x /= value; });
    }
  }
}

}  // namespace

Value singular_values(const Value& matrices) {
  const Value wide[] = {
      cast(matrices.dim(-2) > matrices.dim(-1) ? swap_axes(matrices, -2, -1) : matrices, DType::float64)};
  const Shape& shape = wide[0].shape();
  const int last = shape.rank() - 1;
  const Value operands[] = {stop_gradient(wide[0])};
  const Values parts = host_call("singular_values", operands,
                                 {{without_axis(shape, last), DType::float64},
                                  {shape.with(last, shape[last - 1]), DType::float64},
                                  {shape, DType::float64}},
                                 decompose_each);
  const Values results = with_gradient(wide, parts, parts, [](const Backward& backward) {
    if (backward.gradients[1] || backward.gradients[2]) {
      fail(ErrorKind::not_implemented, "the second derivative of singular values is not implemented");
    }
    return Values{matmul(swap_axes(backward.saved[1], -2, -1),
                         expand_dims(backward.gradient(), -1) * backward.saved[2])};
  });
  return cast(results[0], matrices.dtype());
}

}  // namespace ebb
