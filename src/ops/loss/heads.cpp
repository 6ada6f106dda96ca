// Loss heads. Their forward pass gives a prediction; only their gradient reads the label.
#include <cmath>

#include "base/limits.h"
#include "ops/family.h"
#include "ops/loss/classes.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

enum class Normalization : int { batch, null, valid };

struct SoftmaxOutputParams {
  double grad_scale;
  double ignore_label;
  bool multi_output;
  bool use_ignore;
  bool preserve_shape;
  Normalization normalization;
  bool out_grad;
  double smooth_alpha;
};

bool could_be(Shape shape, const Shape& other) { return shape.has_rank() && shape.merge(other); }

// A label holds a class for each prediction, or has the data's own shape and holds probabilities.
void infer_softmax_output(const SoftmaxOutputParams& p, Inference& node) {
  shape_of_first(node);
  if (!has_rank(node, 0, p.multi_output ? 2 : 1, limits::rank, "(batch, classes...)")) return;
  const Shape& data = node.input(0).shape;
  const Shape& label = node.input(1).shape;
  if (!p.multi_output) {
    if (could_be(label, data)) return;
    return node.set_input(1, data.rank() == 1 ? data : Shape(Dims(data.begin(), data.end() - 1)));
  }
  const Shape flat = {data[0], data.product(2, data.rank())};
  Shape without_classes = data;
  without_classes.erase(without_classes.begin() + 1);
  if (label.is_known() || !could_be(label, flat)) {
    if (could_be(label, data) || could_be(label, without_classes) || could_be(label, data.with(1, 1))) return;
  }
  node.set_input(1, flat);
}

// Gives a head's output, with `rule` as the gradient of its data. The rule is given the output and the label.
Value with_loss(const Call& in, const Value& output, GradientRule rule,
                GradientKind kind = GradientKind::loss) {
  if (!needs_gradient(in.inputs.first(1))) return output;
  require(static_cast<bool>(in.optional(1)), "its gradient needs a label, but none was given");
  return with_gradient({in[0]}, output, {output, stop_gradient(in[1])}, std::move(rule), kind);
}

// The shape as (rows, classes, positions).
Shape by_class(const SoftmaxOutputParams& p, const Shape& shape) {
  const int rank = shape.rank();
  if (p.multi_output) return {shape[0], shape[1], shape.product(2, rank)};
  if (p.preserve_shape) return {shape.product(0, rank - 1), shape.back(), 1};
  return {shape[0], shape.product(1, rank), 1};
}

// MXNet quirk: 'valid' leaves out the ignored label even without use_ignore, and the other normalisations
// divide by the number of positions.
Expr normalized_scale(const SoftmaxOutputParams& p, const Value& classes, const Shape& shape, DType type) {
  if (p.normalization == Normalization::valid) {
    const Value valid = sum(not_equal(classes, std::trunc(p.ignore_label)), {0});
    return p.grad_scale / cast(maximum(valid, 1), type);
  }
  const int64_t batch = p.multi_output ? shape[0] : classes.elements();
  return p.grad_scale / static_cast<double>(shape[2] * (p.normalization == Normalization::batch ? batch : 1));
}

Value cross_entropy_gradient(const SoftmaxOutputParams& p, const Value& output, const Value& label) {
  const DType type = output.dtype();
  if (label.shape() == output.shape()) return (output - cast(label, type)) * p.grad_scale;
  const Shape shape = by_class(p, output.shape());
  const Value classes = cast(flatten(label), DType::int64);
  // MXNet quirk: where the data is flattened and the label is not, only its first elements are read.
  const Value own = reshape(slice_axis(classes, 0, 0, shape[0] * shape[2]), shape.with(1, 1));
  Expr target = class_indicator(own, 1, shape[1], type);
  if (p.smooth_alpha != 0 && !p.multi_output)
    target = where(target, 1 - p.smooth_alpha, p.smooth_alpha / static_cast<double>(shape[1] - 1));
  Expr error = reshape(output, shape) - target;
  if (p.use_ignore) error = where(cast(equal(own, std::trunc(p.ignore_label)), type), 0, error);
  return reshape(error * normalized_scale(p, classes, shape, type), output.shape());
}

