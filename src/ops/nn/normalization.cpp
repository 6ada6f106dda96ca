// Normalisations that take their statistics from each sample alone.
#include <algorithm>

#include "base/limits.h"
#include "ops/define.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

Dims axes_from(int first, int rank) {
  const Dims axes = all_axes(rank);
  return {axes.begin() + first, axes.end()};
}

struct NormParams {
  int axis;
  int num_groups;
  double eps;
  bool output_mean_var;
};

void infer_norm(Inference& node, int64_t scales, const Shape& statistics) {
  node.set_input(1, Shape{scales});
  node.set_input(2, Shape{scales});
  node.set_output(1, statistics);
  node.set_output(2, statistics);
}

// MXNet quirk: no gradient flows through the statistics that a normalisation gives.
Value as_statistic(const Value& value, const Shape& shape, DType dtype) {
  return reshape(cast(stop_gradient(value), dtype), shape);
}

Definition<NormParams> define_norm(const char* name) {
  return define<NormParams>(name)
      .inputs("data", "gamma", "beta")
      .outputs("output", "mean", "std")
      .visible_outputs([](const NormParams& p) { return p.output_mean_var ? 3 : 1; })
      .types(type_follows_data);
}

const Registered layer_norm =
    define_norm("LayerNorm")
        .alias("_npx_layer_norm")
        .summary("Standardises each line along an axis, then scales and shifts it.")
        .param("axis", &NormParams::axis, "-1")
        .param("eps", &NormParams::eps, "9.99999975e-06")
        .param("output_mean_var", &NormParams::output_mean_var, "0")
        .infer([](const NormParams& p, Inference& node) {
          shape_of_first(node);
          const Shape& data = node.input(0).shape;
          if (!data.has_rank()) return;
          const int axis = normalize_axis(p.axis, data.rank());
          infer_norm(node, data[axis], data.with(axis, 1));
        })
        .lower([](const NormParams& p, const Value& x, const Value& gamma, const Value& beta) {
          const Normalized y = normalize(x, {p.axis}, along_axis(gamma, p.axis, x.rank()),
                                         along_axis(beta, p.axis, x.rank()), p.eps);
          const Shape& shape = y.mean.shape();
          return Values{y.output, as_statistic(y.mean, shape, x.dtype()),
                        as_statistic(sqrt(y.variance + p.eps), shape, x.dtype())};
        });

const Registered instance_norm =
    define_norm("InstanceNorm")
        .summary("Standardises each channel of each sample, then scales and shifts it.")
        .outputs("output", "mean", "var")
        .param("eps", &NormParams::eps, "0.00100000005")
        .infer([](Inference& node) {
          shape_of_first(node);
          if (!has_rank(node, 0, 3, limits::rank, "(batch, channels, spatial...)")) return;
          const Shape& data = node.input(0).shape;
          infer_norm(node, data[1], {data[0], data[1]});
        })
        .lower([](const NormParams& p, const Value& x, const Value& gamma, const Value& beta) {
          const Normalized y = normalize(x, axes_from(2, x.rank()), along_axis(gamma, 1, x.rank()),
                                         along_axis(beta, 1, x.rank()), p.eps);
          const Shape shape = {x.dim(0), x.dim(1)};
          return Values{y.output, as_statistic(y.mean, shape, x.dtype()),
                        as_statistic(y.variance, shape, x.dtype())};
        });

// MXNet 1.x has a scale for each group, and 2.0 one for each channel.
void infer_group_norm(const NormParams& p, Inference& node) {
  shape_of_first(node);
  if (!has_rank(node, 0, 3, limits::rank, "(batch, channels, spatial...)")) return;
  const Shape& data = node.input(0).shape;
  if (data[1] < 0) return;
  require(data[1] % p.num_groups == 0, "num_groups {} does not divide the input's {} channels", p.num_groups,
          data[1]);
  infer_norm(node, node.input(1).shape == Shape{data[1]} ? data[1] : p.num_groups, {data[0], p.num_groups});
}

Values lower_group_norm(const NormParams& p, const Value& x, const Value& gamma, const Value& beta) {
  const Shape grouped = {x.dim(0), p.num_groups, x.dim(1) / p.num_groups, x.shape().product(2, x.rank())};
  const Shape scales = {1, p.num_groups, gamma.elements() / p.num_groups, 1};
  const Normalized y =
      normalize(reshape(x, grouped), {2, 3}, reshape(gamma, scales), reshape(beta, scales), p.eps);
  const Shape shape = {x.dim(0), p.num_groups};
  return {reshape(y.output, x.shape()), as_statistic(y.mean, shape, x.dtype()),
          as_statistic(sqrt(y.variance + p.eps), shape, x.dtype())};
}

