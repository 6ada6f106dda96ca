// Operators that repeat elements.
#include <algorithm>

#include "ops/family.h"

namespace ebb {
namespace {

struct ShapeParams {
  Dims shape;
};

const Registered legacy_broadcast_to =
    define<ShapeParams>("broadcast_to", "Stretches axes of extent 1 to a shape, in which 0 keeps an extent.")
        .inputs("data")
        .param("shape", &ShapeParams::shape, "[]")
        .lower([](const ShapeParams& p, const Value& x) {
          require(p.shape.size() == x.shape().size(), "shape {} must have as many axes as the input's {}",
                  p.shape, x.shape());
          Shape shape = p.shape;
          for (int axis = 0; axis < x.rank(); ++axis) {
            if (shape[axis] == 0 || shape[axis] == unknown_dim) shape[axis] = x.dim(axis);
          }
          return broadcast_to(x, shape);
        });

const Registered numpy_broadcast_to =
    define<ShapeParams>("_npi_broadcast_to", "Broadcasts to a shape, in which -2 keeps an extent.")
        .inputs("array")
        .param("shape", &ShapeParams::shape, "[]")
        .lower([](const ShapeParams& p, const Value& x) {
          Shape shape = p.shape;
          for (int back = 1; back <= std::min(x.rank(), shape.rank()); ++back) {
            int64_t& extent = shape[shape.rank() - back];
            if (extent == -2) extent = x.dim(-back);
          }
          return broadcast_to(x, shape);
        });

Value stretch_axes(const Value& x, const Dims& axes, const Dims& extents) {
  require(axes.size() == extents.size(), "there are {} axes, but {} extents for them", axes.size(),
          extents.size());
  Shape shape = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) shape[normalize_axis(axes[i], x.rank())] = extents[i];
  return broadcast_to(x, shape);
}

struct AxisParams {
  Dims axis;
  Dims size;
};

const Registered broadcast_axis =
    define<AxisParams>("broadcast_axis broadcast_axes",
                       "Stretches the listed axes of extent 1 to given sizes.")
        .inputs("data")
        .param("axis", &AxisParams::axis, "[]")
        .param("size", &AxisParams::size, "[]")
        .lower([](const AxisParams& p, const Value& x) { return stretch_axes(x, p.axis, p.size); });

struct LikeParams {
  std::optional<Dims> lhs_axes;
  std::optional<Dims> rhs_axes;
};

const Registered broadcast_like =
    define<LikeParams>("broadcast_like _npx_broadcast_like",
                       "Stretches axes of extent 1 to another array's extents.")
        .inputs("lhs", "rhs")
        .param("lhs_axes", &LikeParams::lhs_axes, "None")
        .param("rhs_axes", &LikeParams::rhs_axes, "None")
        .types(type_of_first)
        .lower([](const LikeParams& p, const Value& x, const Value& model) {
          require(p.lhs_axes.has_value() == p.rhs_axes.has_value(),
                  "lhs_axes and rhs_axes must be given together");
          require(!p.lhs_axes || !p.lhs_axes->empty(),
                  "lhs_axes is empty; leave it out to stretch every axis");
          Dims extents;
          for (const int64_t axis : p.rhs_axes.value_or(all_axes(model.rank())))
            extents.push_back(model.dim(axis));
          return stretch_axes(x, p.lhs_axes.value_or(all_axes(x.rank())), extents);
        });

enum class Unit : uint8_t { whole_axis, element };

// Repeats each axis counts[axis] times, with a single copy.
Value repeat_axes(const Value& x, const Dims& counts, Unit unit) {
  Shape thin;
  Shape wide;
  Shape result;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t count = counts[axis];
    require(count >= 0, "an axis cannot be repeated {} times", count);
    thin.push_back(x.dim(axis));
    wide.push_back(x.dim(axis));
    result.push_back(Shape{x.dim(axis), count}.elements());
    if (count == 1) continue;
    const int back = unit == Unit::element ? 0 : 1;
    thin.insert(thin.end() - back, 1);
    wide.insert(wide.end() - back, count);
  }
  return reshape(broadcast_to(reshape(x, thin), wide), result);
}

struct TileParams {
  Dims reps;
};

const Registered tile =
    define<TileParams>("tile _npi_tile", "Repeats the whole array along each axis.")
        .inputs("data")
        .param("reps", &TileParams::reps)
        .lower([](const TileParams& p, const Value& x) {
          require(numpy_shapes() || std::ranges::count(p.reps, 0) == 0,
                  "reps is {}, but an extent of 0 is real only in NumPy's shape mode", p.reps);
          const size_t rank = std::max(p.reps.size(), x.shape().size());
          const auto padded = [rank](const Dims& dims) {
            return splice(dims, 0, 0, Dims(rank - dims.size(), 1));
          };
          return repeat_axes(reshape(x, padded(x.shape())), padded(p.reps), Unit::whole_axis);
        });

struct RepeatParams {
  int repeats;
  std::optional<int> axis;
};

const Registered repeat =
    define<RepeatParams>("repeat _np_repeat _npi_repeat", "Repeats each element along an axis.")
        .inputs("data")
        .param("repeats", &RepeatParams::repeats)
        .param("axis", &RepeatParams::axis, "None")
        .lower([](const RepeatParams& p, const Value& x) {
          const auto [data, axis] = Lines(x, p.axis);
          Dims counts(data.rank(), 1);
          counts[axis] = p.repeats;
          return repeat_axes(data, counts, Unit::element);
        });

}  // namespace
}  // namespace ebb
