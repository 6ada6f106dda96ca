// NumPy's ways to lengthen or shorten an axis: padding, inserting, deleting and taking differences.
#include <algorithm>

#include "base/limits.h"
#include "ops/guard.h"
#include "ops/index/positions.h"

namespace ebb {
namespace {

// ---- Padding

enum class PadMode { constant, edge, reflect, symmetric, maximum, minimum };

struct PadParams {
  std::string pad_width;  // pairs in a tuple
  PadMode mode;
  double constant_value;
  std::string reflect_type;
};

// Before and after each axis in turn. One number, or one pair, serves all axes.
Dims pad_widths(const PadParams& p, int rank) {
  std::string numbers;
  for (const char c : p.pad_width) {
    const bool is_spare_comma = c == ',' && (numbers.empty() || numbers.back() == ',');
    if (!is_spare_comma && std::string_view("()[] ").find(c) == std::string_view::npos) numbers += c;
  }
  Dims given;
  parse_attribute("(" + numbers + ")", given);
  const size_t count = 2 * static_cast<size_t>(rank);
  const auto is_width = [](int64_t width) { return width >= 0 && width <= limits::elements; };
  require((given.size() == 1 || given.size() == 2 || given.size() == count) &&
              std::ranges::all_of(given, is_width),
          "pad_width needs a pair of widths for each of {} axes, but is {}", rank, quote(p.pad_width));
  Dims widths;
  for (size_t i = 0; i < count; ++i) widths.push_back(given[i % given.size()]);
  return widths;
}

Value pad_axis(const Value& x, int axis, int64_t before, int64_t after, PadMode mode) {
  if (before + after == 0) return x;
  require(x.dim(axis) > 0, "axis {} of shape {} has no element to pad with", axis, x.shape());
  if (mode == PadMode::maximum || mode == PadMode::minimum) {
    const Value extreme =
        reduce(mode == PadMode::maximum ? Reduction::maximum : Reduction::minimum, x, {axis});
    return concat({broadcast_to(extreme, x.shape().with(axis, before)), x,
                   broadcast_to(extreme, x.shape().with(axis, after))},
                  axis);
  }
  const auto last = static_cast<double>(x.dim(axis) - 1);
  const Expr position = iota(before + x.dim(axis) + after, DType::int64) - static_cast<double>(before);
  if (mode == PadMode::edge) return take(x, clamp(position, 0, last), axis);
  // A symmetric mirror stands between elements, and so repeats the one beside it.
  const double gap = mode == PadMode::symmetric ? 1 : 0;
  const Expr phase = modulo(position, 2 * (last + gap));
  return take(x, minimum(phase, 2 * last + gap - phase), axis);
}

const Registered pad_operator =
    define<PadParams>("_npi_pad", "Adds elements before and after each axis.")
        .inputs("data")
        .param("pad_width", &PadParams::pad_width)
        .choice("mode", &PadParams::mode, {"constant", "edge", "reflect", "symmetric", "maximum", "minimum"},
                "constant")
        .param("constant_value", &PadParams::constant_value, "0")
        .param("reflect_type", &PadParams::reflect_type, "even")
        .check([](const PadParams& p) {
          require(p.reflect_type == "even", "reflect_type must be 'even', not {}", quote(p.reflect_type));
        })
        .lower([](const PadParams& p, Value x) {
          const Dims widths = pad_widths(p, x.rank());
          Dims before;
          Dims after;
          for (size_t i = 0; i < widths.size(); ++i) (i % 2 == 0 ? before : after).push_back(widths[i]);
          if (p.mode == PadMode::constant) return pad(x, before, after, p.constant_value);
          for (int axis = 0; axis < x.rank(); ++axis)
            x = pad_axis(x, axis, before[axis], after[axis], p.mode);
          return x;
        });

// ---- Inserting and deleting

// The places are a slice if it has a step, or else one index, or else the last input.
struct EditParams {
  std::optional<double> val;
  std::optional<int64_t> start;
  std::optional<int64_t> stop;
  std::optional<int64_t> step;
  std::optional<int64_t> int_ind;
  std::optional<int> axis;

  bool has_index_array() const { return !step && !int_ind; }

