// Operators that read or write at positions that another array gives.
#include "ops/family.h"
#include "ops/guard.h"
#include "ops/index/positions.h"

namespace ebb {
namespace {

// What becomes of an index outside its axis. With `raise`, a negative one is outside it too.
enum class Mode { clip, wrap, raise };

Value resolve(const Value& indices, int64_t extent, Mode mode) {
  const Value index = cast(indices, DType::int64);
  const auto count = static_cast<double>(extent);
  if (mode == Mode::clip) return clamp(index, 0, count - 1);
  if (mode == Mode::wrap) return modulo(index, count);
  return guarded(clamp(index, 0, count - 1), (index >= 0) * (index < count), ErrorKind::general,
                 text("an index is out of range for an axis of extent {}", extent));
}

struct TakeParams {
  int axis;
  Mode mode;
};

const Registered take_operator =
    define<TakeParams>("take _npi_take", "Takes the slices of an axis that the indices name.")
        .inputs("a", "indices")
        .param("axis", &TakeParams::axis, "0")
        .choice("mode", &TakeParams::mode, {"clip", "wrap", "raise"}, "clip")
        .types(type_of_first)
        .lower([](const TakeParams& p, const Value& x, const Value& indices) {
          return take(x, resolve(indices, x.dim(p.axis), p.mode), p.axis);
        });

// One element of each line along the axis, which stays with extent 1.
Value pick_along(const Value& x, const Value& indices, int axis, Mode mode) {
  const Shape shape = x.shape().with(axis, 1);
  require(indices.elements() == shape.elements(),
          "data of shape {} needs one index for each line along axis {}, but the indices have shape {}",
          x.shape(), axis, indices.shape());
  return take_along_axis(x, reshape(resolve(indices, x.dim(axis), mode), shape), axis);
}

struct PickParams {
  std::optional<int> axis;
  bool keepdims;
  Mode mode;
};

void pick_shapes(const PickParams& p, Inference& node) {
  const Shape& data = node.input(0).shape;
  if (data.rank() == 0 || !p.axis) return;
  const int axis = normalize_axis(*p.axis, data.rank());
  const Shape kept = data.with(axis, 1);
  const Shape dropped = legacy_shape(without_axis(data, axis));
  const Shape& index = node.input(1).shape;
  if (!index.is_known()) node.set_input(1, index.rank() == data.rank() ? kept : dropped);
  // The lowering checks whole shapes.
  if (!data.is_known()) node.set_output(0, p.keepdims ? kept : dropped);
}

const Registered pick = define<PickParams>("pick choose_element_0index _npx_pick",
                                           "Picks one element from each line along an axis.")
                            .inputs("data", "index")
                            .param("axis", &PickParams::axis, "-1")
                            .param("keepdims", &PickParams::keepdims, "0")
                            .choice("mode", &PickParams::mode, {"clip", "wrap"}, "clip")
                            .infer(pick_shapes)
                            .types(type_of_first)
                            .lower([](const PickParams& p, const Value& x, const Value& indices) {
                              const auto [data, axis] = Lines(x, p.axis);
                              const Value picked = pick_along(data, indices, axis, p.mode);
                              return p.keepdims ? picked : legacy_result(squeeze(picked, axis));
                            });

const Registered batch_take =
    define("batch_take", "Picks one element from each row.")
        .inputs("a", "indices")
        .types(type_of_first)
        .lower([](const Value& x, const Value& indices) {
          return reshape(pick_along(x, indices, normalize_axis(-1, x.rank()), Mode::clip), indices.shape());
        });

struct OneHotParams {
  int depth;
  double on_value;
  double off_value;
  DType dtype;

  DType type() const { return type_or(dtype, DType::float32); }
};

const Registered one_hot =
    define<OneHotParams>("one_hot _npx_one_hot", "Adds an axis that is on at each index, and off elsewhere.")
        .inputs("indices")
        .param("depth", &OneHotParams::depth)
        .param("on_value", &OneHotParams::on_value, "1")
        .param("off_value", &OneHotParams::off_value, "0")
        .param("dtype", &OneHotParams::dtype, "float32")
        .check([](const OneHotParams& p) { require(p.depth >= 0, "depth cannot be {}", p.depth); })
        .types([](const OneHotParams& p, Inference& node) { node.set_output(0, p.type()); })
        .lower([](const OneHotParams& p, const Value& indices) {
          const Value hits = equal(expand_dims(cast(indices, DType::int64), -1), iota(p.depth, DType::int64));
          return where(cast(hits, p.type()), p.on_value, p.off_value);
        });

const Registered gather_nd =
    define("gather_nd _npi_gather_nd _npx_gather_nd", "Reads the slices at points in the leading axes.")
        .inputs("data", "indices")
        .types(type_of_first)
        .lower([](const Value& x, const Value& indices) {
          return legacy_result(Places::at_points(indices, x.shape()).read(x));
        });

struct ScatterParams {
  Dims shape;
};

const Registered scatter_nd =
    define<ScatterParams>("scatter_nd", "Writes slices at points in the leading axes of an array of zeros.")
        .inputs("data", "indices")
        .param("shape", &ScatterParams::shape)
        .check(
            [](const ScatterParams& p) { require(Shape(p.shape).is_known(), "{} is not a shape", p.shape); })
        .types(type_of_first)
        .lower([](const ScatterParams& p, const Value& x, const Value& indices) {
          const Places places = Places::at_points(indices, p.shape);
          require(legacy_shape(places.selected_shape()) == legacy_shape(x.shape()),
                  "the data has shape {}, but these indices need {}", x.shape(), places.selected_shape());
          return places.write(full(p.shape, 0, x.dtype()), x);
        });

}  // namespace
}  // namespace ebb
