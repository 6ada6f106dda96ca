// Convolution and Deconvolution.
#include <algorithm>

#include "ops/define.h"
#include "ops/nn/rules.h"
#include "ops/nn/window.h"

namespace ebb {
namespace {

enum class Tuning : int { unspecified, fastest, limited_workspace, off };

struct ConvolutionParams : WindowParams {
  int num_filter;
  int num_group;
  int64_t workspace;
  bool no_bias;
  Tuning cudnn_tune;
  bool cudnn_off;
};
using P = ConvolutionParams;

void check_filters(const P& p) {
  p.check();
  require_positive("num_filter", p.num_filter);
  require_positive("num_group", p.num_group);
  require(p.num_filter % p.num_group == 0, "num_group {} does not divide num_filter {}", p.num_group,
          p.num_filter);
}

// Adds what the two operators share. The window's own parameters come before these.
template <class Params>
Definition<Params> with_filters(Definition<Params> definition, const char* workspace, const char* no_bias) {
  return definition.inputs("data", "weight", "bias")
      .list_inputs([](const Params& p) {
        return p.no_bias ? Names{"data", "weight"} : Names{"data", "weight", "bias"};
      })
      .param("num_filter", &P::num_filter)
      .param("num_group", &P::num_group, "1")
      .param("workspace", &P::workspace, workspace)
      .param("no_bias", &P::no_bias, no_bias)
      .choice("cudnn_tune", &P::cudnn_tune, {"None", "fastest", "limited_workspace", "off"}, "None")
      .param("cudnn_off", &P::cudnn_off, "0")
      .choice("layout", &P::layout, layout_names(), "None");
}

template <class Params>
Definition<Params> with_window(Definition<Params> definition) {
  return definition.param("kernel", &P::kernel)
      .param("stride", &P::stride, "[]")
      .param("dilate", &P::dilate, "[]")
      .param("pad", &P::pad, "[]");
}

// States the weight's and the bias's shapes. The weight's axis `channel_axis` follows the input's channels.
void infer_weights(const P& p, Inference& node, int64_t channels, Shape weight, int channel_axis) {
  if (channels >= 0 && channels % p.num_group != 0) {
    fail("num_group {} does not divide the input's {} channels", p.num_group, channels);
  }
  weight.append(p.kernel.begin(), p.kernel.end());
  const Shape& given = node.input(1).shape;
  if (given.rank() == weight.rank() &&
      conflict(p.to_channels_first(given)[channel_axis], weight[channel_axis])) {
    fail("the input has {} channels{}, but {} has shape {}", channels,
         p.num_group > 1 ? text(" in {} groups", p.num_group) : "", node.describe_input(1), given);
  }
  node.set_input(1, p.from_channels_first(weight));
  if (!p.no_bias) node.set_input(2, Shape{p.num_filter});
}

void infer_convolution(const P& p, Inference& node) {
  if (!p.has_data_rank(node)) return;
  Shape data = p.to_channels_first(node.input(0).shape);
  infer_weights(p, node, data[1], {p.num_filter, data[1] < 0 ? unknown_dim : data[1] / p.num_group}, 1);

  Shape output = data.with(1, p.num_filter);
  for (int axis = 0; axis < p.spatial_rank(); ++axis) {
    int64_t& extent = output[axis + 2];
    if (extent >= 0) extent = p.travel(node, axis, extent) / p.stride_at(axis) + 1;
  }
  node.set_output(0, p.from_channels_first(output));
  if (data.is_known()) return;

  output = p.to_channels_first(node.output().shape);
  data[0] = output[0];
  for (int axis = 0; axis < p.spatial_rank(); ++axis) {
    if (output[axis + 2] < 0 || p.stride_at(axis) != 1) continue;
    data[axis + 2] = std::max(unknown_dim, output[axis + 2] + p.reach(axis) - 1 - 2 * p.pad_at(axis));
  }
  node.set_input(0, p.from_channels_first(data));
}

// A kernel that covers its whole input is a dense layer. As a convolution, its input's gradient would visit
// every tap for every pixel, though only one of them reaches an output.
Value convolve(const P& p, const Value& x, const Value& weight, const Value& bias) {
  const Window window = p.window();
  const bool is_dense = p.num_group == 1 && x.shape().with(0, 1) == weight.shape().with(0, 1) &&
                        window.pad == Dims(window.pad.size(), 0);
  if (!is_dense || !needs_gradient({&x, 1})) return conv(x, weight, window, p.num_group, bias);
  const int64_t taps = x.shape().product(1, x.rank());
  const Value y =
      matmul(reshape(x, {x.dim(0), taps}), transpose(reshape(weight, {weight.dim(0), taps}), {1, 0}), bias);
  return reshape(y, Shape(Dims(x.shape().size(), 1)).with(0, x.dim(0)).with(1, weight.dim(0)));
}

Registered finish_convolution(Definition<P> definition) {
  return with_filters(with_window(definition), "1024", "0")
      .check(check_filters)
      .infer(infer_convolution)
      .lower([](const P& p, const Call& in) {
        return p.from_channels_first(
            convolve(p, p.to_channels_first(in[0]), p.to_channels_first(in[1]), in.optional(2)));
      });
}

const Registered convolution =
    finish_convolution(define<P>("Convolution")
                           .alias("_npx_convolution")
                           .summary("Slides learned filters over one, two or three spatial axes."));

const Registered convolution_v1 =
    finish_convolution(define<P>("Convolution_v1").summary("The older name of Convolution."));

struct DeconvolutionParams : ConvolutionParams {
  Dims adj;
  Dims target_shape;