Value class_probabilities(const SoftmaxOutputParams& p, const Value& x) {
  if (p.multi_output) return softmax(x, 1);
  if (p.preserve_shape) return softmax(x, -1);
  return reshape(softmax(reshape(x, {x.dim(0), x.shape().product(1, x.rank())}), 1), x.shape());
}

Value lower_softmax_output(const SoftmaxOutputParams& p, const Call& in) {
  const auto rule = [p](const Backward& back) {
    const Value& output = back.saved[0];
    const Value gradient =
        cast(cross_entropy_gradient(p, cast(output, widened(output.dtype())), back.saved[1]), output.dtype());
    return Values{p.out_grad ? Value(gradient * back.gradient()) : gradient};
  };
  return with_loss(in, class_probabilities(p, stop_gradient(in[0])), rule,
                   p.out_grad ? GradientKind::ordinary : GradientKind::loss);
}

const Registered softmax_output =
    define<SoftmaxOutputParams>("SoftmaxOutput")
        .alias("Softmax")
        .summary("Gives class probabilities, and trains them with cross-entropy.")
        .inputs("data", "label")
        .label(1)
        .param("grad_scale", &SoftmaxOutputParams::grad_scale, "1")
        .param("ignore_label", &SoftmaxOutputParams::ignore_label, "-1")
        .param("multi_output", &SoftmaxOutputParams::multi_output, "0")
        .param("use_ignore", &SoftmaxOutputParams::use_ignore, "0")
        .param("preserve_shape", &SoftmaxOutputParams::preserve_shape, "0")
        .choice("normalization", &SoftmaxOutputParams::normalization, {"batch", "null", "valid"}, "null")
        .param("out_grad", &SoftmaxOutputParams::out_grad, "0")
        .param("smooth_alpha", &SoftmaxOutputParams::smooth_alpha, "0")
        .infer(infer_softmax_output)
        .types(type_follows_data)
        .lower(lower_softmax_output);

struct RegressionParams {
  double grad_scale;
};

// A label may have any shape with the data's batch and size.
void infer_regression(Inference& node) {
  shape_of_first(node);
  const Shape& data = node.input(0).shape;
  const Shape& label = node.input(1).shape;
  if (data.rank() == 0) return;
  const bool column = data.rank() == 2 && data[1] == 1;
  if (!label.has_rank()) {
    if (data.rank() != 2 || data[1] >= 0) node.set_input(1, column ? Shape{data[0]} : data);
  } else if (!label.is_known()) {
    node.set_input(1, column && label.rank() == 1 ? Shape{data[0]} : data);
  } else if (label.rank() == 0 || conflict(label[0], data[0]) ||
             conflict(label.elements(), data.product(0, data.rank()))) {
    fail("{} has shape {}, but the prediction has shape {}", node.describe_input(1), label, data);
  }
}

// The gradient is slope(output - label), shared among the elements of each sample.
Value regress(const RegressionParams& p, const Call& in, const Value& output, Expr (*slope)(const Expr&)) {
  return with_loss(in, output, [p, slope](const Backward& back) {
    const Value& y = back.saved[0];
    const Value label = reshape(cast(back.saved[1], y.dtype()), y.shape());
    const int64_t width = y.rank() > 0 ? y.shape().product(1, y.rank()) : 1;
    return Values{slope(y - label) * (p.grad_scale / static_cast<double>(width))};
  });
}

Expr proportional(const Expr& error) { return error; }
// MXNet quirk: an error of zero counts as negative.
Expr direction(const Expr& error) { return where(error > 0, 1, -1); }

Definition<RegressionParams> define_regression(const std::string& name) {
  return define<RegressionParams>(name)
      .alias("_sparse_" + name)
      .inputs("data", "label")
      .label(1)
      .param("grad_scale", &RegressionParams::grad_scale, "1")
      .infer(infer_regression)
      .types(type_follows_data);
}

const Registered linear_regression =
    define_regression("LinearRegressionOutput")
        .summary("Passes its input on, and trains it with squared error.")
        .lower([](const RegressionParams& p, const Call& in) { return regress(p, in, in[0], proportional); });

