// NumPy's ways to stack, split and turn arrays.
#include <algorithm>

#include "ops/family.h"

namespace ebb {
namespace {

// ---- Stacking and splitting

Value at_least_vector(const Value& x) { return x.rank() < 1 ? flatten(x) : x; }
Value at_least_row(const Value& x) { return x.rank() < 2 ? reshape(x, {1, x.elements()}) : x; }
Value at_least_column(const Value& x) { return x.rank() < 2 ? reshape(x, {x.elements(), 1}) : x; }
Value at_least_volume(const Value& x) { return x.rank() < 3 ? expand_dims(at_least_row(x), 2) : x; }

struct ListParams {
  int num_args;
  int dim;
};

struct Widening {
  const char* name;
  Value (*widen)(const Value& x);
  const char* summary;
  int axis = 0;  // to join along, or the last one of arrays that have fewer
};

constexpr Widening at_least_table[] = {
    {"_np_atleast_1d", at_least_vector, "Gives each array at least one axis."},
    {"_np_atleast_2d", at_least_row, "Gives each array at least two axes."},
    {"_np_atleast_3d", at_least_volume, "Gives each array at least three axes."},
};

Values widen_all(const Widening& row, const Call& call) {
  Values results;
  for (const Value& x : call.inputs) results.push_back(row.widen(x));
  return results;
}

const Registered at_least_operators = define_each(at_least_table, [](const Widening& row) {
  define<ListParams>(row.name, row.summary)
      .variadic("arys", "num_args", &ListParams::num_args)
      .list_outputs([](const ListParams& p) { return default_outputs(p.num_args); })
      .types([](Inference& node) {
        for (size_t i = 0; i < node.input_count(); ++i) node.set_output(i, node.input(i).dtype);
      })
      .lower([&row](const Call& call) { return widen_all(row, call); });
});

constexpr Widening stack_table[] = {
    {"_npi_vstack", at_least_row, "Joins arrays along the first axis, with vectors as rows.", 0},
    {"_npi_hstack", at_least_vector, "Joins arrays along the second axis, or vectors end to end.", 1},
    {"_npi_column_stack", at_least_column, "Joins arrays along the second axis, with vectors as columns.", 1},
    {"_npi_dstack", at_least_volume, "Joins arrays along the third axis.", 2},
};

const Registered stack_operators = define_each(stack_table, [](const Widening& row) {
  auto definition = define<ListParams>(row.name, row.summary);
  definition.variadic("data", "num_args", &ListParams::num_args);
  // MXNet quirk: two of them take a parameter that has no effect.
  if (row.widen == at_least_vector || row.widen == at_least_volume)
    definition.param("dim", &ListParams::dim, "1");
  definition.lower([&row](const Call& call) {
    const Values parts = widen_all(row, call);
    return concat(parts, std::min(row.axis, parts[0].rank() - 1));
  });
});

struct SplitParams {
  Dims indices;
  int axis;
  bool squeeze_axis;
  int sections;
};

void define_split(bool in_depth) {
  define<SplitParams>(in_depth ? "_npi_dsplit" : "_npi_hsplit",
                      in_depth ? "Splits the third axis." : "Splits the second axis, or a vector.")
      .inputs("data")
      .param("indices", &SplitParams::indices)
      .param("axis", &SplitParams::axis, "1")
      .param("squeeze_axis", &SplitParams::squeeze_axis, "0")
      .param("sections", &SplitParams::sections, "0")
      .list_outputs([](const SplitParams& p) {
        return default_outputs(p.sections > 0 ? p.sections : std::ssize(p.indices));
      })
      .lower([in_depth](const SplitParams& p, const Call& call) {
        const Attributes attributes = {
            {"indices", to_string(p.indices)},
            {"axis", std::to_string(in_depth ? 2 : std::min(call[0].rank() - 1, 1))},
            {"squeeze_axis", p.squeeze_axis ? "1" : "0"},
            {"sections", std::to_string(p.sections)}};
        return Operation(*find_operator("_split_v2"), attributes, 1).lower(call);
      });
}

const Registered splits = define_each({false, true}, define_split);

// ---- Turning

struct TurnParams {
  std::optional<Dims> shift;
  std::optional<Dims> axes;
  int k;
};

const Registered flip_operator =
    define<TurnParams>("_npi_flip", "Reverses the order along the listed axes, or all.")
        .inputs("data")
        .param("axis", &TurnParams::axes)
        .infer(same_shape)
        .lower([](const TurnParams& p, Value x) {
          for (const int64_t axis : normalize_axes(p.axes.value_or(all_axes(x.rank())), x.rank()))
            x = flip(x, axis);
          return x;
        });

Value roll_axis(const Value& x, int64_t shift, int64_t axis) {
  const int64_t extent = x.dim(axis);
  if (extent == 0 || shift % extent == 0) return x;
  const int64_t cut = (extent - shift % extent) % extent;
  return concat({slice_axis(x, axis, cut, extent), slice_axis(x, axis, 0, cut)}, axis);
}

const Registered roll =
    define<TurnParams>("_np_roll", "Shifts elements round the listed axes, or round the flattened array.")
        .inputs("data")
        .param("shift", &TurnParams::shift, "None")
        .param("axis", &TurnParams::axes, "None")
        .infer(same_shape)
        .lower([](const TurnParams& p, const Value& data) {
          const Dims shifts = p.shift.value_or(Dims());
          const Dims axes = p.axes.value_or(Dims{0});
          require(shifts.size() == 1 || shifts.size() == axes.size(),
                  "shift must be one number or one for each axis, but is {}", shifts);
          Value x = p.axes ? data : flatten(data);
          for (size_t i = 0; i < axes.size(); ++i)
            x = roll_axis(x, shifts[shifts.size() == 1 ? 0 : i], axes[i]);
          return reshape(x, data.shape());
        });

const Registered rot90 =
    define<TurnParams>("_npi_rot90",
                       "Turns an array by k quarters, from the first of two axes towards the second.")
        .inputs("data")
        .param("k", &TurnParams::k, "1")
        .param("axes", &TurnParams::axes, "None")
        .lower([](const TurnParams& p, Value x) {
          const Dims axes = normalize_axes(p.axes.value_or(Dims{0, 1}), x.rank());
          require(axes.size() == 2, "a plane has two axes, not {}", axes);
          for (int turn = 0; turn < (p.k & 3); ++turn) x = swap_axes(flip(x, axes[1]), axes[0], axes[1]);
          return x;
        });

}  // namespace
}  // namespace ebb
