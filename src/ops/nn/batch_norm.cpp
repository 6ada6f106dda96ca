// BatchNorm and its variants.
#include "ops/family.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

struct BatchNormParams {
  double eps;
  double momentum;
  bool fix_gamma;
  bool use_global_stats;
  bool output_mean_var;
  int axis = 1;
  bool cudnn_off;
  std::optional<double> min_calib_range;
  std::optional<double> max_calib_range;
  int ndev = 1;
  std::string key;
};
using P = BatchNormParams;

void infer_batch_norm(const P& p, Inference& node) {
  shape_of_first(node);
  const Shape& data = node.input(0).shape;
  if (!data.has_rank()) return;
  const Shape channels = {data[normalize_axis(p.axis, data.rank())]};
  for (size_t i = 1; i < node.input_count(); ++i) {
    const Shape& given = node.input(i).shape;
    if (given.rank() == 1 && conflict(given[0], channels[0])) {
      fail("the input has {} channels, but {} has shape {}", channels[0], node.describe_input(i), given);
    }
    node.set_input(i, channels);
  }
  node.set_output(1, channels);
  node.set_output(2, channels);
}

struct Standardized {
  Value output;
  Value mean;  // a vector, as is the variance
  Value variance;
};

// The scale and shift depend on weights alone, so a plan computes them once and folds them into a
// convolution.
Standardized by_moving_statistics(const P& p, const Call& in, DType type) {
  const Value& x = in[0];
  const Value mean = cast(stop_gradient(in[3]), type);
  const Value variance = cast(stop_gradient(in[4]), type);
  const Value inverse_deviation = 1 / sqrt(variance + p.eps);
  const Value scale = p.fix_gamma ? inverse_deviation : Value(cast(in[1], type) * inverse_deviation);
  const Value shift = cast(in[2], type) - mean * scale;
  const Value y = cast(x, type) * along_axis(scale, p.axis, x.rank()) + along_axis(shift, p.axis, x.rank());
  return {cast(y, x.dtype()), mean, variance};
}

Standardized by_batch_statistics(const P& p, const Call& in, DType type) {
  const Value& x = in[0];
  const int axis = normalize_axis(p.axis, x.rank());
  const Value gamma = p.fix_gamma ? full_like(in[1], 1) : in[1];
  const Normalized y = normalize(x, other_axes({axis}, x.rank()), along_axis(gamma, axis, x.rank()),
                                 along_axis(in[2], axis, x.rank()), p.eps);
  const Value mean = cast(flatten(stop_gradient(y.mean)), type);
  const Value variance = cast(flatten(stop_gradient(y.variance)), type);
  // MXNet quirk: the moving variance follows the biased variance, and a fixed gamma is overwritten with ones.
  const auto momentum = static_cast<float>(p.momentum);
  in.write(3, mean, momentum);
  in.write(4, variance, momentum);
  if (p.fix_gamma) in.write(1, gamma);
  return {y.output, mean, variance};
}

Standardized standardize(const P& p, const Call& in) {
  const DType type = widened(in[0].dtype());
  // An empty batch has no statistics to learn from.
  if (!in.training || p.use_global_stats || in[0].elements() == 0) return by_moving_statistics(p, in, type);
  if (p.ndev > 1) {
    fail(ErrorKind::not_implemented,
         "training with statistics from {} devices is not implemented; use ndev=1", p.ndev);
  }
  return by_batch_statistics(p, in, type);
}

// MXNet quirk: the output named "var" holds the inverse of the standard deviation.
Values lower_batch_norm(const P& p, const Call& in) {
  const Standardized y = standardize(p, in);
  return {y.output, y.mean, 1 / sqrt(y.variance + p.eps)};
}

Values lower_with_variance(const P& p, const Call& in) {
  const Standardized y = standardize(p, in);
  return {y.output, y.mean, y.variance};
}

Definition<P> define_batch_norm(const char* name) {
  return define<P>(name)
      .inputs("data", "gamma", "beta", "moving_mean", "moving_var")
      .auxiliary(3)
      .auxiliary(4)
      .outputs("output", "mean", "var")
      .visible_outputs([](const P& p) { return p.output_mean_var ? 3 : 1; })
      .param("eps", &P::eps, "0.0010000000474974513")
      .param("momentum", &P::momentum, "0.899999976")
      .param("fix_gamma", &P::fix_gamma, "1")
      .param("use_global_stats", &P::use_global_stats, "0")
      .param("output_mean_var", &P::output_mean_var, "0")
      .infer(infer_batch_norm)
      .types(type_with_statistics);
}

Definition<P> define_batch_norm_with_axis(const char* name) {
  return define_batch_norm(name)
      .param("axis", &P::axis, "1")
      .param("cudnn_off", &P::cudnn_off, "0")
      .param("min_calib_range", &P::min_calib_range, "None")
      .param("max_calib_range", &P::max_calib_range, "None");
}

const Registered batch_norm = define_batch_norm_with_axis("BatchNorm")
                                  .alias("_npx_batch_norm", "CuDNNBatchNorm")
                                  .summary("Standardises each channel, then scales and shifts it.")
                                  .lower(lower_batch_norm);

const Registered batch_norm_with_relu = define_batch_norm_with_axis("_contrib_BatchNormWithReLU")
                                            .summary("BatchNorm, with negative results set to zero.")
                                            .lower([](const P& p, const Call& in) {
                                              Values outputs = lower_batch_norm(p, in);
                                              outputs[0] = relu(outputs[0]);
                                              return outputs;
                                            });

const Registered batch_norm_v1 = define_batch_norm("BatchNorm_v1")
                                     .summary("The older BatchNorm, whose channels are always axis 1.")
                                     .lower(lower_with_variance);

const Registered sync_batch_norm = define_batch_norm("_contrib_SyncBatchNorm")
                                       .summary("BatchNorm whose training statistics span several devices.")
                                       .param("ndev", &P::ndev, "1")
                                       .param("key", &P::key, "")
                                       .lower(lower_with_variance);

}  // namespace
}  // namespace ebb