const Registered absolute_regression =
    define_regression("MAERegressionOutput")
        .summary("Passes its input on, and trains it with absolute error.")
        .lower([](const RegressionParams& p, const Call& in) { return regress(p, in, in[0], direction); });

const Registered logistic_regression =
    define_regression("LogisticRegressionOutput")
        .summary("Gives the sigmoid of its input, and trains it with log loss.")
        .lower([](const RegressionParams& p, const Call& in) {
          return regress(p, in, sigmoid(in[0]), proportional);
        });

struct SvmParams {
  double margin;
  double regularization_coefficient;
  bool use_linear;
};

// Each class is a separate problem: its score should pass +margin for its own samples, and -margin for
// others.
Value lower_svm(const SvmParams& p, const Call& in) {
  return with_loss(in, in[0], [p](const Backward& back) {
    const Value& scores = back.saved[0];
    const Expr side =
        class_indicator(expand_dims(back.saved[1], -1), -1, scores.dim(-1), scores.dtype()) * 2 - 1;
    const Expr shortfall = p.margin - side * scores;
    return Values{side * (p.use_linear ? shortfall > 0 : 2 * relu(shortfall)) *
                  -p.regularization_coefficient};
  });
}

const Registered svm_output =
    define<SvmParams>("SVMOutput")
        .summary("Passes class scores on, and trains them with hinge loss.")
        .inputs("data", "label")
        .label(1)
        .param("margin", &SvmParams::margin, "1")
        .param("regularization_coefficient", &SvmParams::regularization_coefficient, "1")
        .param("use_linear", &SvmParams::use_linear, "0")
        .infer([](Inference& node) {
          shape_of_first(node);
          if (!has_rank(node, 0, 2, limits::rank, "(batch..., classes)")) return;
          const Shape& data = node.input(0).shape;
          node.set_input(1, Dims(data.begin(), data.end() - 1));
        })
        .types(type_follows_data)
        .lower(lower_svm);

struct MakeLossParams {
  double grad_scale;
  double valid_thresh;
  Normalization normalization;
};

Value constant_loss(const Value& x, double slope) {
  const auto rule = [type = x.type(), slope](const Backward&) {
    return Values{full(type.shape, slope, type.dtype)};
  };
  return with_gradient({x}, x, {}, rule, GradientKind::loss);
}

Value lower_scaled_loss(const MakeLossParams& p, const Value& x) {
  if (p.normalization != Normalization::valid) {
    // MXNet quirk: the batch is all the axes but the last.
    const bool by_batch = p.normalization == Normalization::batch && x.rank() > 1;
    return constant_loss(
        x, p.grad_scale / static_cast<double>(by_batch ? x.shape().product(0, x.rank() - 1) : 1));
  }
  const auto rule = [p](const Backward& back) {
    const Value& loss = back.saved[0];
    const Value valid = sum(cast(loss > p.valid_thresh, working_type(loss.dtype())), all_axes(loss.rank()));
    return Values{broadcast_to(cast(p.grad_scale / maximum(valid, 1), loss.dtype()), loss.shape())};
  };
  return with_gradient({x}, x, {x}, rule, GradientKind::loss);
}

const Registered scaled_loss =
    define<MakeLossParams>("MakeLoss")
        .summary("Passes its input on, and makes it a loss with a scaled and normalised gradient.")
        .loss()
        .inputs("data")
        .param("grad_scale", &MakeLossParams::grad_scale, "1")
        .param("valid_thresh", &MakeLossParams::valid_thresh, "0")
        .choice("normalization", &MakeLossParams::normalization, {"batch", "null", "valid"}, "null")
        .infer(same_shape)
        .lower(lower_scaled_loss);

const Registered plain_loss = define("make_loss")
                                  .alias("_sparse_make_loss")
                                  .summary("Passes its input on, and makes it a loss with a gradient of one.")
                                  .loss()
                                  .inputs("data")
                                  .outputs("loss")
                                  .infer(same_shape)
                                  .lower([](const Value& x) { return constant_loss(x, 1); });

}  // namespace
}  // namespace ebb
