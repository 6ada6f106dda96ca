// LAPACK's factorisations of one row-major float64 matrix. The library is loaded when it is first needed.
#pragma once

// No matrix is empty. Outputs have room for their results, and a matrix that is not const is overwritten.
namespace ebb::lapack {

// The lower triangle becomes its Cholesky factor. Returns false unless the matrix is positive definite.
bool cholesky(double* matrix, int size);

// `right` is size by count, and becomes X of L X = right, or of its transpose. Only the lower triangle is
// read.
void solve_lower(const double* lower, bool transposed, double* right, int size, int count);

struct Determinant {
  double sign;
  double logarithm;  // of its size
};
Determinant determinant(double* matrix, int size);

// `right_transposed` is count by size, and becomes the transpose of X, where matrix X = right. Returns false
// if the matrix is singular.
bool solve(double* matrix, double* right_transposed, int size, int count);

// These give NaN for a matrix that is not finite, and fail if the iteration does not converge.

// From the lower triangle: the eigenvalues, rising, and the matrix's rows become the eigenvectors.
void eigen_symmetric(double* matrix, double* values, int size);
// The real parts of the eigenvalues of the matrix's transpose, and its eigenvectors as rows.
void eigen_of_transpose(double* matrix, double* values, double* vectors, int size);
// matrix = left diag(values) right, where rows <= columns, `left` is square and the values fall.
void decompose_singular(double* matrix, double* left, double* values, double* right, int rows, int columns);

}  // namespace ebb::lapack
