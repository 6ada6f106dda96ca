// Operators that give images another height and width.
#include <cmath>

#include "ops/define.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

enum class Sampling : int { bilinear, nearest };
enum class Merging : int { concat, sum };

struct UpSamplingParams {
  int scale;
  int num_filter;
  Sampling sample_type;
  Merging multi_input_mode;
  int num_args;
  int64_t workspace;
};

Names list_upsampling_inputs(const UpSamplingParams& p) {
  if (p.sample_type == Sampling::bilinear) return {"data", "weight"};
  Names names;
  for (int i = 0; i < p.num_args; ++i) names.push_back(text("arg{}", i));
  return names;
}

void infer_upsampling(const UpSamplingParams& p, Inference& node) {
  if (!is_image(node, 0)) return;
  const Shape& data = node.input(0).shape;
  Shape output = {data[0], data[1], times(data[2], p.scale), times(data[3], p.scale)};
  if (p.sample_type == Sampling::bilinear) {
    const int64_t kernel = 2 * p.scale - p.scale % 2;
    node.set_input(1, Shape{data[1], 1, kernel, kernel});
    return node.set_output(0, output);
  }
  for (size_t i = 1; i < node.input_count(); ++i) {
    const bool adds = p.multi_input_mode == Merging::sum;
    node.set_input(i, Shape{data[0], adds ? data[1] : unknown_dim, unknown_dim, unknown_dim});
    const int64_t channels = node.input(i).shape[1];
    if (!adds) output[1] = output[1] < 0 || channels < 0 ? unknown_dim : output[1] + channels;
  }
  node.set_output(0, output);
}

// Repeats whole pixels, so that the result has its channels last, as the convolutions around it do.
Value repeat_pixels(const Value& x, int64_t height, int64_t width) {
  require(x.dim(2) > 0 && x.dim(3) > 0 && height % x.dim(2) == 0 && width % x.dim(3) == 0,
          "an input of shape {} cannot be enlarged to {} by {} by repeating its pixels", x.shape(), height,
          width);
  const Shape single = {x.dim(0), x.dim(2), 1, x.dim(3), 1, x.dim(1)};
  const Value repeated = broadcast_to(reshape(move_axis(x, 1, 3), single),
                                      single.with(2, height / x.dim(2)).with(4, width / x.dim(3)));
  return move_axis(reshape(repeated, {x.dim(0), height, width, x.dim(1)}), 3, 1);
}

Value lower_upsampling(const UpSamplingParams& p, const Call& in) {
  const Value& x = in[0];
  const int64_t height = x.dim(2) * p.scale;
  const int64_t width = x.dim(3) * p.scale;
  if (p.sample_type == Sampling::bilinear) {
    const Window window = {Dims(2, p.scale), Dims(2, p.scale / 2), Dims(2, 1)};
    return conv_input_gradient(x, in[1], window, x.dim(1), {x.dim(0), x.dim(1), height, width});
  }
  Values parts;
  for (const Value& input : in.inputs) parts.push_back(repeat_pixels(input, height, width));
  if (p.multi_input_mode == Merging::concat) return concat(parts, 1);
  Value total = parts[0];
  for (size_t i = 1; i < parts.size(); ++i) total = total + parts[i];
  return total;
}

const Registered upsampling =
    define<UpSamplingParams>("UpSampling")
        .summary("Enlarges images by a whole factor, by repeating pixels or with a learned filter.")
        .param("scale", &UpSamplingParams::scale)
        .param("num_filter", &UpSamplingParams::num_filter, "0")
        .choice("sample_type", &UpSamplingParams::sample_type, {"bilinear", "nearest"})
        .choice("multi_input_mode", &UpSamplingParams::multi_input_mode, {"concat", "sum"}, "concat")
        .variadic("data", "num_args", &UpSamplingParams::num_args)
        .param("workspace", &UpSamplingParams::workspace, "512")
        .list_inputs(list_upsampling_inputs)
        .check([](const UpSamplingParams& p) { require_extent("scale", p.scale); })
        .infer(infer_upsampling)
        .lower(lower_upsampling);

void require_pixels(const Value& x) {
  require(x.dim(2) > 0 && x.dim(3) > 0, "an input of shape {} has no pixels", x.shape());
}

enum class ResizeMode : int { like, odd_scale, size, to_even_down, to_even_up, to_odd_down, to_odd_up };

struct ResizeParams {
  int height;
  int width;
  std::optional<double> scale_height;
  std::optional<double> scale_width;
  ResizeMode mode;
  bool align_corners;
};

// MXNet quirk: the product is taken in float32 and then truncated.
int64_t scaled(int64_t extent, const std::optional<double>& scale) {
  const float product = static_cast<float>(extent) * static_cast<float>(scale.value_or(1));
  require(product >= 0 && product <= largest_extent, "a scale of {} turns an extent of {} into {}",
          scale.value_or(1), extent, product);
  return static_cast<int64_t>(product);
}

int64_t resized_extent(const ResizeParams& p, const Shape& data, const Shape& like, int axis) {
  if (p.mode == ResizeMode::like) return like[axis];
  const std::optional<double>& scale = axis == 2 ? p.scale_height : p.scale_width;
  // MXNet quirk: scale_width counts only beside scale_height.
  if (p.mode == ResizeMode::size && !p.scale_height) return axis == 2 ? p.height : p.width;
  const int64_t extent = data[axis];
  if (extent < 0) return unknown_dim;
  const int64_t odd = extent % 2;
  switch (p.mode) {
    case ResizeMode::odd_scale:
      return scaled(extent - odd, scale) + odd;
    case ResizeMode::to_even_down:
      return extent - odd;
    case ResizeMode::to_even_up:
      return extent + odd;
    case ResizeMode::to_odd_down:
      return extent - (1 - odd);
    case ResizeMode::to_odd_up:
      return extent + (1 - odd);
    default:
      return scaled(extent, scale);
  }
}

