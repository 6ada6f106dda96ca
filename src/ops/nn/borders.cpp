// Pad and Crop, which add to an image's borders and cut them away.
#include "ops/define.h"
#include "ops/nn/rules.h"

namespace ebb {
namespace {

enum class PadMode : int { constant, edge, reflect };

struct PadParams {
  PadMode mode;
  Dims pad_width;
  double constant_value;

  int64_t before(int axis) const { return pad_width[2 * static_cast<size_t>(axis)]; }
  int64_t after(int axis) const { return pad_width[2 * static_cast<size_t>(axis) + 1]; }
};

void infer_pad(const PadParams& p, Inference& node) {
  Shape shape = node.input(0).shape;
  if (!shape.has_rank()) return;
  if (p.pad_width.size() != 2 * shape.size()) {
    fail("pad_width {} needs two numbers for each axis of {}, whose shape is {}", p.pad_width,
         node.describe_input(0), shape);
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0) continue;
    const int64_t widest = std::max(p.before(axis), p.after(axis));
    if (p.mode != PadMode::constant && widest > 0 &&
        shape[axis] <= (p.mode == PadMode::reflect ? widest : 0)) {
      fail("axis {} of {}, whose shape is {}, is too short to fill pad_width {}", axis,
           node.describe_input(0), node.input(0).shape, p.pad_width);
    }
    shape[axis] += p.before(axis) + p.after(axis);
  }
  node.set_output(0, shape);
}

Value extend_axis(const PadParams& p, const Value& x, int axis) {
  const int64_t last = x.dim(axis) - 1;
  const auto border = [&](int64_t edge, int64_t first_reflected, int64_t width) {
    if (p.mode == PadMode::reflect)
      return flip(slice_axis(x, axis, first_reflected, first_reflected + width), axis);
    return broadcast_to(slice_axis(x, axis, edge, edge + 1), x.shape().with(axis, width));
  };
  Values parts;
  if (p.before(axis) > 0) parts.push_back(border(0, 1, p.before(axis)));
  parts.push_back(x);
  if (p.after(axis) > 0) parts.push_back(border(last, last - p.after(axis), p.after(axis)));
  return concat(parts, axis);
}

Value lower_pad(const PadParams& p, Value x) {
  if (p.mode != PadMode::constant) {
    for (int axis = x.rank() - 1; axis >= 0; --axis) x = extend_axis(p, x, axis);
    return x;
  }
  Dims before;
  Dims after;
  for (int axis = 0; axis < x.rank(); ++axis) {
    before.push_back(p.before(axis));
    after.push_back(p.after(axis));
  }
  return pad(x, before, after, p.constant_value);
}

const Registered padding =
    define<PadParams>("Pad")
        .alias("pad")
        .summary("Surrounds an array with a constant, its own edges or its reflection.")
        .inputs("data")
        .choice("mode", &PadParams::mode, {"constant", "edge", "reflect"})
        .param("pad_width", &PadParams::pad_width)
        .param("constant_value", &PadParams::constant_value, "0")
        .check([](const PadParams& p) { require_extents("pad_width", p.pad_width, 0); })
        .infer(infer_pad)
        .lower(lower_pad);

struct CropParams {
  int num_args;
  Dims offset;
  Dims h_w;
  bool center_crop;

  Shape cropped(const Shape& data, const Shape& like) const {
    return num_args == 2 ? Shape{data[0], data[1], like[2], like[3]}
                         : Shape{data[0], data[1], h_w[0], h_w[1]};
  }
};

void check_crop(const CropParams& p) {
  require(p.num_args <= 2, "num_args must be 1 or 2, but is {}", p.num_args);
  require_pair("offset", p.offset, 0);
  if (p.num_args == 1) require_pair("h_w", p.h_w);
}

void infer_crop(const CropParams& p, Inference& node) {
  const size_t last = node.input_count() - 1;
  if (!is_image(node, 0) || !is_image(node, last)) return;
  node.set_output(0, p.cropped(node.input(0).shape, node.input(last).shape));
}

Value lower_crop(const CropParams& p, const Call& in) {
  const Value& x = in[0];
  const Shape shape = p.cropped(x.shape(), in.inputs.back().shape());
  Dims start(4, 0);
  for (int axis = 2; axis < 4; ++axis) {
    const int64_t spare = x.dim(axis) - shape[axis];
    start[axis] = p.center_crop ? spare / 2 : p.offset[axis - 2];
    require(spare >= 0 && start[axis] <= spare,
            "a crop of shape {} at offset {} does not fit in an input of shape {}", shape, p.offset,
            x.shape());
  }
  return slice(x, start, Dims(4, 1), shape);
}

const Registered crop =
    define<CropParams>("Crop")
        .summary("Cuts images to a given height and width, or to those of a second input.")
        .variadic("data", "num_args", &CropParams::num_args)
        .param("offset", &CropParams::offset, "[0,0]")
        .param("h_w", &CropParams::h_w, "[0,0]")
        .param("center_crop", &CropParams::center_crop, "0")
        .check(check_crop)
        .infer(infer_crop)
        .types(type_follows_data)
        .lower(lower_crop);

}  // namespace
}  // namespace ebb
