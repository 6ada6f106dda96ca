// Arrays for the check mode's own arithmetic. They share no code with the kernels that are being checked.
#pragma once

#include <vector>

#include "base/function_ref.h"
#include "tensor/tensor.h"

namespace ebb::check {

// Dense and nested like `model`. It is not charged against the memory limit, so that checking a program
// does not make it fail.
Tensor blank_like(const Layout& model, DType dtype);
Tensor copy_of(const View& view);

// Whether two arrays of one shape and type have the same bits.
bool are_identical(const View& a, const View& b);

// Doubles in row-major order.
struct Numbers {
  Numbers(double value = 0) : values{value} {}
  explicit Numbers(const View& view);

  Layout layout = Layout::row_major({Shape{}, DType::float64});
  std::vector<double> values;
};

Numbers map(Numbers a, FunctionRef<double(double)> function);
Numbers magnitude(const View& view);
Numbers reshaped(Numbers a, const Shape& shape);

// These broadcast as NumPy does.
Numbers operator+(Numbers a, const Numbers& b);
Numbers operator*(Numbers a, const Numbers& b);

// Over the axes that `is_reduced` picks, which stay with extent 1. NaN counts as infinity.
Numbers euclidean_norm(const View& view, FunctionRef<bool(int axis)> is_reduced);
Numbers largest(const Numbers& a, FunctionRef<bool(int axis)> is_reduced);

// Replaces each element of a float array with its magnitude.
void drop_signs(const Tensor& dense);

}  // namespace ebb::check
