#include "ops/nn/dropout.h"

#include "ops/define.h"

namespace ebb {

// MXNet quirk: a rate of 1 gives NaN.
Value dropout_mask(const Shape& shape, double rate, DType dtype) {
  require(is_float(dtype), "the input has type {}, but must have a floating-point one", dtype);
  const double keep = 1 - rate;
  const Expr kept = random_uniform(shape, DType::float32) < keep;
  if (dtype == DType::float32) return kept * (1 / keep);
  return cast(kept, dtype) * (1 / keep);
}

namespace {

enum class DropoutMode : int { always, training };

struct DropoutParams {
  double p;
  DropoutMode mode;
  Dims axes;
  std::optional<bool> cudnn_off;

  Shape mask_shape(Shape data) const {
    for (const int64_t axis : axes) data[normalize_axis(axis, data.rank())] = 1;
    return data;
  }
};

const Registered dropout =
    define<DropoutParams>("Dropout")
        .alias("_npx_dropout")
        .summary("Zeroes random elements in training, and passes its input on otherwise.")
        .inputs("data")
        .outputs("output", "mask")
        .visible_outputs([] { return 1; })
        .param("p", &DropoutParams::p, "0.5")
        .choice("mode", &DropoutParams::mode, {"always", "training"}, "training")
        .param("axes", &DropoutParams::axes, "[]")
        .param("cudnn_off", &DropoutParams::cudnn_off, "0")
        .check([](const DropoutParams& p) {
          require(p.p >= 0 && p.p <= 1, "p must be between 0 and 1, but is {}", p.p);
        })
        .infer([](const DropoutParams& p, Inference& node) {
          shape_of_first(node);
          if (node.input(0).shape.has_rank()) node.set_output(1, p.mask_shape(node.input(0).shape));
        })
        .lower([](const DropoutParams& p, const Call& in) {
          const Value& x = in[0];
          const Shape shape = p.mask_shape(x.shape());
          if (p.p == 0 || !(in.training || p.mode == DropoutMode::always))
            return Values{x, full(shape, 1, x.dtype())};
          const Value mask = dropout_mask(shape, p.p, x.dtype());
          return Values{x * mask, mask};
        });

}  // namespace
}  // namespace ebb
