// Pooling over regions that are rotated, or whose parts are shifted.
#include <cmath>
#include <numbers>

#include "ops/spatial/bilinear.h"

namespace ebb {
namespace {

// Samples lie on the axes (region, channel, cell row, cell column, sample row, sample column).
constexpr int sample_rank = 6;

Value along(int64_t count, int axis, DType dtype) {
  return along_axis(iota(count, dtype), axis, sample_rank);
}

Value column_of(const Value& regions, int64_t index) {
  return along_axis(squeeze(slice_axis(stop_gradient(regions), 1, index, index + 1), 1), 0, sample_rank);
}

void check_operands(const Value& images, const Value& regions, int64_t width) {
  require(images.rank() == 4 && regions.rank() == 2 && regions.dim(1) == width,
          "it takes images of four axes and regions of {} numbers, but their shapes are {} and {}", width,
          images.shape(), regions.shape());
}

// Points that are up to `margin` beyond the centres of the edge's pixels read those pixels.
struct Samples {
  Samples(const Value& images, const Value& regions, const Value& channels, const Value& y, const Value& x,
          double margin) {
    const auto height = static_cast<double>(images.dim(2));
    const auto width = static_cast<double>(images.dim(3));
    is_inside = (y >= -margin) * (y <= height - 1 + margin) * (x >= -margin) * (x <= width - 1 + margin);
    const Value planes =
        cast(column_of(regions, 0), DType::int64) * static_cast<double>(images.dim(1)) + channels;
    values = sample_planes(images, planes, clamp(y, 0, height - 1), clamp(x, 0, width - 1));
  }

  Value is_inside;
  Value values;
};

Value sum_of_cells(const Value& samples) { return squeeze(squeeze(sum(samples, {4, 5}), 5), 4); }

struct RotatedParams {
  Dims pooled_size;
  double spatial_scale;
  int sampling_ratio;
};

// One direction of every region, in the region's own frame.
struct Side {
  Side(const RotatedParams& p, const Value& regions, int direction) {
    const DType dtype = regions.dtype();
    const auto cells = static_cast<double>(p.pooled_size[direction]);
    const Value length = maximum(column_of(regions, 4 - direction) * p.spatial_scale, 1);
    count = p.sampling_ratio > 0 ? full_like(length, p.sampling_ratio) : Value(ceil(length / cells));
    int64_t most = p.sampling_ratio;
    if (most <= 0) {
      const double found =
          *host_tensor(cast(reduce(Reduction::maximum, count, {0}), DType::float64)).as<double>();
      require(regions.dim(0) == 0 || found <= 1 << 15, "a region's cell is {} pixels long", found);
      most = regions.dim(0) == 0 ? 1 : std::llround(found);
    }
    const Value sample = along(most, 4 + direction, dtype);
    is_used = sample < count;
    offset =
        (along(p.pooled_size[direction], 2 + direction, dtype) + (sample + 0.5) / count) * (length / cells) -
        length / 2;
  }

  Value count;
  Value is_used;
  Value offset;
};

const Registered rotated =
    define<RotatedParams>("_contrib_RROIAlign",
                          "Averages bilinear samples over each cell of each rotated region.")
        .inputs("data", "rois")
        .param("pooled_size", &RotatedParams::pooled_size)
        .param("spatial_scale", &RotatedParams::spatial_scale)
        .param("sampling_ratio", &RotatedParams::sampling_ratio, "-1")
        .check([](const RotatedParams& p) {
          require(p.pooled_size.size() == 2 && p.pooled_size[0] > 0 && p.pooled_size[1] > 0,
                  "pooled_size is {}, but must be two positive numbers", p.pooled_size);
        })
        .eager_if([](const RotatedParams& p) { return p.sampling_ratio <= 0; })
        .infer([](const RotatedParams& p, Inference& node) {
          node.set_input(0, Shape::unknown_of_rank(4));
          node.set_input(1, Shape{unknown_dim, 6});
          node.set_output(
              0, Shape{node.input(1).shape[0], node.input(0).shape[1], p.pooled_size[0], p.pooled_size[1]});
        })
        .lower([](const RotatedParams& p, const Value& images, const Value& regions) {
          check_operands(images, regions, 6);
          const Side down(p, regions, 0);
          const Side across(p, regions, 1);
          const Value angle = column_of(regions, 5) * (std::numbers::pi / 180);
          const Samples samples(
              images, regions, along(images.dim(1), 1, DType::int64),
              down.offset * cos(angle) - across.offset * sin(angle) + column_of(regions, 2) * p.spatial_scale,
              across.offset * cos(angle) + down.offset * sin(angle) + column_of(regions, 1) * p.spatial_scale,
              1);
          return sum_of_cells(where(samples.is_inside * down.is_used * across.is_used, samples.values, 0) /
                              (down.count * across.count));
        });

struct DeformableParams {
  double spatial_scale;
  int output_dim;
  int group_size;
  int pooled_size;
  int part_size;
  int sample_per_part;
  double trans_std;
  bool no_trans;

