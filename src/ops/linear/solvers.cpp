// The operators that factorise, invert and solve.
#include "ops/linear/matrices.h"
#include "trace/layers.h"

namespace ebb {
namespace {

struct TriangleParams {
  bool transpose;
  bool rightside;
  bool lower;
  double alpha;

  // An upper triangle is the transpose of a lower one.
  Value as_lower(const Value& a) const { return lower ? a : turned(a); }
};

// NumPy's operators take integers too.
Value as_float(const Value& x) { return cast(x, float_type(x.dtype())); }

void float_outputs(Inference& node) {
  if (node.input(0).dtype == DType::unknown) return;
  for (size_t i = 0; i < node.output_count(); ++i) node.set_output(i, float_type(node.input(0).dtype));
}

Value inverse_of(const Value& a) {
  require_square(a);
  return solve(a, identity_like(a));
}

Value per_matrix(const Value& x) { return numpy_shapes() ? x : legacy_result(x); }

const Registered potrf =
    define<TriangleParams>("_linalg_potrf _npi_cholesky linalg_potrf",
                           "Gives the Cholesky factor of each positive definite matrix.")
        .inputs("A")
        .param("lower", &TriangleParams::lower, "1")
        .infer(same_shape)
        .lower([](const TriangleParams& p, const Value& a) { return p.as_lower(cholesky(p.as_lower(a))); });

const Registered potri =
    define<TriangleParams>("_linalg_potri linalg_potri", "Inverts the matrix whose Cholesky factor is given.")
        .inputs("A")
        .param("lower", &TriangleParams::lower, "1")
        .infer(same_shape)
        .lower([](const TriangleParams& p, const Value& a) {
          require_square(a);
          const Value inverse = solve_lower(p.as_lower(a), false, identity_like(a));
          return matmul(turned(inverse), inverse);
        });

const Registered trsm =
    define<TriangleParams>("_linalg_trsm linalg_trsm",
                           "Gives alpha times B times the inverse of a triangle of A, on either side.")
        .inputs("A", "B")
        .param("transpose", &TriangleParams::transpose, "0")
        .param("rightside", &TriangleParams::rightside, "0")
        .param("lower", &TriangleParams::lower, "1")
        .param("alpha", &TriangleParams::alpha, "1")
        .lower([](const TriangleParams& p, const Value& a, const Value& b) -> Value {
          const bool transposed = (p.transpose != p.rightside) == p.lower;
          const Value x = solve_lower(p.as_lower(a), transposed, p.rightside ? turned(b) : b);
          return (p.rightside ? turned(x) : x) * p.alpha;
        });

const Registered inverse = define("_linalg_inverse _npi_inv linalg_inverse", "Inverts each square matrix.")
                               .inputs("A")
                               .infer(same_shape)
                               .lower(inverse_of);

const Registered det = define("_linalg_det _npi_det linalg_det", "Gives the determinant of each matrix.")
                           .inputs("A")
                           .lower([](const Value& a) {
                             require_square(a);
                             // The logarithm of a float32 would lose digits of the result.
                             const Values parts = log_determinant(cast(a, DType::float64));
                             return per_matrix(cast(parts[0] * exp(parts[1]), a.dtype()));
                           });

const Registered slogdet = define("_linalg_slogdet _npi_slogdet linalg_slogdet",
                                  "Gives the sign of each determinant, and the logarithm of its size.")
                               .inputs("A")
                               .outputs("output0", "output1")
                               .lower([](const Value& a) {
                                 const Values parts = log_determinant(a);
                                 return Values{per_matrix(parts[0]), per_matrix(parts[1])};
                               });

const Registered syevd =
    define("_linalg_syevd",
           "Gives the eigenvectors of each symmetric matrix as rows, and its eigenvalues in rising order.")
        .inputs("A")
        .outputs("output0", "output1")
        .lower(eigen_symmetric);

const Registered svd = define("_npi_svd", "Gives U, s and V, where A = U diag(s) V.")
                           .inputs("A")
                           .outputs("output0", "output1", "output2")
                           .lower(decompose_singular);

struct SymmetricParams {
  enum class Triangle { lower, upper } triangle;

