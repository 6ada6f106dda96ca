// Pooling over regions of interest. Each region is cut into a grid of bins, which is worked out axis by axis.
#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "ops/family.h"
#include "ops/nn/rules.h"

namespace ebb {
namespace {

// The pixels that one bin covers along one axis, and each one's share of the bin's mean.
template <class T>
struct Bin {
  int64_t first = 0;
  std::vector<T> weights;

  int64_t end() const { return first + std::ssize(weights); }
};

// A whole number limited to [0, extent]. NaN gives 0.
template <class T>
int64_t limited(T position, int64_t extent) {
  return position > 0 ? static_cast<int64_t>(std::min<double>(position, static_cast<double>(extent))) : 0;
}

template <class T>
Bin<T> uniform_bin(T begin, T end, int64_t extent) {
  const int64_t first = limited(begin, extent);
  const int64_t count = limited(end, extent) - first;
  if (count <= 0) return {};
  return {first, std::vector<T>(static_cast<size_t>(count), 1 / static_cast<T>(count))};
}

struct RegionParams {
  Dims pooled_size;
  double spatial_scale;
};

struct AlignParams : RegionParams {
  static constexpr int most_samples = 1024;

  int sample_ratio;
  bool position_sensitive;
  bool aligned;

  // The mean of evenly spaced bilinear samples. Those more than a pixel outside the image count as zero.
  template <class T>
  Bin<T> bin(T low, T high, T index, T bins, int64_t extent) const {
    const T offset = aligned ? T(0.5) : T(0);
    const T start = low * static_cast<T>(spatial_scale) - offset;
    const T length = high * static_cast<T>(spatial_scale) - offset - start;
    const T size = (aligned ? length : std::max(length, T(1))) / bins;
    const T samples = sample_ratio > 0 ? static_cast<T>(sample_ratio) : std::ceil(size);
    const T origin = start + index * size;
    // A large bin has fewer than two samples to a pixel, so this many span the image. The rest are skipped.
    const int64_t most = sample_ratio > 0 ? sample_ratio : 2 * extent + 8;
    const T skipped =
        samples > static_cast<T>(most) ? std::max(T(0), std::floor((-2 - origin) / size * samples)) : 0;

    std::vector<T> positions;
    for (int64_t i = 0; i < limited(samples - skipped, most); ++i) {
      const T position = origin + (skipped + static_cast<T>(i) + T(0.5)) * size / samples;
      if (position >= -1 && position <= static_cast<T>(extent)) positions.push_back(position);
    }
    if (positions.empty()) return {};
    const auto [lowest, highest] = std::ranges::minmax(positions);
    Bin<T> result{limited(lowest, extent - 1)};
    result.weights.resize(static_cast<size_t>(std::min(limited(highest, extent) + 2, extent) - result.first));
    for (const T position : positions) {
      const int64_t pixel = limited(position, extent - 1);
      const T fraction = position > 0 && pixel < extent - 1 ? position - static_cast<T>(pixel) : 0;
      result.weights[pixel - result.first] += (1 - fraction) / samples;
      if (fraction > 0) result.weights[pixel - result.first + 1] += fraction / samples;
    }
    return result;
  }
};

struct MaximumParams : RegionParams {
  template <class T>
  Bin<T> bin(T low, T high, T index, T bins, int64_t extent) const {
    const T start = std::round(low * static_cast<T>(spatial_scale));
    const T size = std::max(std::round(high * static_cast<T>(spatial_scale)) - start + 1, T(1)) / bins;
    return uniform_bin(start + std::floor(index * size), start + std::ceil((index + 1) * size), extent);
  }
};

struct SensitiveParams {
  double spatial_scale;
  int output_dim;
  int pooled_size;
  int group_size;

  int64_t groups() const { return group_size > 0 ? group_size : pooled_size; }

  template <class T>
  Bin<T> bin(T low, T high, T index, T bins, int64_t extent) const {
    const T start = std::round(low) * static_cast<T>(spatial_scale);
    const T size = std::max((std::round(high) + 1) * static_cast<T>(spatial_scale) - start, T(0.1)) / bins;
    return uniform_bin(std::floor(index * size + start), std::ceil((index + 1) * size + start), extent);
  }
};

// One bin of one region, over images of shape (batch, height, width, channels).
template <class T>
struct Cell {
  const View& images;
  int64_t image;
  const Bin<T>& rows;
  const Bin<T>& columns;
  int64_t row;  // in the region's grid
  int64_t column;
  int64_t output;  // the offset of this bin's results, one for each of `channels`
  int64_t channels;

  bool empty() const { return rows.weights.empty() || columns.weights.empty(); }

