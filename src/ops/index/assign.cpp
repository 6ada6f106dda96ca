// Operators that give a copy of an array with some of its elements replaced.
#include "ops/index/positions.h"

namespace ebb {
namespace {

// Input `index` holds positions, and has a type of its own. All other operands have one type.
void same_type_but(size_t index, Inference& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (i != index) node.set_output(0, node.input(i).dtype);
  }
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (i != index) node.set_input(i, node.output().dtype);
  }
}

// ---- Ranges

struct RangeParams {
  double scalar;
  OptionalDims begin;
  OptionalDims end;
  OptionalDims step;
};

// Leading and trailing axes that are taken whole need no positions.
Places places_in_range(const RangeParams& p, const Shape& shape) {
  require(p.begin.size() == p.end.size() && (p.step.empty() || p.step.size() == p.begin.size()),
          "begin, end and step must be equally long, but have {}, {} and {} entries", p.begin.size(),
          p.end.size(), p.step.size());
  require(p.begin.size() <= shape.size(), "begin has {} entries, but the input has shape {}", p.begin.size(),
          shape);
  const auto range = [&](int axis) {
    return AxisRange(p.begin[axis], p.end[axis], p.step.empty() ? 1 : p.step[axis], shape[axis]);
  };
  const auto is_whole = [&](int axis) { return range(axis).count == shape[axis] && range(axis).step == 1; };
  int first = 0;
  auto last = static_cast<int>(p.begin.size());
  while (last > first && is_whole(last - 1)) --last;
  while (first < last && is_whole(first)) ++first;
  Value offsets = first < last ? range(first).positions() : full({}, 0, DType::int64);
  for (int axis = first + 1; axis < last; ++axis) {
    offsets = expand_dims(offsets, -1) * static_cast<double>(shape[axis]) + range(axis).positions();
  }
  return {shape, first, last, offsets};
}

Definition<RangeParams>& with_range(Definition<RangeParams>& definition) {
  return definition.param("begin", &RangeParams::begin)
      .param("end", &RangeParams::end)
      .param("step", &RangeParams::step, "[]")
      .assignment()
      .infer(shape_of_first);
}

const Registered slice_assign =
    with_range(define<RangeParams>("_slice_assign _crop_assign _npi_slice_assign",
                                   "Replaces begin:end:step along the leading axes with another array.")
                   .inputs("lhs", "rhs"))
        .lower([](const RangeParams& p, const Value& x, const Value& updates) {
          const Places places = places_in_range(p, x.shape());
          require(places.selected_shape() == updates.shape(),
                  "an array of shape {} cannot replace a slice of shape {}", updates.shape(),
                  places.selected_shape());
          return places.write(x, updates);
        });

const Registered slice_assign_scalar =
    with_range(define<RangeParams>("_slice_assign_scalar _crop_assign_scalar _npi_slice_assign_scalar",
                                   "Fills begin:end:step along the leading axes with a number.")
                   .inputs("data")
                   .param("scalar", &RangeParams::scalar, "0"))
        .lower([](const RangeParams& p, const Value& x) {
          const Places places = places_in_range(p, x.shape());
          return places.write(x, full(places.selected_shape(), p.scalar, x.dtype()));
        });

// ---- Indices

struct ShapeParams {
  Dims shape;
};

const Registered scatter_set_nd =
    define<ShapeParams>("_scatter_set_nd _npi_scatter_set_nd",
                        "Replaces the slices at points in the leading axes.")
        .inputs("lhs", "rhs", "indices")
        .param("shape", &ShapeParams::shape)
        .assignment()
        .infer([](const ShapeParams& p, Inference& node) {
          node.set_output(0, Shape(p.shape));
          shape_of_first(node);
        })
        .types([](Inference& node) { same_type_but(2, node); })
        .lower([](const Value& x, const Value& updates, const Value& indices) {
          const Places places = Places::at_points(indices, x.shape());
          require(places.selected_shape() == updates.shape() ||
                      (places.selected_shape().empty() && updates.elements() == 1),
                  "the new values have shape {}, but these indices need {}", updates.shape(),
                  places.selected_shape());
          return places.write(x, updates);
        });

