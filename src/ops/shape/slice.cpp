// Operators that select or reverse ranges along axes.
#include "ops/family.h"
#include "ops/index/positions.h"

namespace ebb {
namespace {

struct SliceParams {
  OptionalDims begin;
  OptionalDims end;
  OptionalDims step;

  AxisRange range(size_t axis, int64_t extent) const {
    return {begin[axis], end[axis], step.empty() ? std::nullopt : step[axis], extent};
  }
};

void check_slice(const SliceParams& p) {
  require(p.begin.size() == p.end.size() && (p.step.empty() || p.step.size() == p.begin.size()),
          "begin, end and step must be equally long, but have {}, {} and {} entries", p.begin.size(),
          p.end.size(), p.step.size());
  for (const auto& step : p.step) require(step != 0, "a step cannot be 0");
}

Value strided_slice(const SliceParams& p, const Value& x) {
  require(p.begin.size() <= x.shape().size(), "begin has {} entries, but the input has shape {}",
          p.begin.size(), x.shape());
  Dims start(x.rank(), 0);
  Dims steps(x.rank(), 1);
  Shape shape = x.shape();
  for (size_t axis = 0; axis < p.begin.size(); ++axis) {
    const AxisRange range = p.range(axis, shape[axis]);
    start[axis] = range.start;
    steps[axis] = range.step;
    shape[axis] = range.count;
  }
  return slice(x, start, steps, shape);
}

// The lowering gives the shape once the input's is known.
void partial_slice_shape(const SliceParams& p, Inference& node) {
  Shape shape = node.input(0).shape;
  if (!shape.has_rank() || shape.is_known() || p.begin.size() > shape.size()) return;
  for (size_t axis = 0; axis < p.begin.size(); ++axis) {
    if (shape[axis] != unknown_dim) shape[axis] = p.range(axis, shape[axis]).count;
  }
  node.set_output(0, shape);
}

const Registered slice_operator =
    define<SliceParams>("slice crop _npi_slice _npx_slice _sparse_slice",
                        "Takes begin:end:step, as in Python, along each of the leading axes.")
        .inputs("data")
        .param("begin", &SliceParams::begin)
        .param("end", &SliceParams::end)
        .param("step", &SliceParams::step, "[]")
        .check(check_slice)
        .infer(partial_slice_shape)
        .lower(strided_slice);

struct SliceAxisParams {
  int axis;
  int begin;
  std::optional<int> end;

  std::pair<int64_t, int64_t> range(int64_t extent) const {
    if (extent == 0) return {0, 0};
    const auto resolve = [extent](int64_t index) { return index < 0 ? index + extent : index; };
    const int64_t first = resolve(begin);
    const int64_t last = end ? resolve(*end) : extent;
    require(0 <= first && first < last && last <= extent,
            "[{}, {}) is empty or does not lie within axis {}, of extent {}", first, last, axis, extent);
    return {first, last};
  }
};

void slice_axis_shapes(const SliceAxisParams& p, Inference& node) {
  const Shape& input = node.input(0).shape;
  if (!input.has_rank()) return;
  const int axis = normalize_axis(p.axis, input.rank());
  int64_t extent = input[axis];
  if (extent != unknown_dim) {
    const auto [first, last] = p.range(extent);
    extent = last - first;
  }
  node.set_output(0, input.with(axis, extent));
  if (!input.is_known()) node.set_input(0, node.output().shape.with(axis, unknown_dim));
}

const Registered slice_axis_operator =
    define<SliceAxisParams>("slice_axis", "Takes elements [begin, end) of one axis.")
        .inputs("data")
        .param("axis", &SliceAxisParams::axis)
        .param("begin", &SliceAxisParams::begin)
        .param("end", &SliceAxisParams::end)
        .infer(slice_axis_shapes)
        .lower([](const SliceAxisParams& p, const Value& x) {
          const auto [first, last] = p.range(x.dim(p.axis));
          return slice_axis(x, p.axis, first, last);
        });

struct AxesParams {
  Dims axes;
};

const Registered slice_like =
    define<AxesParams>("slice_like _npx_slice_like",
                       "Cuts the listed axes, or all, to another array's extents.")
        .inputs("data", "shape_like")
        .param("axes", &AxesParams::axes, "[]")
        .types(type_of_first)
        .lower([](const AxesParams& p, const Value& x, const Value& model) {
          bool fits = !p.axes.empty() || x.rank() == model.rank();
          Shape shape = x.shape();
          for (const int64_t given : p.axes.empty() ? all_axes(x.rank()) : p.axes) {
            const int axis = normalize_axis(given, x.rank());
            fits = fits && axis < model.rank() && model.dim(axis) <= x.dim(axis);
            if (fits) shape[axis] = model.dim(axis);
          }
          require(fits, "data of shape {} cannot be cut to shape {}", x.shape(), model.shape());
          return slice(x, Dims(x.rank(), 0), Dims(x.rank(), 1), shape);
        });

const Registered reverse = define<AxesParams>("reverse flip", "Reverses the order along the listed axes.")
                               .inputs("data")
                               .param("axis", &AxesParams::axes)
                               .infer(same_shape)
                               .lower([](const AxesParams& p, Value x) {
                                 for (const int64_t axis : normalize_axes(p.axes, x.rank()))
                                   x = flip(x, axis);
                                 return x;
                               });

}  // namespace
}  // namespace ebb
