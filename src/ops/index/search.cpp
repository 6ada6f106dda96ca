// Operators that find, count or number elements.
#include <algorithm>

#include "ops/index/positions.h"

namespace ebb {
namespace {

// ---- Masks

struct MaskParams {
  int axis;
};

const Registered boolean_mask =
    define<MaskParams>("_contrib_boolean_mask _npi_boolean_mask",
                       "Keeps the slices where a vector is not zero.")
        .inputs("data", "index")
        .param("axis", &MaskParams::axis, "0")
        .eager()
        .types(type_of_first)
        .lower([](const MaskParams& p, const Value& x, const Value& mask) {
          require(mask.shape() == Shape{x.dim(p.axis)},
                  "a mask of shape {} does not match axis {} of shape {}", mask.shape(), p.axis, x.shape());
          return take(x, nonzero_positions(mask), p.axis);
        });

const Registered nonzero =
    define("_npx_nonzero _npi_nonzero", "Gives the coordinates of each element that is not zero, as a row.")
        .inputs("x")
        .eager()
        .types(output_type_is<DType::int64>)
        .lower([](const Value& x) {
          return coordinates_of(nonzero_positions(x), x.rank() > 0 ? x.shape() : Shape{1}, 1);
        });

// ---- Distinct elements

struct UniqueParams {
  bool return_index;
  bool return_inverse;
  bool return_counts;
  std::optional<int> axis;
};

// The order that sorts a matrix's rows as words. Equal rows keep their order.
Value order_of_rows(const Value& rows) {
  Value order = iota(rows.dim(0), DType::int64);
  for (int64_t column = rows.dim(1); column-- > 0;) {
    const Value keys = take(flatten(slice_axis(rows, 1, column, column + 1)), order, 0);
    order = take(order, arg_sort(keys, 0, false), 0);
  }
  return order;
}

Values find_unique(const UniqueParams& p, const Value& x) {
  const auto [data, axis] = Lines(stop_gradient(x), p.axis);
  const int64_t count = data.dim(axis);
  const Value rows = reshape(move_axis(data, axis, 0), {count, without_axis(data.shape(), axis).elements()});
  const Value order = order_of_rows(rows);
  const Value sorted = take(rows, order, 0);

  Value begins_run = full({count}, 1, DType::int64);
  if (count > 1) {
    const Value differs = not_equal(slice_axis(sorted, 0, 1, count), slice_axis(sorted, 0, 0, count - 1));
    begins_run = pad(flatten(minimum(sum(cast(differs, DType::int64), {1}), 1)), {1}, {0}, 1);
  }
  const Value starts = nonzero_positions(begins_run);
  const Value firsts = take(order, starts, 0);

  Values results = {take(data, firsts, axis)};
  if (p.return_index) results.push_back(firsts);
  if (p.return_inverse) {
    results.push_back(put_along_axis(order, order, scan(Reduction::sum, begins_run, 0) - 1, 0, false));
  }
  if (p.return_counts) {
    const Value bounds = concat({starts, full({1}, static_cast<double>(count), DType::int64)}, 0);
    results.push_back(slice_axis(bounds, 0, 1, bounds.dim(0)) - starts);
  }
  return results;
}

const Registered unique =
    define<UniqueParams>("_npi_unique", "Sorts the distinct elements or slices, and can say where they were.")
        .inputs("data")
        .param("return_index", &UniqueParams::return_index, "0")
        .param("return_inverse", &UniqueParams::return_inverse, "0")
        .param("return_counts", &UniqueParams::return_counts, "0")
        .param("axis", &UniqueParams::axis, "None")
        .list_outputs([](const UniqueParams& p) {
          return default_outputs(1 + int{p.return_index} + int{p.return_inverse} + int{p.return_counts});
        })
        .eager()
        .types([](Inference& node) {
          node.set_output(0, node.input(0).dtype);
          for (size_t i = 1; i < node.output_count(); ++i) node.set_output(i, DType::int64);
        })
        .lower(find_unique);

// ---- Counting

struct BincountParams {
  int minlength;
  bool has_weights;
};

Value count_bins(const BincountParams& p, const Call& call) {
  require(call[0].rank() == 1 && !is_float(call[0].dtype()),
          "the data must be a vector of integers, not {} of shape {}", call[0].dtype(), call[0].shape());
  const Value bins = cast(call[0], DType::int64);
  const Tensor numbers = host_tensor(bins);
  int64_t length = std::max(p.minlength, 0);
  for (const int64_t bin : std::span(numbers.as<int64_t>(), static_cast<size_t>(bins.elements()))) {
    require(bin >= 0 && bin < INT64_MAX, "there is no bin {}", bin);
    length = std::max(length, bin + 1);
  }
  const Value weights = p.has_weights ? stop_gradient(call[1]) : full_like(bins, 1);
  require(weights.shape() == bins.shape(), "weights of shape {} do not match data of shape {}",
          weights.shape(), bins.shape());
  return put_along_axis(full({length}, 0, weights.dtype()), bins, weights, 0, true);
}

const Registered bincount =
    define<BincountParams>("_npi_bincount", "Counts, or weighs, how often each integer occurs.")
        .inputs("data", "weights")
        .param("minlength", &BincountParams::minlength, "0")
        .param("has_weights", &BincountParams::has_weights, "0")
        .list_inputs(
            [](const BincountParams& p) { return p.has_weights ? Names{"data", "weights"} : Names{"data"}; })
        .eager()
        .types([](const BincountParams& p, Inference& node) {
          node.set_output(0, p.has_weights ? node.input(1).dtype : DType::int64);
        })
        .lower(count_bins);

struct HistogramParams {
  std::optional<int> bin_cnt;
  Reals range;
};

void check_histogram(const HistogramParams& p) {
  require(p.bin_cnt.has_value() != p.range.empty(), "bin_cnt and range must be given together");
  if (!p.bin_cnt) return;
  require(*p.bin_cnt > 0, "bin_cnt must be positive, not {}", *p.bin_cnt);
  require(p.range.size() == 2 && p.range[0] <= p.range[1], "range must be a lower bound and an upper one");
}

Value even_edges(const Reals& range, int bins) {
  const double margin = range[0] == range[1] ? 0.5 : 0;
  const Value edge = iota(int64_t{bins} + 1, DType::float64);
  return ((range[1] + margin) * edge + (range[0] - margin) * (bins - edge)) / bins;
}

// The last bin holds its upper edge too.
void count_between(std::span<const View> inputs, std::span<const View> outputs) {
  const int64_t bins = outputs[0].shape()[0];
  const double* edges = inputs[1].as<double>();
  auto* counts = outputs[0].as<int64_t>();
  std::fill_n(counts, bins, 0);
  for (const double x :
       std::span(inputs[0].as<double>(), static_cast<size_t>(inputs[0].shape().elements()))) {
    if (x >= edges[0] && x <= edges[bins]) ++counts[std::upper_bound(edges + 1, edges + bins, x) - edges - 1];
  }
}

const Registered histogram =
    define<HistogramParams>("_histogram _npi_histogram",
                            "Counts the elements in each bin, and gives the edges.")
        .inputs("data", "bins")
        .param("bin_cnt", &HistogramParams::bin_cnt, "None")
        .param("range", &HistogramParams::range, "None")
        .list_inputs(
            [](const HistogramParams& p) { return p.bin_cnt ? Names{"data"} : Names{"data", "bins"}; })
        .outputs("output0", "output1")
        .check(check_histogram)
        .types([](Inference& node) {
          node.set_output(0, DType::int64);
          node.set_output(1, node.input(0).dtype);
        })
        .lower([](const HistogramParams& p, const Call& call) {
          const Value x = stop_gradient(call[0]);
          const Value exact = p.bin_cnt ? even_edges(p.range, *p.bin_cnt) : stop_gradient(call[1]);
          require(exact.rank() == 1 && exact.dim(0) > 1, "the bins need two or more edges, not shape {}",
                  exact.shape());
          const Value edges = cast(exact, x.dtype());
          const Value operands[] = {cast(x, DType::float64),
                                    cast(is_float(x.dtype()) ? edges : exact, DType::float64)};
          return Values{
              host_call("histogram", operands, {{{edges.dim(0) - 1}, DType::int64}}, count_between)[0],
              edges};
        });

// ---- Coordinates

struct ShapeParams {
  Dims shape;