const Registered index_copy =
    define("_contrib_index_copy", "Replaces the rows that the indices name.")
        .inputs("old_tensor", "index_vector", "new_tensor")
        .infer(shape_of_first)
        .types([](Inference& node) { same_type_but(1, node); })
        .lower([](const Value& x, const Value& indices, const Value& rows) {
          require(x.rank() > 0 && indices.rank() == 1 && rows.shape() == x.shape().with(0, indices.dim(0)),
                  "indices of shape {} cannot put rows of shape {} into shape {}", indices.shape(),
                  rows.shape(), x.shape());
          return Places(x.shape(), 0, 1, indices).write(x, rows);
        });

// `matrix` with the element at each row's index replaced.
Value put_in_rows(const Value& matrix, const Value& indices, const Value& values) {
  require(matrix.rank() == 2 && indices.shape() == Shape{matrix.dim(0)} && values.shape() == indices.shape(),
          "a matrix needs one index and one value for each row, but the shapes are {}, {} and {}",
          matrix.shape(), indices.shape(), values.shape());
  return put_along_axis(matrix, expand_dims(indices, 1), expand_dims(values, 1), 1, false);
}

const Registered fill_element = define("fill_element_0index", "Puts mhs[i] at column rhs[i] of row i.")
                                    .inputs("lhs", "mhs", "rhs")
                                    .infer(shape_of_first)
                                    .types([](Inference& node) { same_type_but(2, node); })
                                    .lower([](const Value& x, const Value& values, const Value& indices) {
                                      return put_in_rows(x, indices, values);
                                    });

const Registered onehot_encode =
    define("_onehot_encode", "Makes zeros like the matrix rhs, with a one at column lhs[i] of row i.")
        .inputs("lhs", "rhs")
        .types([](Inference& node) { same_type_but(0, node); })
        .lower([](const Value& indices, const Value& model) {
          return put_in_rows(full_like(model, 0), indices, full(indices.shape(), 1, model.dtype()));
        });

// ---- Masks

struct MaskParams {
  double value;
  int start_axis;
};

Places places_in_mask(const MaskParams& p, const Value& x, const Value& mask) {
  const int first = p.start_axis;
  require(first >= 0 && first <= x.rank() - mask.rank() &&
              splice(x.shape(), first, first + mask.rank(), mask.shape()) == x.shape(),
          "a mask of shape {} does not match shape {} from axis {} on", mask.shape(), x.shape(), first);
  return {x.shape(), first, first + mask.rank(), nonzero_positions(mask)};
}

void define_mask_assign(bool is_scalar) {
  auto definition = define<MaskParams>(
      is_scalar ? "_npi_boolean_mask_assign_scalar" : "_npi_boolean_mask_assign_tensor",
      text("Replaces the slices where a mask holds with {}.", is_scalar ? "a number" : "another array"));
  if (is_scalar) {
    definition.inputs("data", "mask").param("value", &MaskParams::value);
  } else {
    definition.inputs("data", "mask", "value");
  }
  definition.param("start_axis", &MaskParams::start_axis, "0")
      .eager()
      .assignment()
      .infer(shape_of_first)
      .types(type_of_first)
      .lower([is_scalar](const MaskParams& p, const Call& call) {
        const Value& x = call[0];
        const Places places = places_in_mask(p, x, call[1]);
        Value updates = is_scalar ? full({}, p.value, x.dtype()) : cast(call[2], x.dtype());
        if (updates.elements() == 1) updates = reshape(updates, {});
        return places.write(x, broadcast_to(updates, places.selected_shape()));
      });
}

const Registered mask_assigns = define_each({true, false}, define_mask_assign);

}  // namespace
}  // namespace ebb
