// Factorisations of stacks of float matrices, which lie in the last two axes. They run on the host in
// float64. Their gradients are written with each other, so higher orders follow.
#pragma once

#include "ops/family.h"

namespace ebb {

inline Value turned(const Value& matrices) { return swap_axes(matrices, -2, -1); }
// Zero off that triangle.
Value triangle(const Value& matrices, bool lower);
// Identity matrices of this shape and type.
Value identity_like(const Value& matrices);
void require_square(const Value& a);

// The lower factor, from the lower triangle.
Value cholesky(const Value& a);
// X of L X = B, or with L transposed. Only the lower triangle is read.
Value solve_lower(const Value& lower, bool transposed, const Value& b);
// X of A X = B. A singular A is an error, or gives zeros.
enum class IfSingular : uint8_t { fail, zeros };
Value solve(const Value& a, const Value& b, IfSingular choice = IfSingular::fail);
// The sign, and the logarithm of the size.
Values log_determinant(const Value& a);

// From the lower triangle: the eigenvectors as rows, and the eigenvalues, rising.
Values eigen_symmetric(const Value& a);
// The real parts of the eigenvalues, and the eigenvectors as columns. They have no gradient.
Values eigen_general(const Value& a);
// (U, s, V), where A = U diag(s) V and s falls. There are as many values as A's shorter side.
Values decompose_singular(const Value& a);

}  // namespace ebb
