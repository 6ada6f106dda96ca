// Operators whose purpose is a gradient that is not their derivative.
#include "ops/family.h"
#include "ops/nn/rules.h"

namespace ebb {
namespace {

Value with_slope(const Value& x, const Value& output, double slope) {
  return with_gradient({x}, output, {}, [slope](const Backward& back) {
    return Values{slope == 1 ? back.gradient() : Value(back.gradient() * slope)};
  });
}

struct MultiplierParams {
  double scalar;
  bool is_int;
};

const Registered gradient_multiplier =
    define<MultiplierParams>("_contrib_gradientmultiplier", "Passes values on, and scales their gradient.")
        .inputs("data")
        .param("scalar", &MultiplierParams::scalar, "1")
        .param("is_int", &MultiplierParams::is_int, "1")
        .infer(same_shape)
        .lower([](const MultiplierParams& p, const Value& x) { return with_slope(x, x, p.scalar); });

const Registered straight_round =
    define("_contrib_round_ste _sparse__contrib_round_ste",
           "Rounds each element, and passes its gradient back unchanged.")
        .inputs("data")
        .infer(same_shape)
        .lower([](const Value& x) { return with_slope(x, is_float(x.dtype()) ? Value(round(x)) : x, 1); });

const Registered straight_sign = define("_contrib_sign_ste _sparse__contrib_sign_ste",
                                        "Gives each element's sign, and passes its gradient back unchanged.")
                                     .inputs("data")
                                     .infer(same_shape)
                                     .lower([](const Value& x) { return with_slope(x, sign(x), 1); });

struct SparsenessParams {
  double sparseness_target;
  double penalty;
  double momentum;
};

Value lower_sparseness(const SparsenessParams& p, const Call& in) {
  const Value& x = in[0];
  if (!needs_gradient(in.inputs.first(1))) return x;
  const Value activity = flatten(mean(stop_gradient(x), {0}));
  const Value average = stop_gradient(in[1]) * p.momentum + activity * (1 - p.momentum);
  in.write(1, activity, p.momentum);
  return with_gradient({x}, x, {average}, [p](const Backward& back) {
    const Value& level = back.saved[0];
    const double target = p.sparseness_target;
    return Values{back.gradient() + p.penalty * ((1 - target) / (1 - level) - target / level)};
  });
}

const Registered sparseness =
    define<SparsenessParams>(
        "IdentityAttachKLSparseReg",
        "Passes activations on, and adds a gradient that draws each unit's mean to a target.")
        .inputs("data", "moving_avg")
        .auxiliary(1)
        .param("sparseness_target", &SparsenessParams::sparseness_target, "0.100000001")
        .param("penalty", &SparsenessParams::penalty, "0.00100000005")
        .param("momentum", &SparsenessParams::momentum, "0.899999976")
        .infer([](Inference& node) {
          shape_of_first(node);
          if (has_rank(node, 0, 2, "(batch, units)")) node.set_input(1, Shape{node.input(0).shape[1]});
        })
        .lower(lower_sparseness);

}  // namespace
}  // namespace ebb