  // Old graphs write (0, 0) for "no target".
  bool has_target() const {
    return std::ranges::any_of(target_shape, [](int64_t extent) { return extent != 0; });
  }
  // The output's extent before any of it is cut away.
  int64_t uncut(int axis, int64_t extent) const { return stride_at(axis) * (extent - 1) + reach(axis); }
};

void check_deconvolution(const DeconvolutionParams& p) {
  check_filters(p);
  if (p.has_target()) return p.check_per_axis("target_shape", p.target_shape, 1);
  p.check_per_axis("adj", p.adj, 0);
  for (int axis = 0; axis < static_cast<int>(p.adj.size()); ++axis) {
    require(p.adj[axis] < p.stride_at(axis), "adj {} must be less than the stride", p.adj);
  }
}

// For (batch, channels, spatial...).
Shape deconvolved_shape(const DeconvolutionParams& p, const Shape& data) {
  Shape output = data.with(1, p.num_filter);
  for (int axis = 0; axis < p.spatial_rank(); ++axis) {
    int64_t& extent = output[axis + 2];
    if (extent < 0) continue;
    require(extent > 0, "the input's shape {} has an empty spatial axis", data);
    const int64_t uncut = p.uncut(axis, extent);
    if (p.has_target()) {
      extent = p.target_shape[axis];
      require(extent <= uncut, "target_shape {} is too large: the input gives at most {}", p.target_shape,
              uncut);
      require(p.stride_at(axis) > 1 || (uncut - extent) % 2 == 0,
              "with stride 1, no padding turns an extent of {} into target_shape {}", uncut, p.target_shape);
    } else {
      extent = uncut - 2 * p.pad_at(axis) + (p.adj.empty() ? 0 : p.adj[axis]);
      require(extent > 0, "pad {} leaves nothing of an output of extent {}", p.pad, uncut);
    }
  }
  return output;
}

void infer_deconvolution(const DeconvolutionParams& p, Inference& node) {
  if (!p.has_data_rank(node)) return;
  const Shape data = p.to_channels_first(node.input(0).shape);
  infer_weights(p, node, data[1], {data[1], p.num_filter / p.num_group}, 0);
  node.set_output(0, p.from_channels_first(deconvolved_shape(p, data)));
}

Value lower_deconvolution(const DeconvolutionParams& p, const Call& in) {
  const Value x = p.to_channels_first(in[0]);
  Window window = p.window();
  if (p.has_target()) {
    for (int axis = 0; axis < p.spatial_rank(); ++axis) {
      window.pad[axis] = divide_up(p.uncut(axis, x.dim(axis + 2)) - p.target_shape[axis], 2);
    }
  }
  Value y = conv_input_gradient(x, p.to_channels_first(in[1]), window, p.num_group,
                                deconvolved_shape(p, x.shape()));
  if (!p.no_bias) y = y + along_axis(in[2], 1, y.rank());
  return p.from_channels_first(y);
}

const Registered deconvolution =
    with_filters(with_window(define<DeconvolutionParams>("Deconvolution"))
                     .param("adj", &DeconvolutionParams::adj, "[]")
                     .param("target_shape", &DeconvolutionParams::target_shape, "[]"),
                 "512", "1")
        .alias("_npx_deconvolution")
        .summary("The transpose of Convolution: spreads each input position over a window of the output.")
        .check(check_deconvolution)
        .infer(infer_deconvolution)
        .lower(lower_deconvolution);

}  // namespace
}  // namespace ebb
