// LAPACK is column-major, so it sees each matrix transposed.
#include "ops/linear/lapack.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/immortal.h"
#include "base/shared_library.h"
#include "tensor/index_list.h"

namespace ebb::lapack {
namespace {

template <class T>
using Scratch = std::vector<T, BlockAllocator<T>>;

SharedLibrary open_library() {
  for (const char* name : {"liblapack.so.3", "libopenblas.so.0", "libflexiblas.so.3"}) {
    if (std::optional<SharedLibrary> library = SharedLibrary::try_open(name)) return std::move(*library);
  }
  fail(
      "this operator needs LAPACK, but liblapack.so.3 cannot be loaded. Install it, as with 'apt install "
      "liblapack3'");
}

// Fortran takes everything by address, and after the rest the length of each letter.
template <class... Arguments>
void call(const char* name, const Arguments&... arguments) {
  struct Library {
    SharedLibrary file = open_library();
  };
  const auto address = []<class T>(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<const void*>(argument);
    } else {
      return static_cast<const void*>(&argument);
    }
  };
  using Routine = void (*)(decltype(address(arguments))..., size_t, size_t, size_t, size_t);
  reinterpret_cast<Routine>(immortal<Library>().file.find(name))(address(arguments)..., 1, 1, 1, 1);
}

// The reference LAPACK ends the process when some of its routines meet a NaN.
bool refuses(const double* matrix, size_t count, std::initializer_list<std::span<double>> outputs) {
  if (std::all_of(matrix, matrix + count, [](double x) { return std::isfinite(x); })) return false;
  for (const std::span<double> output : outputs) std::ranges::fill(output, NAN);
  return true;
}

size_t area(int rows, int columns) { return static_cast<size_t>(rows) * static_cast<size_t>(columns); }

// `run` is first asked how much workspace it wants.
template <class Run>
void with_workspace(const char* what, const Run& run) {
  double wanted = 0;
  int status = 0;
  run(&wanted, -1, &status);
  Scratch<double> workspace(static_cast<size_t>(wanted));
  run(workspace.data(), static_cast<int>(workspace.size()), &status);
  require(status == 0, "the {} did not converge", what);
}

}  // namespace

bool cholesky(double* matrix, int size) {
  int status = 0;
  call("dpotrf_", 'U', size, matrix, size, &status);
  return status == 0;
}

void solve_lower(const double* lower, bool transposed, double* right, int size, int count) {
  call("dtrsm_", 'R', 'U', transposed ? 'T' : 'N', 'N', count, size, 1.0, lower, size, right, count);
}

Determinant determinant(double* matrix, int size) {
  Scratch<int> pivots(static_cast<size_t>(size));
  int status = 0;
  call("dgetrf_", size, size, matrix, size, pivots.data(), &status);
  Determinant result{status == 0 ? 1.0 : 0.0, 0};
  for (int i = 0; i < size; ++i) {
    const double pivot = matrix[area(i, size + 1)];
    if (status == 0 && (pivot < 0) != (pivots[i] != i + 1)) result.sign = -result.sign;
    result.logarithm += std::log(std::abs(pivot));
  }
  return result;
}

bool solve(double* matrix, double* right_transposed, int size, int count) {
  Scratch<int> pivots(static_cast<size_t>(size));
  int status = 0;
  call("dgetrf_", size, size, matrix, size, pivots.data(), &status);
  if (status != 0) return false;
  call("dgetrs_", 'T', size, count, matrix, size, pivots.data(), right_transposed, size, &status);
  return true;
}

void eigen_symmetric(double* matrix, double* values, int size) {
  for (int row = 0; row < size; ++row)
    std::fill(matrix + area(row, size + 1) + 1, matrix + area(row + 1, size), 0);
  if (refuses(matrix, area(size, size), {{matrix, area(size, size)}, {values, area(size, 1)}})) return;
  Scratch<int> integers(3 + area(5, size));
  with_workspace("eigenvalues", [&](double* workspace, int room, int* status) {
    call("dsyevd_", 'V', 'U', size, matrix, size, values, workspace, room, integers.data(),
         static_cast<int>(integers.size()), status);
  });
}

void eigen_of_transpose(double* matrix, double* values, double* vectors, int size) {
  if (refuses(matrix, area(size, size), {{vectors, area(size, size)}, {values, area(size, 1)}})) return;
  Scratch<double> imaginary(static_cast<size_t>(size));
  with_workspace("eigenvalues", [&](double* workspace, int room, int* status) {
    call("dgeev_", 'N', 'V', size, matrix, size, values, imaginary.data(), vectors, size, vectors, size,
         workspace, room, status);
  });
}

void decompose_singular(double* matrix, double* left, double* values, double* right, int rows, int columns) {
  if (refuses(matrix, area(rows, columns),
              {{left, area(rows, rows)}, {values, area(rows, 1)}, {right, area(rows, columns)}}))
    return;
  Scratch<int> integers(area(8, rows));
  with_workspace("singular values", [&](double* workspace, int room, int* status) {
    call("dgesdd_", 'S', columns, rows, matrix, columns, values, right, columns, left, rows, workspace, room,
         integers.data(), status);
  });
}

}  // namespace ebb::lapack
