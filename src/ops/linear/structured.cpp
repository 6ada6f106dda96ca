// Matrix products with a symmetric, triangular or column-wise structure.
#include "ops/linear/matrices.h"
#include "trace/layers.h"

namespace ebb {
namespace {

struct ProductParams {
  bool transpose;
  bool rightside;
  bool lower;
  double alpha;
  int num_args;

  Value scaled(const Value& x) const { return alpha == 1 ? x : Value(x * alpha); }
};

const Registered syrk =
    define<ProductParams>("_linalg_syrk linalg_syrk", "Gives alpha times each matrix times its transpose.")
        .inputs("A")
        .param("transpose", &ProductParams::transpose, "0")
        .param("alpha", &ProductParams::alpha, "1")
        .lower([](const ProductParams& p, const Value& a) {
          return p.scaled(p.transpose ? matmul(turned(a), a) : matmul(a, turned(a)));
        });

const Registered trmm =
    define<ProductParams>("_linalg_trmm linalg_trmm",
                          "Gives alpha times B times a triangle of A, on either side.")
        .inputs("A", "B")
        .param("transpose", &ProductParams::transpose, "0")
        .param("rightside", &ProductParams::rightside, "0")
        .param("lower", &ProductParams::lower, "1")
        .param("alpha", &ProductParams::alpha, "1")
        .lower([](const ProductParams& p, const Value& a, const Value& b) {
          require(a.dim(-1) == a.dim(-2), "the matrices of A must be square, but its shape is {}", a.shape());
          const Value factor = p.transpose ? turned(triangle(a, p.lower)) : triangle(a, p.lower);
          return p.scaled(p.rightside ? matmul(b, factor) : matmul(factor, b));
        });

const Registered khatri_rao =
    define<ProductParams>("khatri_rao", "Gives the Kronecker product of the matrices, column by column.")
        .variadic("args", "num_args", &ProductParams::num_args)
        .lower([](const Call& call) {
          Value product;
          for (const Value& factor : call.inputs) {
            require(factor.rank() == 2 && factor.dim(1) == call[0].dim(1),
                    "the inputs must be matrices of one width, but two have shapes {} and {}",
                    call[0].shape(), factor.shape());
            product = product ? reshape(expand_dims(product, 1) * factor,
                                        {product.dim(0) * factor.dim(0), factor.dim(1)})
                              : factor;
          }
          return product;
        });

}  // namespace
}  // namespace ebb