  // For each cell along one direction, which of `count` equal parts it starts in.
  Value part_of_cells(int64_t count) const {
    return iota(pooled_size, DType::int64) * static_cast<double>(count) / pooled_size;
  }
};

// The offsets are (regions, 2 * classes, parts, parts), with x before y.
Value shifts_of(const DeformableParams& p, const Value& offsets, int64_t regions, int direction) {
  const int64_t parts = p.part_size > 0 ? p.part_size : p.pooled_size;
  const int64_t classes = offsets.rank() == 4 ? offsets.dim(1) / 2 : 0;
  require(classes > 0 && offsets.shape() == Shape{regions, 2 * classes, parts, parts} &&
              p.output_dim % classes == 0,
          "offsets of shape {} do not suit {} regions of {} channels in {} by {} parts", offsets.shape(),
          regions, p.output_dim, parts, parts);
  const int64_t channels_in_class = p.output_dim / classes;
  const Value rows =
      Value(iota(p.output_dim, DType::int64) / static_cast<double>(channels_in_class)) * 2 + (1 - direction);
  const Value picked =
      take(take(take(offsets, rows, 1), p.part_of_cells(parts), 2), p.part_of_cells(parts), 3);
  return expand_dims(expand_dims(picked, -1), -1) * p.trans_std;
}

Values pool_deformed(const DeformableParams& p, const Call& call) {
  const Value& images = call[0];
  const Value& regions = call[1];
  check_operands(images, regions, 5);
  require(images.dim(1) == int64_t{p.output_dim} * p.group_size * p.group_size,
          "the images have {} channels, but output_dim is {} and group_size is {}", images.dim(1),
          p.output_dim, p.group_size);
  const auto coordinates = [&](int direction) -> Value {
    const Value start = round(column_of(regions, 2 - direction)) * p.spatial_scale - 0.5;
    const Value length =
        maximum((round(column_of(regions, 4 - direction)) + 1) * p.spatial_scale - 0.5 - start, 0.1);
    Expr share = (along(p.pooled_size, 2 + direction, images.dtype()) +
                  along(p.sample_per_part, 4 + direction, images.dtype()) / p.sample_per_part) /
                 p.pooled_size;
    if (!p.no_trans) share = share + shifts_of(p, call[2], regions.dim(0), direction);
    return start + share * length;
  };
  const Value group = p.part_of_cells(p.group_size);
  const Value channels =
      (along(p.output_dim, 1, DType::int64) * p.group_size + along_axis(group, 2, sample_rank)) *
          p.group_size +
      along_axis(group, 3, sample_rank);
  const Samples samples(images, regions, channels, coordinates(0), coordinates(1), 0.5);
  const Value count = sum_of_cells(broadcast_to(stop_gradient(samples.is_inside), samples.values.shape()));
  return {sum_of_cells(where(samples.is_inside, samples.values, 0)) / maximum(count, 1), count};
}

const Registered deformable =
    define<DeformableParams>("_contrib_DeformablePSROIPooling",
                             "Averages each cell of each region over its own channel, after a learned shift.")
        .inputs("data", "rois", "trans")
        .list_inputs([](const DeformableParams& p) {
          return p.no_trans ? Names{"data", "rois"} : Names{"data", "rois", "trans"};
        })
        .outputs("output", "top_count")
        .visible_outputs([] { return 1; })
        .param("spatial_scale", &DeformableParams::spatial_scale)
        .param("output_dim", &DeformableParams::output_dim)
        .param("group_size", &DeformableParams::group_size)
        .param("pooled_size", &DeformableParams::pooled_size)
        .param("part_size", &DeformableParams::part_size, "0")
        .param("sample_per_part", &DeformableParams::sample_per_part, "1")
        .param("trans_std", &DeformableParams::trans_std, "0")
        .param("no_trans", &DeformableParams::no_trans, "0")
        .check([](const DeformableParams& p) {
          require(std::min({p.output_dim, p.group_size, p.pooled_size, p.sample_per_part}) > 0 &&
                      p.group_size < 1 << 15,
                  "output_dim, group_size, pooled_size and sample_per_part must be positive");
        })
        .lower(pool_deformed);

}  // namespace
}  // namespace ebb