  // Calls visit(the pixel's channels, its weight, its index within the image).
  template <class Visit>
  void for_each_pixel(Visit visit) const {
    const Shape& shape = images.shape();
    for (int64_t y = rows.first; y < rows.end(); ++y) {
      for (int64_t x = columns.first; x < columns.end(); ++x) {
        visit(images.as<T>() + ((image * shape[1] + y) * shape[2] + x) * shape[3],
              rows.weights[y - rows.first] * columns.weights[x - columns.first], y * shape[2] + x);
      }
    }
  }
};

// Calls visit(cell) on every bin of one region, which is (image, left, top, right, bottom). A region whose
// image does not exist has only empty bins. `grid` is (regions, rows, columns, channels).
template <class T, class Params, class Visit>
void for_each_cell(const Params& p, const View& images, const View& regions, const Shape& grid, int64_t index,
                   const Visit& visit) {
  const T* region = regions.as<T>() + index * 5;
  const bool exists = region[0] > -1 && region[0] < static_cast<T>(images.shape()[0]);
  const auto bins_along = [&](int axis, T low, T high) {
    std::vector<Bin<T>> bins(static_cast<size_t>(grid[axis]));
    for (int64_t i = 0; exists && i < grid[axis]; ++i) {
      bins[i] = p.bin(low, high, static_cast<T>(i), static_cast<T>(grid[axis]), images.shape()[axis]);
    }
    return bins;
  };
  const std::vector<Bin<T>> rows = bins_along(1, region[2], region[4]);
  const std::vector<Bin<T>> columns = bins_along(2, region[1], region[3]);
  const int64_t image = limited(region[0], images.shape()[0] - 1);
  for (int64_t row = 0; row < grid[1]; ++row) {
    for (int64_t column = 0; column < grid[2]; ++column) {
      const int64_t offset = ((index * grid[1] + row) * grid[2] + column) * grid[3];
      visit(Cell<T>{images, image, rows[row], columns[column], row, column, offset, grid[3]});
    }
  }
}

template <class T, class Params, class Reduce>
void reduce_cells(const Params& p, const View& images, const View& regions, const View& output,
                  const Reduce& reduce) {
  parallel_for(output.shape()[0], [&](int64_t index, int) {
    for_each_cell<T>(p, images, regions, output.shape(), index,
                     [&](const Cell<T>& cell) { reduce(cell, output); });
  });
}

DType host_type(DType dtype) { return dtype == DType::float64 ? DType::float64 : DType::float32; }

// Gives (regions, channels, rows, columns), by calling reduce(cell, output) on every bin. The host works with
// the channels last, so that its inner loops are contiguous and plans need not transpose.
template <class Params, class Reduce>
Value pool_regions(const char* name, const Params& p, const Call& in, int64_t channels, const Dims& grid,
                   DType result, const Reduce& reduce) {
  require(is_float(in[0].dtype()), "the input has type {}, but must have a floating-point one",
          in[0].dtype());
  require(in[0].dim(2) > 0 && in[0].dim(3) > 0, "an input of shape {} has no pixels", in[0].shape());
  const DType type = host_type(in[0].dtype());
  const auto body = [=](std::span<const View> inputs, std::span<const View> outputs) {
    if (type == DType::float64) return reduce_cells<double>(p, inputs[0], inputs[1], outputs[0], reduce);
    reduce_cells<float>(p, inputs[0], inputs[1], outputs[0], reduce);
  };
  const TensorType output = {{in[1].dim(0), grid[0], grid[1], channels},
                             result == DType::int64 ? result : type};
  const Values inputs = {move_axis(cast(stop_gradient(in[0]), type), 1, 3), cast(stop_gradient(in[1]), type)};
  return cast(move_axis(host_call(name, inputs, {output}, body)[0], 3, 1), result);
}

// result[i] = combine(result[i], source[i]), in blocks that the compiler turns into vector code.
template <class T, class Combine>
void combine_channels(T* __restrict result, const T* __restrict source, int64_t count, Combine combine) {
  constexpr int64_t block = 8;
  int64_t done = 0;
  for (; done + block <= count; done += block) {
    for (int64_t i = 0; i < block; ++i) result[done + i] = combine(result[done + i], source[done + i]);
  }
  for (; done < count; ++done) result[done] = combine(result[done], source[done]);
}

// With several groups, each output channel has a grid of input channels, and a bin reads the one in its own
// place.
template <class T>
int64_t own_group(const Cell<T>& cell, const Dims& grid, const Dims& groups) {
  return cell.row * groups[0] / grid[0] * groups[1] + cell.column * groups[1] / grid[1];
}

// Shares each bin's gradient among its pixels. Regions overlap, so the work is split by channel.
template <class T, class Params>
void spread_cells(const Params& p, const View& gradient, const View& regions, const View& images,
                  const Dims& groups) {
  constexpr int64_t channels_in_task = 128;
  const Shape& shape = gradient.shape();
  const Dims grid = {shape[1], shape[2]};
  const int64_t step = groups[0] * groups[1];
  std::fill_n(images.as<T>(), images.shape().elements(), T(0));
  parallel_for(divide_up(shape[3], channels_in_task), [&](int64_t task, int) {
    const int64_t first = task * channels_in_task;
    const int64_t count = std::min(channels_in_task, shape[3] - first);
    const auto spread = [&](const Cell<T>& cell) {
      const T* source = gradient.as<T>() + cell.output + first;
      const int64_t offset = first * step + own_group(cell, grid, groups);
      cell.for_each_pixel([&](T* pixel, T weight, int64_t) {
        if (weight == 0) return;
        if (step == 1)
          return combine_channels(pixel + offset, source, count, [=](T a, T b) { return a + weight * b; });
        for (int64_t i = 0; i < count; ++i) pixel[offset + i * step] += weight * source[i];
      });
    };
    for (int64_t index = 0; index < shape[0]; ++index)
      for_each_cell<T>(p, images, regions, shape, index, spread);
  });
}

template <class Params>
Value spread_regions(const Params& p, const Value& gradient, const Value& regions, const Shape& shape,
                     const Dims& groups) {
  const DType type = host_type(gradient.dtype());
  const auto body = [=](std::span<const View> inputs, std::span<const View> outputs) {
    if (type == DType::float64) return spread_cells<double>(p, inputs[0], inputs[1], outputs[0], groups);
    spread_cells<float>(p, inputs[0], inputs[1], outputs[0], groups);
  };
  const Values inputs = {move_axis(cast(gradient, type), 1, 3), cast(regions, type)};
  const TensorType images = {{shape[0], shape[2], shape[3], shape[1]}, type};
  return cast(move_axis(host_call("region_gradient", inputs, {images}, body)[0], 3, 1), gradient.dtype());
}

// Averages each bin. The regions themselves get no gradient.
template <class Params>
Value average_regions(const char* name, const Params& p, const Call& in, const Dims& grid,
                      const Dims& groups) {
  const int64_t step = groups[0] * groups[1];
  const auto average = [=]<class T>(const Cell<T>& cell, const View& output) {
    T* result = output.as<T>() + cell.output;
    const int64_t own = own_group(cell, grid, groups);
    std::fill_n(result, cell.channels, T(0));
    cell.for_each_pixel([&](const T* pixel, T weight, int64_t) {
      if (weight == 0) return;
      if (step == 1)
        return combine_channels(result, pixel, cell.channels, [=](T a, T b) { return a + weight * b; });
      for (int64_t i = 0; i < cell.channels; ++i) result[i] += weight * pixel[i * step + own];
    });
  };
  const Value y = pool_regions(name, p, in, in[0].dim(1) / step, grid, in[0].dtype(), average);
  return with_gradient({in[0]}, y, {stop_gradient(in[1])},
                       [p, shape = in[0].shape(), groups](const Backward& back) {
                         return Values{spread_regions(p, back.gradient(), back.saved[0], shape, groups)};
                       });
}

void infer_regions(Inference& node, const Dims& grid, const Dims& groups) {
  node.set_input(1, Shape{unknown_dim, 5});
  if (!is_image(node, 0)) return;
  const int64_t channels = node.input(0).shape[1];
  const int64_t step = groups[0] * groups[1];
  if (channels >= 0 && channels % step != 0) {
    fail("{} has {} channels, which cannot be shared among a grid of {}", node.describe_input(0), channels,
         groups);
  }
  const Shape shape = {node.input(1).shape[0], channels < 0 ? unknown_dim : channels / step, grid[0],
                       grid[1]};
  for (size_t i = 0; i < node.output_count(); ++i) node.set_output(i, shape);
}

Dims groups_of(const AlignParams& p) { return p.position_sensitive ? p.pooled_size : Dims{1, 1}; }

const Registered roi_align =
    define<AlignParams>("_contrib_ROIAlign")
        .summary("Averages bilinear samples in each bin of a grid over each region.")
        .inputs("data", "rois")
        .param("pooled_size", &AlignParams::pooled_size)
        .param("spatial_scale", &AlignParams::spatial_scale)
        .param("sample_ratio", &AlignParams::sample_ratio, "-1")
        .param("position_sensitive", &AlignParams::position_sensitive, "0")
        .param("aligned", &AlignParams::aligned, "0")
        .check([](const AlignParams& p) {
          require_pair("pooled_size", p.pooled_size);
          require(p.sample_ratio <= AlignParams::most_samples, "sample_ratio {} is past the limit of {}",
                  p.sample_ratio, AlignParams::most_samples);
        })
        .infer(
            [](const AlignParams& p, Inference& node) { infer_regions(node, p.pooled_size, groups_of(p)); })
        .types(type_follows_data)
        .lower([](const AlignParams& p, const Call& in) {
          return average_regions("roi_align", p, in, p.pooled_size, groups_of(p));
        });

const Registered position_sensitive_pooling =
    define<SensitiveParams>("_contrib_PSROIPooling")
        .summary(
            "Averages each bin of a grid over each region, from channels that belong to the bin's place.")
        .inputs("data", "rois")
        .param("spatial_scale", &SensitiveParams::spatial_scale)
        .param("output_dim", &SensitiveParams::output_dim)
        .param("pooled_size", &SensitiveParams::pooled_size)
        .param("group_size", &SensitiveParams::group_size, "0")
        .check([](const SensitiveParams& p) {
          require_extent("output_dim", p.output_dim);
          require_extent("pooled_size", p.pooled_size);
          require_extent("group_size", p.group_size, 0);
        })
        .infer([](const SensitiveParams& p, Inference& node) {
          node.set_input(0, Shape::unknown_of_rank(4).with(1, times(p.output_dim, p.groups() * p.groups())));
          infer_regions(node, Dims(2, p.pooled_size), Dims(2, p.groups()));
        })
        .types(type_follows_data)
        .lower([](const SensitiveParams& p, const Call& in) {
          return average_regions("psroi_pooling", p, in, Dims(2, p.pooled_size), Dims(2, p.groups()));
        });

// The maxima and their positions are separate calls, so that a plan which reads only the first drops the
// second.
Values lower_roi_pooling(const MaximumParams& p, const Call& in) {
  const auto maxima = []<class T>(const Cell<T>& cell, const View& output) {
    T* result = output.as<T>() + cell.output;
    std::fill_n(result, cell.channels, cell.empty() ? T(0) : std::numeric_limits<T>::lowest());
    cell.for_each_pixel([&](const T* pixel, T, int64_t) {
      combine_channels(result, pixel, cell.channels, [](T a, T b) { return b > a ? b : a; });
    });
  };
  const int64_t plane = in[0].shape().product(2, 4);
  const auto positions = [plane]<class T>(const Cell<T>& cell, const View& output) {
    int64_t* result = output.as<int64_t>() + cell.output;
    std::fill_n(result, cell.channels, -1);
    std::vector<T> largest(static_cast<size_t>(cell.channels), std::numeric_limits<T>::lowest());
    cell.for_each_pixel([&](const T* pixel, T, int64_t index) {
      for (int64_t i = 0; i < cell.channels; ++i) {
        if (!(pixel[i] > largest[i])) continue;
        largest[i] = pixel[i];
        result[i] = (cell.image * cell.channels + i) * plane + index;
      }
    });
  };
  const Value y = pool_regions("roi_pooling", p, in, in[0].dim(1), p.pooled_size, in[0].dtype(), maxima);
  const Value chosen =
      pool_regions("roi_pooling_positions", p, in, in[0].dim(1), p.pooled_size, DType::int64, positions);
  const auto rule = [shape = in[0].shape()](const Backward& back) {
    // Empty bins have position -1, and add to a spare element before the others.
    const Value zeros = full({shape.elements() + 1}, 0, back.gradient().dtype());
    const Value sums = put_along_axis(zeros, flatten(back.saved[0] + 1), flatten(back.gradient()), 0, true);
    return Values{reshape(slice_axis(sums, 0, 1, sums.dim(0)), shape)};
  };
  return {with_gradient({in[0]}, y, {chosen}, rule), chosen};
}

const Registered roi_pooling =
    define<MaximumParams>("ROIPooling")
        .alias("_npx_roi_pooling")
        .summary("Takes the maximum in each bin of a grid over each region.")
        .inputs("data", "rois")
        .outputs("output", "maxidx")
        .visible_outputs([] { return 1; })
        .param("pooled_size", &MaximumParams::pooled_size)
        .param("spatial_scale", &MaximumParams::spatial_scale)
        .check([](const MaximumParams& p) { require_pair("pooled_size", p.pooled_size); })
        .infer([](const MaximumParams& p, Inference& node) { infer_regions(node, p.pooled_size, {1, 1}); })
        .types([](Inference& node) {
          node.set_output(0, node.input(0).dtype);
          node.set_output(1, DType::int64);
        })
        .lower(lower_roi_pooling);

}  // namespace
}  // namespace ebb
