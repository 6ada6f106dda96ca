// The cross-entropy of a batch, as one number.
#include "ops/define.h"
#include "ops/loss/classes.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

// MXNet quirk: a probability counts as at least 1e-8 in the loss, but not in its gradient.
Value lower_cross_entropy(const Value& x, const Value& label) {
  constexpr double least_probability = 1e-8;
  const Value probabilities = softmax(cast(x, widened(x.dtype())), 1);
  const Value classes = expand_dims(stop_gradient(label), 1);
  const Value losses = -log(maximum(take_along_axis(probabilities, classes, 1), least_probability));
  const Value total = cast(reshape(sum(losses, {0}), {1}), x.dtype());
  return with_gradient({x}, total, {probabilities, classes}, [](const Backward& back) {
    const Value& y = back.saved[0];
    const Expr error = y - class_indicator(back.saved[1], 1, y.dim(1), y.dtype());
    return Values{cast(error * cast(back.gradient(), y.dtype()), back.gradient().dtype())};
  });
}

const Registered softmax_cross_entropy =
    define("softmax_cross_entropy")
        .summary("Sums, over a batch, the negative logarithm of the softmax at each label.")
        .inputs("data", "label")
        .infer([](Inference& node) {
          node.set_output(0, Shape{1});
          if (has_rank(node, 0, 2, "(batch, classes)")) node.set_input(1, Shape{node.input(0).shape[0]});
        })
        .types(type_follows_data)
        .lower(lower_cross_entropy);

}  // namespace
}  // namespace ebb