  // As int64, with none negative. `most` is the highest index that is allowed.
  Value stated_places(int64_t extent, int64_t most) const {
    if (!int_ind) return AxisRange(start, stop, step, extent).positions();
    if (*int_ind < -extent || *int_ind > most) {
      fail(ErrorKind::index, "index {} is out of range for an axis of extent {}", *int_ind, extent);
    }
    return full({}, static_cast<double>(*int_ind < 0 ? *int_ind + extent : *int_ind), DType::int64);
  }
};

Definition<EditParams>& with_places(Definition<EditParams>& definition) {
  return definition.param("start", &EditParams::start, "None")
      .param("stop", &EditParams::stop, "None")
      .param("step", &EditParams::step, "None")
      .param("int_ind", &EditParams::int_ind, "None")
      .param("axis", &EditParams::axis, "None")
      .types(type_of_first);
}

Value insertion_places(const EditParams& p, const Call& call, int64_t extent) {
  if (!p.has_index_array()) return p.stated_places(extent, extent);
  const Value given = cast(call.inputs.back(), DType::int64);
  require(given.rank() <= 1, "the indices must be a number or a vector, but have shape {}", given.shape());
  const auto bound = static_cast<double>(extent);
  return guarded(where(given < 0, given + bound, given), abs(given) <= bound, ErrorKind::index,
                 text("an index is out of range for an axis of extent {}", extent));
}

Value insert(const EditParams& p, const Call& call) {
  const auto [x, axis] = Lines(call[0], p.axis);
  const Value places = insertion_places(p, call, x.dim(axis));
  Value values = p.val ? full({}, *p.val, x.dtype()) : cast(call[1], x.dtype());
  while (values.rank() > x.rank() && values.dim(0) == 1) values = squeeze(values, 0);
  while (values.rank() < x.rank()) values = expand_dims(values, 0);
  if (places.rank() == 0) values = move_axis(values, 0, axis);
  // Several slices may go to one place.
  const int64_t count = places.elements() == 1 ? values.dim(axis) : places.elements();
  const Value keys = concat({broadcast_to(places, {count}), iota(x.dim(axis), DType::int64)}, 0);
  return take(concat({broadcast_to(values, x.shape().with(axis, count)), x}, axis), arg_sort(keys, 0, false),
              axis);
}

const Registered inserts = define_each<const char*>({"scalar", "slice", "tensor"}, [](std::string_view form) {
  auto definition =
      define<EditParams>(text("_npi_insert_{}", form), "Inserts values before places along an axis.");
  form == "tensor" ? definition.inputs("arr", "values", "obj") : definition.inputs("arr", "values");
  with_places(definition.param("val", &EditParams::val, "None"))
      .check([form](const EditParams& p) {
        require(p.has_index_array() == (form == "tensor"), "the parameters do not give the places as a {}",
                form);
      })
      .list_inputs([](const EditParams& p) {
        Names names = {"arr"};
        if (!p.val) names.emplace_back("values");
        if (p.has_index_array()) names.emplace_back("obj");
        return names;
      })
      .lower(insert);
});

Value remove(const EditParams& p, const Call& call) {
  const auto [x, axis] = Lines(call[0], p.axis);
  const int64_t extent = x.dim(axis);
  const Value places =
      flatten(p.has_index_array() ? cast(call[1], DType::int64) : p.stated_places(extent, extent - 1));
  // MXNet quirk: in an array, an index that is negative or too large is ignored. It marks a spare element.
  const auto spare = static_cast<double>(extent);
  const Value kept =
      put_along_axis(full({extent + 1}, 1, DType::boolean), where(places < 0, spare, minimum(places, spare)),
                     full(places.shape(), 0, DType::boolean), 0, false);
  return take(x, nonzero_positions(slice_axis(kept, 0, 0, extent)), axis);
}

const Registered delete_operator =
    with_places(
        define<EditParams>("_npi_delete", "Removes the slices at places along an axis.").inputs("arr", "obj"))
        .list_inputs(
            [](const EditParams& p) { return p.has_index_array() ? Names{"arr", "obj"} : Names{"arr"}; })
        .eager()
        .lower(remove);

// ---- Differences

Value differences(const Value& x, int axis) {
  const int64_t extent = x.dim(axis);
  return extent == 0 ? x : Value(slice_axis(x, axis, 1, extent) - slice_axis(x, axis, 0, extent - 1));
}

struct DiffParams {
  int n;
  int axis;
};

const Registered diff =
    define<DiffParams>("_npi_diff", "Takes differences between neighbours along an axis, n times.")
        .inputs("a")
        .param("n", &DiffParams::n, "1")
        .param("axis", &DiffParams::axis, "-1")
        .check([](const DiffParams& p) { require(p.n >= 0, "n cannot be {}", p.n); })
        .lower([](const DiffParams& p, Value x) {
          for (int i = 0; i < p.n && x.dim(p.axis) > 0; ++i) x = differences(x, p.axis);
          return x;
        });

struct EndsParams {
  bool has_begin;
  bool has_end;
  std::optional<double> begin;
  std::optional<double> end;
};

const Registered ediff1d =
    define<EndsParams>("_npi_ediff1d",
                       "Takes the differences of the flattened array, between two optional ends.")
        .inputs("input1", "input2", "input3")
        .param("to_begin_arr_given", &EndsParams::has_begin, "0")
        .param("to_end_arr_given", &EndsParams::has_end, "0")
        .param("to_begin_scalar", &EndsParams::begin, "None")
        .param("to_end_scalar", &EndsParams::end, "None")
        .list_inputs([](const EndsParams& p) {
          Names names = {"input1", "input2", "input3"};
          names.resize(1 + size_t{p.has_begin} + size_t{p.has_end});
          return names;
        })
        .lower([](const EndsParams& p, const Call& call) {
          Values parts;
          if (p.has_begin || p.begin)
            parts.push_back(p.begin ? full({1}, *p.begin, call[0].dtype()) : flatten(call[1]));
          parts.push_back(differences(flatten(call[0]), 0));
          if (p.has_end || p.end)
            parts.push_back(p.end ? full({1}, *p.end, call[0].dtype()) : flatten(call.inputs.back()));
          return concat(parts, 0);
        });

}  // namespace
}  // namespace ebb