  Values decompose(const Value& a) const {
    return eigen_symmetric(as_float(triangle == Triangle::lower ? a : turned(a)));
  }
};

const Registered eigh =
    define<SymmetricParams>(
        "_npi_eigh", "Gives the eigenvalues of each symmetric matrix, and its eigenvectors as columns.")
        .inputs("A")
        .outputs("output0", "output1")
        .choice("UPLO", &SymmetricParams::triangle, {"L", "U"}, "L")
        .types(float_outputs)
        .lower([](const SymmetricParams& p, const Value& a) {
          const Values parts = p.decompose(a);
          return Values{parts[1], turned(parts[0])};
        });

const Registered eigvalsh =
    define<SymmetricParams>("_npi_eigvalsh", "Gives the eigenvalues of each symmetric matrix.")
        .inputs("A")
        .choice("UPLO", &SymmetricParams::triangle, {"L", "U"}, "L")
        .types(float_outputs)
        .lower([](const SymmetricParams& p, const Value& a) { return p.decompose(a)[1]; });

const Registered eig =
    define("_npi_eig", "Gives the real parts of each matrix's eigenvalues, and its eigenvectors as columns.")
        .inputs("A")
        .outputs("output0", "output1")
        .types(float_outputs)
        .lower([](const Value& a) { return eigen_general(as_float(a)); });

const Registered eigvals = define("_npi_eigvals", "Gives the real parts of each matrix's eigenvalues.")
                               .inputs("A")
                               .types(float_outputs)
                               .lower([](const Value& a) { return eigen_general(as_float(a))[0]; });

// Singular values up to `share` of the largest count as zero. As in MXNet, there is no gradient.
Value pseudo_inverse(const Value& a, const Value& share) {
  const Values parts = decompose_singular(stop_gradient(as_float(a)));
  const Value& s = parts[1];
  const Value least =
      expand_dims(cast(stop_gradient(share), s.dtype()), -1) * reduce(Reduction::maximum, s, {-1});
  return matmul(turned(parts[2]), expand_dims(where(s > least, 1 / s, 0), -1) * turned(parts[0]));
}

struct PseudoParams {
  double rcond;
  bool hermitian;
};

const Registered pinv = define<PseudoParams>("_npi_pinv", "Gives the Moore-Penrose inverse of each matrix.")
                            .inputs("A", "rcond")
                            .param("hermitian", &PseudoParams::hermitian, "0")
                            .types(float_outputs)
                            .lower(pseudo_inverse);

const Registered pinv_scalar =
    define<PseudoParams>("_npi_pinv_scalar_rcond", "Gives the Moore-Penrose inverse of each matrix.")
        .inputs("A")
        .param("rcond", &PseudoParams::rcond, "1e-15")
        .param("hermitian", &PseudoParams::hermitian, "0")
        .types(float_outputs)
        .lower([](const PseudoParams& p, const Value& a) {
          return pseudo_inverse(a, full({}, p.rcond, DType::float64));
        });

void solution_type(Inference& node) {
  const DType a = node.input(0).dtype;
  const DType b = node.input(1).dtype;
  if (a != DType::unknown && b != DType::unknown) node.set_output(0, float_type(promote(a, b)));
}

Value solve_promoted(const Value& a, const Value& b) {
  const DType dtype = float_type(promote(a.dtype(), b.dtype()));
  return solve(cast(a, dtype), cast(b, dtype));
}

const Registered numpy_solve = define("_npi_solve", "Gives X, where A X = B. B holds matrices or vectors.")
                                   .inputs("A", "B")
                                   .types(solution_type)
                                   .lower([](const Value& a, const Value& b) {
                                     if (b.rank() != a.rank() - 1) return solve_promoted(a, b);
                                     return squeeze(solve_promoted(a, expand_dims(b, -1)), -1);
                                   });

struct TensorParams {
  int ind;
  Dims a_axes;
};

const Registered tensorinv =
    define<TensorParams>("_npi_tensorinv",
                         "Inverts an array as a matrix whose rows are its first `ind` axes.")
        .inputs("a")
        .param("ind", &TensorParams::ind, "2")
        .lower([](const TensorParams& p, const Value& a) {
          require(p.ind > 0, "ind is {}, but must be positive", p.ind);
          const Shape& shape = a.shape();
          const int split = std::min(p.ind, a.rank());
          const Value matrix = reshape(a, {shape.product(0, split), shape.product(split, a.rank())});
          Shape result = shape;
          std::rotate(result.begin(), result.begin() + split, result.end());
          return reshape(inverse_of(matrix), result);
        });

const Registered tensorsolve =
    define<TensorParams>("_npi_tensorsolve",
                         "Gives x, where the product of a and x over all of x's axes is b.")
        .inputs("a", "b")
        .param("a_axes", &TensorParams::a_axes, "[]")
        .types(solution_type)
        .lower([](const TensorParams& p, const Value& a, const Value& b) {
          const Dims moved = normalize_axes(p.a_axes, a.rank());
          Dims order = other_axes(moved, a.rank());
          order.append(moved.begin(), moved.end());
          const Value arranged = transpose(a, order);
          // NumPy takes shape[b.ndim - a.ndim:], whatever the sign of that.
          const int first = b.rank() < a.rank() ? b.rank() : std::min(b.rank() - a.rank(), a.rank());
          const Shape result = splice(arranged.shape(), 0, first, {});
          const int64_t size = result.elements();
          require(b.elements() == size && (size == 0 || a.elements() / size == size),
                  "shapes {} and {} make no square system", a.shape(), b.shape());
          return reshape(solve_promoted(reshape(arranged, {size, size}), reshape(b, {size, 1})), result);
        });

}  // namespace
}  // namespace ebb
