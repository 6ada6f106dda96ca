// Matrix products, and contractions that are arranged into one.
#include "ops/family.h"
#include "trace/layers.h"

namespace ebb {
namespace {

Value as_matrix(const Value& x, const Dims& row_axes, const Dims& column_axes) {
  return reshape(
      transpose(x, splice(column_axes, 0, 0, row_axes)),
      {select_axes(x.shape(), row_axes).elements(), select_axes(x.shape(), column_axes).elements()});
}

// Sums products over pairs of axes. The result has a's other axes, then b's.
Value contract(const Value& a, const Value& b, const Dims& a_axes, const Dims& b_axes) {
  const Dims a_summed = normalize_axes(a_axes, a.rank());
  const Dims b_summed = normalize_axes(b_axes, b.rank());
  require(select_axes(a.shape(), a_summed) == select_axes(b.shape(), b_summed),
          "axes {} of shape {} do not match axes {} of shape {}", a_summed, a.shape(), b_summed, b.shape());
  const Dims a_kept = other_axes(a_summed, a.rank());
  const Dims b_kept = other_axes(b_summed, b.rank());
  return reshape(matmul(as_matrix(a, a_kept, a_summed), as_matrix(b, b_summed, b_kept)),
                 splice(select_axes(b.shape(), b_kept), 0, 0, select_axes(a.shape(), a_kept)));
}

enum class StorageHint { none, csr, dense, row_sparse };

struct ProductParams {
  bool transpose_a;
  bool transpose_b;
  StorageHint forward_stype;
  double alpha = 1;
  double beta;
  int axis = -2;  // of the matrices' rows
};

Definition<ProductParams> define_product(const char* names, const char* summary) {
  return define<ProductParams>(names, summary)
      .param("transpose_a", &ProductParams::transpose_a, "0")
      .param("transpose_b", &ProductParams::transpose_b, "0");
}

Definition<ProductParams> define_dot(const char* names, const char* summary) {
  return define_product(names, summary)
      .inputs("lhs", "rhs")
      .choice("forward_stype", &ProductParams::forward_stype, {"None", "csr", "default", "row_sparse"},
              "None");
}

// The lowering checks and gives whole shapes. These rules pass on an unknown batch.
bool is_partly_known(const Inference& node) {
  const Shape& a = node.input(0).shape;
  const Shape& b = node.input(1).shape;
  return a.rank() > 0 && b.rank() > 0 && !(a.is_known() && b.is_known());
}

void dot_shape(const ProductParams& p, Inference& node) {
  if (!is_partly_known(node)) return;
  const Shape& a = node.input(0).shape;
  const Shape& b = node.input(1).shape;
  const Shape rows = without_axis(a, p.transpose_a ? 0 : a.rank() - 1);
  const Shape columns = without_axis(b, p.transpose_b ? b.rank() - 1 : 0);
  node.set_output(0, legacy_shape(splice(columns, 0, 0, rows)));
}

void batch_dot_shape(const ProductParams& p, Inference& node) {
  const Shape& a = node.input(0).shape;
  const Shape& b = node.input(1).shape;
  const int last = a.rank() - 1;
  if (!is_partly_known(node) || a.rank() != b.rank() || last < 1) return;
  if (a.product(last - 1, last + 1) == unknown_dim || b.product(last - 1, last + 1) == unknown_dim) return;
  node.set_output(
      0, a.with(last - 1, a[p.transpose_a ? last : last - 1]).with(last, b[p.transpose_b ? last - 1 : last]));
}

const Registered dot =
    define_dot("dot _sparse_dot", "Sums products over the last axis of lhs and the first of rhs.")
        .infer(dot_shape)
        .lower([](const ProductParams& p, const Value& a, const Value& b) {
          return legacy_result(contract(a, b, {p.transpose_a ? 0 : -1}, {p.transpose_b ? -1 : 0}));
        });

// Multiplies matching matrices of two stacks.
Value batch_product(const ProductParams& p, const Value& lhs, const Value& rhs) {
  require(lhs.rank() >= 2 && lhs.rank() == rhs.rank(), "shapes {} and {} must have one rank, of at least 2",
          lhs.shape(), rhs.shape());
  const auto matrices = [&p](const Value& x, bool transposed) {
    const Value stacked = move_axis(x, p.axis, -2);
    return transposed ? swap_axes(stacked, -1, -2) : stacked;
  };
  const Value a = matrices(lhs, p.transpose_a);
  const Value b = matrices(rhs, p.transpose_b);
  const Dims batch = all_axes(a.rank() - 2);
  require(select_axes(a.shape(), batch) == select_axes(b.shape(), batch) && a.dim(-1) == b.dim(-2),
          "matrices of shapes {} and {}, after any transposing, cannot be multiplied", a.shape(), b.shape());
  const Value product = matmul(a, b);
  return move_axis(p.alpha == 1 ? product : Value(product * p.alpha), -2, p.axis);
}

const Registered batch_dot =
    define_dot("batch_dot _npx_batch_dot", "Multiplies matching matrices of two stacks.")
        .infer(batch_dot_shape)
        .lower(batch_product);

const Registered gemm2 =
    define_product("_linalg_gemm2 linalg_gemm2", "Gives alpha * A B for stacks of matrices.")
        .inputs("A", "B")
        .param("alpha", &ProductParams::alpha, "1")
        .param("axis", &ProductParams::axis, "-2")
        .lower(batch_product);

const Registered gemm =
    define_product("_linalg_gemm linalg_gemm", "Gives alpha * A B + beta * C for stacks of matrices.")
        .inputs("A", "B", "C")
        .param("alpha", &ProductParams::alpha, "1")
        .param("beta", &ProductParams::beta, "1")
        .param("axis", &ProductParams::axis, "-2")
        .lower([](const ProductParams& p, const Value& a, const Value& b, const Value& c) {
          const Value product = batch_product(p, a, b);
          require(c.shape() == product.shape(), "C has shape {}, but the product has {}", c.shape(),
                  product.shape());
          return product + c * p.beta;
        });

// ---- NumPy's

const Registered numpy_dot =
    define("_np_dot _npi_dot", "Sums products over the last axis of a and the last but one of b.")
        .inputs("a", "b")
        .infer([](Inference& node) {
          // A weight's rows follow from the data.
          const Shape& a = node.input(0).shape;
          const Shape& b = node.input(1).shape;
          if (a.rank() <= 0 || b.rank() <= 0 || b.is_known()) return;
          node.set_input(1, b.with(std::max(b.rank() - 2, 0), a[a.rank() - 1]));
        })
        .lower([](const Value& a, const Value& b) -> Value {
          if (a.rank() == 0 || b.rank() == 0) return a * b;
          return contract(a, b, {-1}, {b.rank() == 1 ? 0 : -2});
        });

const Registered numpy_matmul =
    define("_npi_matmul", "Multiplies stacks of matrices, which broadcast.")
        .inputs("a", "b")
        .lower([](const Value& a, const Value& b) {
          // One matrix or vector on the right makes the whole stack a single product.
          if (b.rank() <= 2) return contract(a, b, {-1}, {0});
          return a.rank() == 1 ? squeeze(matmul(expand_dims(a, 0), b), -2) : matmul(a, b);
        });

struct TensordotParams {
  Dims a_axes;
  Dims b_axes;
  int count;
};

const Registered tensordot =
    define<TensordotParams>("_npi_tensordot", "Sums products over the listed pairs of axes.")
        .inputs("a", "b")
        .param("a_axes_summed", &TensordotParams::a_axes)
        .param("b_axes_summed", &TensordotParams::b_axes)
        .lower([](const TensordotParams& p, const Value& a, const Value& b) {
          return contract(a, b, p.a_axes, p.b_axes);
        });

const Registered tensordot_by_count =
    define<TensordotParams>("_npi_tensordot_int_axes",
                            "Sums products over the last axes of a and the first of b.")
        .inputs("a", "b")
        .param("axes", &TensordotParams::count)
        .lower([](const TensordotParams& p, const Value& a, const Value& b) {
          require(p.count >= 0 && p.count <= a.rank(), "shape {} does not have {} axes to sum", a.shape(),
                  p.count);
          return contract(a, b, other_axes(all_axes(a.rank() - p.count), a.rank()), all_axes(p.count));
        });

}  // namespace
}  // namespace ebb
