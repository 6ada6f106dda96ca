// Pointwise operators of MXNet's contrib and sparse packages, on dense arrays.
#include "ops/family.h"

namespace ebb {
namespace {

struct QuadraticParams {
  double a;
  double b;
  double c;
};

const Registered quadratic = define<QuadraticParams>("_contrib_quadratic", "Gives a x^2 + b x + c.")
                                 .inputs("data")
                                 .param("a", &QuadraticParams::a, "0")
                                 .param("b", &QuadraticParams::b, "0")
                                 .param("c", &QuadraticParams::c, "0")
                                 .infer(same_shape)
                                 .lower([](const QuadraticParams& p, const Value& data) {
                                   const Value x = is_float(data.dtype()) ? data : cast(data, DType::float64);
                                   return cast(x * (p.a * x + p.b) + p.c, data.dtype());
                                 });

struct CloseParams {
  double rtol;
  double atol;
  bool equal_nan;
};

const Registered allclose =
    define<CloseParams>("_contrib_allclose",
                        "Gives 1 if |a - b| <= atol + rtol |b| everywhere, and otherwise 0.")
        .inputs("a", "b")
        .param("rtol", &CloseParams::rtol, "9.99999975e-06")
        .param("atol", &CloseParams::atol, "9.99999994e-09")
        .param("equal_nan", &CloseParams::equal_nan, "1")
        .infer([](Inference& node) {
          node.set_input(0, node.input(1).shape);
          node.set_input(1, node.input(0).shape);
        })
        .types(output_type_is<DType::uint8>)
        .lower([](const CloseParams& p, const Value& lhs, const Value& rhs) {
          const DType dtype = working_type(promote(lhs.dtype(), rhs.dtype()));
          const Value a = cast(stop_gradient(lhs), dtype);
          const Value b = cast(stop_gradient(rhs), dtype);
          // An infinite b would allow any difference, so the excess is compared: that is then NaN.
          Expr is_close = maximum(equal(a, b), abs(a - b) - (p.atol + p.rtol * abs(b)) <= 0);
          if (p.equal_nan) is_close = maximum(is_close, not_equal(a, a) * not_equal(b, b));
          return reshape(cast(reduce(Reduction::product, is_close, all_axes(a.rank())), DType::uint8), {});
        });

struct ScalarParams {
  double scalar;
  bool is_int;
};

const Registered stored_shifts = define_each({true, false}, [](bool adds) {
  define<ScalarParams>(
      adds ? "_scatter_plus_scalar" : "_scatter_minus_scalar",
      adds ? "Adds a number to each stored element." : "Takes a number from each stored element.")
      .inputs("data")
      .param("scalar", &ScalarParams::scalar, "1")
      .param("is_int", &ScalarParams::is_int, "1")
      .infer(same_shape)
      .lower([adds](const ScalarParams& p, const Value& x) { return adds ? x + p.scalar : x - p.scalar; });
});

const Registered stored_quotient =
    define("_scatter_elemwise_div", "Divides each stored element of lhs by that of rhs.")
        .inputs("lhs", "rhs")
        .infer(same_shape)
        .lower([](const Value& a, const Value& b) { return a / b; });

}  // namespace
}  // namespace ebb