void check_resize(const ResizeParams& p) {
  if (p.mode == ResizeMode::odd_scale || (p.mode == ResizeMode::size && p.scale_height)) {
    require(p.scale_height && p.scale_width, "scaling needs both scale_height and scale_width");
  } else if (p.mode == ResizeMode::size) {
    require_extent("height", p.height);
    require_extent("width", p.width);
  }
}

void infer_resize(const ResizeParams& p, Inference& node) {
  const size_t last = node.input_count() - 1;
  if (!is_image(node, 0) || !is_image(node, last)) return;
  const Shape& data = node.input(0).shape;
  const Shape& like = node.input(last).shape;
  node.set_output(
      0, Shape{data[0], data[1], resized_extent(p, data, like, 2), resized_extent(p, data, like, 3)});
}

Value interpolate_axis(const Value& x, int axis, int64_t extent, bool align_corners) {
  require(extent > 0, "resizing an input of shape {} leaves no pixels", x.shape());
  if (extent == x.dim(axis)) return x;
  const auto last = static_cast<double>(x.dim(axis) - 1);
  const double inset = align_corners ? 1 : 0;
  const double step = extent > 1 ? (last + 1 - inset) / (static_cast<double>(extent) - inset) : 0;
  // Positions are float32 whatever the data is, as in MXNet.
  const Value index = iota(extent, DType::float32);
  const Value position = align_corners ? index * step : relu((index + 0.5) * step - 0.5);
  const Value low = minimum(cast(position, DType::int64), last);
  const Value fraction = along_axis(cast(position - floor(position), x.dtype()), axis, x.rank());
  return take(x, low, axis) * (1 - fraction) + take(x, minimum(low + 1, last), axis) * fraction;
}

Value lower_resize(const ResizeParams& p, const Call& in) {
  const Value& x = in[0];
  require_pixels(x);
  // The height comes last, so that the pass over the most elements copies whole rows.
  Value y = cast(x, widened(x.dtype()));
  for (const int axis : {3, 2}) {
    y = interpolate_axis(y, axis, resized_extent(p, x.shape(), in.inputs.back().shape(), axis),
                         p.align_corners);
  }
  return cast(y, x.dtype());
}

const Registered bilinear_resize =
    define<ResizeParams>("_contrib_BilinearResize2D")
        .summary("Resizes images by bilinear interpolation.")
        .inputs("data", "like")
        .list_inputs([](const ResizeParams& p) {
          return p.mode == ResizeMode::like ? Names{"data", "like"} : Names{"data"};
        })
        .param("height", &ResizeParams::height, "1")
        .param("width", &ResizeParams::width, "1")
        .param("scale_height", &ResizeParams::scale_height, "None")
        .param("scale_width", &ResizeParams::scale_width, "None")
        .choice("mode", &ResizeParams::mode,
                {"like", "odd_scale", "size", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up"},
                "size")
        .param("align_corners", &ResizeParams::align_corners, "1")
        .check(check_resize)
        .infer(infer_resize)
        .types(type_follows_data)
        .lower(lower_resize);

struct AdaptiveParams {
  Dims output_size;

  int64_t height() const { return output_size.empty() ? 1 : output_size.front(); }
  int64_t width() const { return output_size.empty() ? 1 : output_size.back(); }
};

// Averages an axis over `bins` ranges, which differ in length and may overlap.
Value average_bins(const Value& x, int axis, int64_t bins) {
  const auto extent = static_cast<double>(x.dim(axis));
  const auto count = static_cast<double>(bins);
  const int64_t longest = divide_up(x.dim(axis), bins) + 1;
  const Value bin = along_axis(iota(bins, DType::int64), axis, 5);
  const Value begin = bin * extent / count;
  const Value end = ((bin + 1) * extent + (count - 1)) / count;
  const Value position = begin + along_axis(iota(longest, DType::int64), axis + 1, 5);
  const Value members = take(x, reshape(minimum(position, end - 1), {bins, longest}), axis);
  const Value total = sum(where(cast(position < end, x.dtype()), members, 0), {axis + 1});
  return squeeze(total / cast(end - begin, x.dtype()), axis + 1);
}

Value lower_adaptive_pooling(const AdaptiveParams& p, const Value& x) {
  require_pixels(x);
  if (x.dim(2) % p.height() == 0 && x.dim(3) % p.width() == 0) {
    const Dims kernel = {x.dim(2) / p.height(), x.dim(3) / p.width()};
    return pool(x, Pooling::average, kernel, kernel, {0, 0}, {p.height(), p.width()});
  }
  return cast(average_bins(average_bins(cast(x, widened(x.dtype())), 2, p.height()), 3, p.width()),
              x.dtype());
}

const Registered adaptive_pooling =
    define<AdaptiveParams>("_contrib_AdaptiveAvgPooling2D")
        .summary("Averages images over a grid with a given number of rows and columns.")
        .inputs("data")
        .param("output_size", &AdaptiveParams::output_size, "[]")
        .check([](const AdaptiveParams& p) {
          require(p.output_size.size() <= 2, "output_size {} has more than two elements", p.output_size);
          require_extents("output_size", p.output_size);
        })
        .infer([](const AdaptiveParams& p, Inference& node) {
          if (is_image(node, 0))
            node.set_output(0, node.input(0).shape.with(2, p.height()).with(3, p.width()));
        })
        .lower(lower_adaptive_pooling);

}  // namespace
}  // namespace ebb
