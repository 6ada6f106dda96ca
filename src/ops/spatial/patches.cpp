// Operators that lay out the windows of a convolution as columns: im2col, col2im and deformable convolution.
#include "ops/nn/window.h"
#include "ops/spatial/bilinear.h"

namespace ebb {
namespace {

// The windows over an image of known spatial extents.
class Patches {
 public:
  Patches(const WindowParams& p, const Shape& image) : p_(p) {
    require(image.rank() == p.spatial_rank() && image.is_known(),
            "kernel {} does not suit an image of extents {}", p.kernel, image);
    for (int axis = 0; axis < image.rank(); ++axis) {
      padded_.push_back(image[axis] + 2 * p.pad_at(axis));
      require(padded_[axis] >= p.reach(axis), "kernel {} does not fit in an image of extents {}", p.kernel,
              image);
      output_.push_back((padded_[axis] - p.reach(axis)) / p.stride_at(axis) + 1);
    }
  }

  const Shape& padded() const { return padded_; }
  const Shape& output() const { return output_; }
  int64_t taps() const { return Shape(p_.kernel).elements(); }

  // Where each tap of each window is along one axis of the padded image: (taps, windows).
  Value coordinates(int axis, DType dtype) const {
    const int rank = 2 * p_.spatial_rank();
    const auto dilation = static_cast<double>(p_.dilate.empty() ? 1 : p_.dilate[axis]);
    const Value tap = along_axis(iota(p_.kernel[axis], dtype), axis, rank);
    const Value window = along_axis(iota(output_[axis], dtype), rank / 2 + axis, rank);
    const Value place = tap * dilation + window * static_cast<double>(p_.stride_at(axis));
    return reshape(broadcast_to(place, splice(output_, 0, 0, p_.kernel)), {taps(), output_.elements()});
  }

  // The same, as row-major positions in the padded image.
  Value positions() const {
    Expr position = coordinates(0, DType::int64);
    for (int axis = 1; axis < padded_.rank(); ++axis) {
      position = position * static_cast<double>(padded_[axis]) + coordinates(axis, DType::int64);
    }
    return position;
  }

  // For each axis of (batch, channels, spatial...).
  Dims padding() const {
    Dims widths = {0, 0};
    for (int axis = 0; axis < padded_.rank(); ++axis) widths.push_back(p_.pad_at(axis));
    return widths;
  }