const Registered group_norm =
    define_norm("GroupNorm")
        .alias("_npx_group_norm")
        .summary("Standardises each group of channels, then scales and shifts it.")
        .param("num_groups", &NormParams::num_groups, "1")
        .param("eps", &NormParams::eps, "9.99999975e-06")
        .param("output_mean_var", &NormParams::output_mean_var, "0")
        .check([](const NormParams& p) { require_positive("num_groups", p.num_groups); })
        .infer(infer_group_norm)
        .lower(lower_group_norm);

enum class NormMode : int { channel, instance, spatial };

struct L2Params {
  double eps;
  NormMode mode;

  Shape norm_shape(const Shape& data) const {
    if (mode == NormMode::channel) return data.with(1, 1);
    return mode == NormMode::instance ? Shape{data[0]} : Shape{data[0], data[1]};
  }
};

const Registered l2_normalization =
    define<L2Params>("L2Normalization")
        .summary("Scales each sample, position or channel to unit length.")
        .inputs("data")
        .outputs("output", "norm")
        .visible_outputs([] { return 1; })
        .param("eps", &L2Params::eps, "1.00000001e-10")
        .choice("mode", &L2Params::mode, {"channel", "instance", "spatial"}, "instance")
        .infer([](const L2Params& p, Inference& node) {
          shape_of_first(node);
          if (!has_rank(node, 0, p.mode == NormMode::instance ? 1 : 2, limits::rank,
                        "(batch, channels, ...)"))
            return;
          node.set_output(1, p.norm_shape(node.input(0).shape));
        })
        .lower([](const L2Params& p, const Value& x) {
          const Dims axes = p.mode == NormMode::channel
                                ? Dims{1}
                                : axes_from(p.mode == NormMode::instance ? 1 : 2, x.rank());
          const Value wide = cast(x, widened(x.dtype()));
          const Value norm = sqrt(sum(square(wide), axes) + p.eps);
          return Values{cast(wide / norm, x.dtype()), as_statistic(norm, p.norm_shape(x.shape()), x.dtype())};
        });

struct ResponseParams {
  double alpha;
  double beta;
  double knorm;
  int nsize;
};

// For each element, the sum of the squares of the channels within `radius` of its own.
Expr neighbouring_squares(const Value& x, int64_t radius) {
  constexpr int64_t terms_in_one_map = 8;
  Dims margin(x.shape().size(), 0);
  margin[1] = radius;
  const Value padded = pad(x, margin, margin, 0);
  const auto term = [&](int64_t offset) { return square(slice_axis(padded, 1, offset, offset + x.dim(1))); };
  Expr total = term(0);
  for (int64_t offset = 1; offset <= 2 * radius; ++offset) {
    if (offset % terms_in_one_map == 0) total = Value(total);
    total = total + term(offset);
  }
  return total;
}

Values lower_response_norm(const ResponseParams& p, const Value& x) {
  const Value wide = cast(x, widened(x.dtype()));
  const Value norm =
      neighbouring_squares(wide, std::min<int64_t>(p.nsize / 2, x.dim(1))) * (p.alpha / p.nsize) + p.knorm;
  // Two square roots are much cheaper than a power, and nearly every model uses this exponent.
  const Value y = p.beta == 0.75 ? wide / (sqrt(norm) * sqrt(sqrt(norm))) : wide * power(norm, -p.beta);
  return {cast(y, x.dtype()), cast(norm, x.dtype())};
}

const Registered response_norm =
    define<ResponseParams>("LRN")
        .summary("Divides each element by a power of the energy in the neighbouring channels.")
        .inputs("data")
        .outputs("output", "tmp_norm")
        .visible_outputs([] { return 1; })
        .param("alpha", &ResponseParams::alpha, "9.99999975e-05")
        .param("beta", &ResponseParams::beta, "0.75")
        .param("knorm", &ResponseParams::knorm, "2")
        .param("nsize", &ResponseParams::nsize)
        .check([](const ResponseParams& p) {
          require(p.nsize > 0 && p.nsize % 2 == 1, "nsize must be positive and odd, but is {}", p.nsize);
        })
        .infer([](Inference& node) {
          same_shape(node);
          has_rank(node, 0, 2, limits::rank, "(batch, channels, ...)");
        })
        .lower(lower_response_norm);

}  // namespace
}  // namespace ebb