  // The first extent bounds nothing, so it may be left unknown.
  Shape unbounded() const {
    require(!shape.empty() && Shape(shape).with(0, 0).is_known(), "{} is not a shape", shape);
    return shape[0] < 0 ? Shape(shape).with(0, int64_t{1} << 53) : Shape(shape);
  }
};

const Registered ravel =
    define<ShapeParams>("_ravel_multi_index ravel_multi_index",
                        "Turns columns of coordinates into row-major positions.")
        .inputs("data")
        .param("shape", &ShapeParams::shape, "None")
        .lower([](const ShapeParams& p, const Value& x) {
          const Shape shape = p.unbounded();
          require(x.rank() == 2 && x.dim(0) == shape.rank(),
                  "coordinates in shape {} need {} rows, but have shape {}", p.shape, shape.rank(),
                  x.shape());
          const Value rows = cast(x, DType::int64);
          Expr position = slice_axis(rows, 0, 0, 1);
          for (int axis = 1; axis < shape.rank(); ++axis) {
            position = position * static_cast<double>(shape[axis]) + slice_axis(rows, 0, axis, axis + 1);
          }
          return cast(squeeze(position, 0), x.dtype());
        });

const Registered unravel =
    define<ShapeParams>("_unravel_index unravel_index",
                        "Turns row-major positions into coordinates, on a new first axis.")
        .inputs("data")
        .param("shape", &ShapeParams::shape, "None")
        .lower([](const ShapeParams& p, const Value& x) {
          return cast(coordinates_of(cast(x, DType::int64), p.unbounded(), 0), x.dtype());
        });

struct AxesParams {
  std::optional<Dims> axes;
};

const Registered index_array =
    define<AxesParams>("_contrib_index_array",
                       "Gives each element's coordinates along the listed axes, or all.")
        .inputs("data")
        .param("axes", &AxesParams::axes, "None")
        .types(output_type_is<DType::int64>)
        .lower([](const AxesParams& p, const Value& x) {
          Values parts;
          for (const int64_t axis : p.axes.value_or(all_axes(x.rank()))) {
            parts.push_back(
                broadcast_to(along_axis(iota(x.dim(axis), DType::int64), axis, x.rank()), x.shape()));
          }
          return parts.empty() ? full(with_new_axis(x.shape(), x.rank(), 0), 0, DType::int64)
                               : stack(parts, -1);
        });

}  // namespace
}  // namespace ebb