 private:
  const WindowParams& p_;
  Shape padded_;
  Shape output_;
};

Shape spatial_extents(const Shape& shape) {
  require(shape.rank() > 2, "the data must be (batch, channels, spatial...), but has shape {}", shape);
  return splice(shape, 0, 2, {});
}

struct PatchParams : WindowParams {
  Dims output_size;
  int num_filter;
  int num_group;
  int num_deformable_group;
  int64_t workspace;
  bool no_bias;
  int im2col_step;
};

Definition<PatchParams>& with_window(Definition<PatchParams>& definition) {
  return definition.param("kernel", &PatchParams::kernel)
      .param("stride", &PatchParams::stride, "[]")
      .param("dilate", &PatchParams::dilate, "[]")
      .param("pad", &PatchParams::pad, "[]")
      .check([](const PatchParams& p) { p.check(); });
}

const Registered im2col =
    with_window(
        define<PatchParams>("im2col", "Lays out each window of each image as a column.").inputs("data"))
        .lower([](const PatchParams& p, const Value& x) {
          const Patches patches(p, spatial_extents(x.shape()));
          const Value padded = pad(x, patches.padding(), patches.padding(), 0);
          const Value pixels = reshape(padded, {x.dim(0), x.dim(1), patches.padded().elements()});
          return reshape(take(pixels, patches.positions(), 2),
                         {x.dim(0), x.dim(1) * patches.taps(), patches.output().elements()});
        });

const Registered col2im =
    with_window(define<PatchParams>("col2im", "Adds each column into its window of an image.")
                    .inputs("data")
                    .param("output_size", &PatchParams::output_size))
        .lower([](const PatchParams& p, const Value& x) {
          const Patches patches(p, p.output_size);
          require(x.rank() == 3 && x.dim(1) % patches.taps() == 0 && x.dim(2) == patches.output().elements(),
                  "the data must be (batch, channels * {}, {}), but has shape {}", patches.taps(),
                  patches.output().elements(), x.shape());
          const Shape lead = {x.dim(0), x.dim(1) / patches.taps()};
          const Value positions = along_axis(flatten(patches.positions()), 2, 3);
          const Value sums =
              put_along_axis(full(with_new_axis(lead, 2, patches.padded().elements()), 0, x.dtype()),
                             positions, reshape(x, with_new_axis(lead, 2, positions.elements())), 2, true);
          const Value padded = reshape(sums, splice(lead, 2, 2, patches.padded()));
          return slice(padded, patches.padding(), Dims(padded.shape().size(), 1),
                       splice(lead, 2, 2, p.output_size));
        });

// ---- Deformable convolution

Names deformable_inputs(bool is_modulated, bool has_bias) {
  Names names = {"data", "offset"};
  if (is_modulated) names.emplace_back("mask");
  names.emplace_back("weight");
  if (has_bias) names.emplace_back("bias");
  return names;
}

void check_deformable(const PatchParams& p) {
  p.check();
  require(p.spatial_rank() == 2 && !p.channels_last(), "the data must be (batch, channels, height, width)");
  require(
      p.num_filter > 0 && p.num_group > 0 && p.num_deformable_group > 0 && p.num_filter % p.num_group == 0,
      "{} filters cannot form {} groups, with {} groups of offsets", p.num_filter, p.num_group,
      p.num_deformable_group);
}

void deformable_shapes(const PatchParams& p, Inference& node, bool is_modulated) {
  const Shape& data = node.input(0).shape;
  if (!data.is_known()) return;
  const Patches patches(p, spatial_extents(data));
  require(data[1] % p.num_group == 0 && data[1] % p.num_deformable_group == 0,
          "{} channels cannot form {} groups and {} groups of offsets", data[1], p.num_group,
          p.num_deformable_group);
  const Shape output = splice(patches.output(), 0, 0, {data[0], p.num_filter});
  const int64_t taps = patches.taps() * p.num_deformable_group;
  size_t input = 1;
  node.set_input(input++, output.with(1, 2 * taps));
  if (is_modulated) node.set_input(input++, output.with(1, taps));
  node.set_input(input++, splice(p.kernel, 0, 0, {p.num_filter, data[1] / p.num_group}));
  if (!p.no_bias) node.set_input(input, Shape{p.num_filter});
  node.set_output(0, output);
}

// (batch, groups of offsets, channels in each, taps * windows).
Value deformed_columns(const PatchParams& p, const Call& call, const Patches& patches, bool is_modulated) {
  const Shape& data = call[0].shape();
  const DType dtype = working_type(call[0].dtype());
  const int64_t groups = p.num_deformable_group;
  const Shape points = {data[0], groups, patches.taps() * patches.output().elements()};
  const Value offsets =
      reshape(cast(call[1], dtype), {data[0], groups, patches.taps(), 2, patches.output().elements()});

  Value places[2];
  Expr factor = is_modulated ? Expr(reshape(cast(call[2], dtype), points)) : Expr(1);
  for (int axis = 0; axis < 2; ++axis) {
    const Value offset = squeeze(slice_axis(offsets, 3, axis, axis + 1), 3);
    places[axis] =
        reshape(patches.coordinates(axis, dtype) - static_cast<double>(p.pad_at(axis)) + offset, points);
    if (is_modulated) continue;
    // MXNet quirk: the first version reads nothing before the first pixel, and holds the last for one pixel.
    const auto extent = static_cast<double>(data[2 + axis]);
    factor = factor * (places[axis] >= 0) * (places[axis] < extent);
    places[axis] = where(places[axis] < extent - 1, places[axis], extent - 1);
  }
  const Value images = reshape(cast(call[0], dtype), {data[0], groups, data[1] / groups, data[2], data[3]});
  return sample_bilinear(images, places[0], places[1]) * expand_dims(factor, 2);
}

Value deformable_convolution(const PatchParams& p, const Call& call, bool is_modulated) {
  const Value& x = call[0];
  const Patches patches(p, spatial_extents(x.shape()));
  const int64_t depth = x.dim(1) / p.num_group * patches.taps();
  const Value columns = reshape(deformed_columns(p, call, patches, is_modulated),
                                {x.dim(0), p.num_group, depth, patches.output().elements()});
  const Value weight = reshape(cast(call[is_modulated ? 3 : 2], columns.dtype()),
                               {1, p.num_group, p.num_filter / p.num_group, depth});
  Value y = reshape(matmul(weight, columns), splice(patches.output(), 0, 0, {x.dim(0), p.num_filter}));
  if (!p.no_bias) y = y + along_axis(cast(call.inputs.back(), y.dtype()), 1, 4);
  return cast(y, x.dtype());
}

void define_deformable(bool is_modulated) {
  auto definition = define<PatchParams>(
      is_modulated ? "_contrib_ModulatedDeformableConvolution" : "_contrib_DeformableConvolution",
      text("A convolution whose every tap is moved by an offset{}.",
           is_modulated ? ", and scaled by a mask" : ""));
  with_window(definition.inputs_named(deformable_inputs(is_modulated, true)))
      .param("num_filter", &PatchParams::num_filter)
      .param("num_group", &PatchParams::num_group, "1")
      .param("num_deformable_group", &PatchParams::num_deformable_group, "1")
      .param("workspace", &PatchParams::workspace, "1024")
      .param("no_bias", &PatchParams::no_bias, "0");
  if (is_modulated) definition.param("im2col_step", &PatchParams::im2col_step, "64");
  definition.choice("layout", &PatchParams::layout, layout_names(), "None")
      .list_inputs(
          [is_modulated](const PatchParams& p) { return deformable_inputs(is_modulated, !p.no_bias); })
      .check(check_deformable)
      .infer(
          [is_modulated](const PatchParams& p, Inference& node) { deformable_shapes(p, node, is_modulated); })
      .lower([is_modulated](const PatchParams& p, const Call& call) {
        return deformable_convolution(p, call, is_modulated);
      });
}

const Registered deformables = define_each({false, true}, define_deformable);

}  // namespace
}  // namespace ebb
