// Operators that keep the elements in their order and change only the shape.
#include <algorithm>

#include "ops/family.h"

namespace ebb {
namespace {

// Fills in the one unknown extent, if there is just one, so that the shape holds `elements`.
Shape solve_extent(Shape shape, int64_t elements) {
  if (std::ranges::count(shape, unknown_dim) != 1) return shape;
  int64_t& extent = *std::ranges::find(shape, unknown_dim);
  extent = 1;
  const int64_t rest = shape.elements();
  extent = rest > 0 && elements % rest == 0 ? elements / rest : unknown_dim;
  return shape;
}

// States the output's shape, and from it an extent that the input lacks.
void relate_elements(Inference& node, const Shape& output) {
  node.set_output(0, output);
  if (node.output().shape.is_known() && !node.input(0).shape.is_known()) {
    node.set_input(0, solve_extent(node.input(0).shape, node.output().shape.elements()));
  }
}

// ---- Reshape's codes

// The numbers that stand for each action in a requested shape. In every dialect -1 is the extent to solve
// for.
struct Dialect {
  static constexpr int64_t none = 1;  // not a code: that extent is taken literally first

  int64_t copy_one;
  int64_t copy_rest;
  int64_t merge_two;
  int64_t split_one;
  int64_t drop_one;
};

constexpr Dialect legacy_codes{0, -2, -3, -4, Dialect::none};
constexpr Dialect extended_codes{-2, -4, -5, -6, -3};
constexpr Dialect no_codes{Dialect::none, Dialect::none, Dialect::none, Dialect::none, Dialect::none};

Shape split_extent(int64_t extent, int64_t first, int64_t second) {
  require(first >= -1 && second >= -1 && (first != -1 || second != -1),
          "an axis cannot be split into {} and {}", first, second);
  if (extent == unknown_dim) return {first, second};
  Shape parts = solve_extent({first, second}, extent);
  require(parts.is_known() && parts.elements() == extent,
          "an axis of extent {} cannot be split into {} and {}", extent, first, second);
  return parts;
}

// Walks the codes and the input's axes together. Extents that depend on unknown ones stay unknown.
Shape follow_codes(const Shape& input, const Dims& codes, const Dialect& dialect) {
  Shape result;
  int axis = 0;
  const auto consume = [&](int count, int64_t code) {
    require(axis + count <= input.rank(), "shape code {} needs more axes than the input's {}", code,
            input.rank());
    axis += count;
    return input.product(axis - count, axis);
  };
  bool solving = false;
  for (size_t i = 0; i < codes.size(); ++i) {
    const int64_t code = codes[i];
    if (code > 0 || code == -1 || (code == 0 && dialect.copy_one != 0)) {
      require(code != -1 || !std::exchange(solving, true), "only one extent of the new shape can be -1");
      result.push_back(code);
      ++axis;
    } else if (code == dialect.copy_one) {
      result.push_back(consume(1, code));
    } else if (code == dialect.copy_rest) {
      while (axis < input.rank()) result.push_back(input[axis++]);
    } else if (code == dialect.merge_two) {
      result.push_back(consume(2, code));
    } else if (code == dialect.split_one) {
      require(i + 2 < codes.size(), "shape code {} must be followed by two extents", code);
      const Shape parts = split_extent(consume(1, code), codes[i + 1], codes[i + 2]);
      result.append(parts.begin(), parts.end());
      i += 2;
    } else if (code == dialect.drop_one) {
      const int64_t extent = consume(1, code);
      require(extent == 1 || extent == unknown_dim, "shape code {} cannot drop an axis of extent {}", code,
              extent);
    } else {
      fail("{} is neither an extent nor a shape code", code);
    }
  }
  return result;
}

Dims reversed(Dims dims) {
  std::ranges::reverse(dims);
  return dims;
}

Shape requested_shape(const Shape& input, const Dims& codes, const Dialect& dialect, bool reverse) {
  Shape result = reverse ? reversed(follow_codes(reversed(input), reversed(codes), dialect))
                         : follow_codes(input, codes, dialect);
  if (!input.is_known()) return result;
  result = solve_extent(std::move(result), input.elements());
  require(result.is_known() && result.elements() == input.elements(),
          "the input has shape {}, and its {} elements cannot take shape {}", input, input.elements(), codes);
  return result;
}

// Declares the rule and the lowering of an operator whose parameters have a method shape_for(input).
template <class Params>
Registered reshaping(Definition<Params>& definition) {
  return definition
      .infer([](const Params& p, Inference& node) {
        if (node.input(0).shape.has_rank()) relate_elements(node, p.shape_for(node.input(0).shape));
      })
      .lower([](const Params& p, const Value& x) { return reshape(x, p.shape_for(x.shape())); });
}

struct ReshapeParams {
  Dims shape;
  bool reverse;
  Dims target_shape;
  bool keep_highest;

  Shape shape_for(const Shape& input) const {
    if (!shape.empty()) return legacy_shape(requested_shape(input, shape, legacy_codes, reverse));
    // MXNet quirk: in target_shape, the extent to solve for is written 0.
    Dims codes = Shape::from_legacy(target_shape);
    if (keep_highest) codes[0] = legacy_codes.copy_one;
    return requested_shape(input, codes, legacy_codes, false);
  }
};

const Registered legacy_reshape = reshaping(
    define<ReshapeParams>(
        "Reshape reshape",
        "Changes the shape. In it, 0 copies an extent, -1 is solved for, -2 copies the rest, "
        "-3 merges two axes, and -4 splits one into the next two extents.")
        .inputs("data")
        .param("shape", &ReshapeParams::shape, "[]")
        .param("reverse", &ReshapeParams::reverse, "0")
        .param("target_shape", &ReshapeParams::target_shape, "[]")
        .param("keep_highest", &ReshapeParams::keep_highest, "0")
        .check([](const ReshapeParams& p) {
          require(!p.shape.empty() || !p.target_shape.empty(), "either shape or target_shape must be given");
        }));

template <const Dialect& Codes>
struct NumpyReshapeParams {
  Dims newshape;
  bool reverse;
  std::string order;

  Shape shape_for(const Shape& input) const { return requested_shape(input, newshape, Codes, reverse); }
  static void check(const NumpyReshapeParams& p) {
    if (p.order != "C") fail(ErrorKind::not_implemented, "order must be 'C', not {}", quote(p.order));
  }
};

using PlainParams = NumpyReshapeParams<no_codes>;
using ExtendedParams = NumpyReshapeParams<extended_codes>;

const Registered numpy_reshape =
    reshaping(define<PlainParams>("_np_reshape", "Changes the shape. One extent may be -1, to be solved for.")
                  .inputs("a")
                  .param("newshape", &PlainParams::newshape)
                  .param("order", &PlainParams::order, "C")
                  .check(PlainParams::check));

const Registered extended_reshape =
    reshaping(define<ExtendedParams>(
                  "_npx_reshape _npi_reshape",
                  "Changes the shape. In it, -1 is solved for, -2 copies an extent, -3 drops an axis, -4 "
                  "copies the rest, -5 merges two axes, and -6 splits one into the next two extents.")
                  .inputs("a")
                  .param("newshape", &ExtendedParams::newshape)
                  .param("reverse", &ExtendedParams::reverse, "0")
                  .param("order", &ExtendedParams::order, "C")
                  .check(ExtendedParams::check));

struct FlattenParams {
  static Shape shape_for(const Shape& input) {
    require(input.rank() > 0, "the input needs at least one axis");
    return {input[0], input.product(1, input.rank())};
  }
};

const Registered flatten_operator =
    reshaping(define<FlattenParams>("Flatten flatten _npx_batch_flatten", "Merges all axes but the first.")
                  .inputs("data"));

// ---- Axes of extent 1

struct ExpandParams {
  int axis;
};

const Registered expand_dims_operator =
    define<ExpandParams>("expand_dims _npi_expand_dims", "Inserts an axis of extent 1.")
        .inputs("data")
        .param("axis", &ExpandParams::axis)
        .infer([](const ExpandParams& p, Inference& node) {
          const Shape& input = node.input(0).shape;
          if (input.has_rank())
            node.set_output(0, with_new_axis(input, normalize_axis(p.axis, input.rank() + 1), 1));
          const Shape& output = node.output().shape;
          if (output.has_rank())
            node.set_input(0, without_axis(output, normalize_axis(p.axis, output.rank())));
        })
        .lower([](const ExpandParams& p, const Value& x) { return expand_dims(x, p.axis); });

template <bool Legacy>
struct SqueezeParams {
  std::optional<Dims> axis;

  Shape shape_for(const Shape& input) const {
    return Legacy ? legacy_shape(squeezed(input)) : squeezed(input);
  }

  Shape squeezed(const Shape& input) const {
    if (!axis) {
      if (!input.is_known()) return Shape::unknown();
      Shape result;
      for (const int64_t extent : input) {
        if (extent != 1) result.push_back(extent);
      }
      return result;
    }
    // As in NumPy, a scalar counts as having one axis.
    if (input.has_rank() && input.empty() && (*axis == Dims{0} || *axis == Dims{-1})) return input;
    const Dims dropped = normalize_axes(*axis, input.rank());
    for (const int64_t index : dropped) {
      require(input[index] == 1 || input[index] == unknown_dim, "axis {} of shape {} does not have extent 1",
              index, input);
    }
    return select_axes(input, other_axes(dropped, input.rank()));
  }
};

template <class Params>
Registered define_squeeze(const char* names, const char* input) {
  return reshaping(define<Params>(names, "Removes the listed axes of extent 1, or all of them.")
                       .inputs(input)
                       .param("axis", &Params::axis, "None"));
}

const Registered legacy_squeeze = define_squeeze<SqueezeParams<true>>("squeeze", "data");
const Registered numpy_squeeze = define_squeeze<SqueezeParams<false>>("_np_squeeze _npi_squeeze", "a");

// ---- Another array's shape

struct ReshapeLikeParams {
  std::optional<int> lhs_begin;
  std::optional<int> lhs_end;
  std::optional<int> rhs_begin;
  std::optional<int> rhs_end;
};

std::pair<int, int> axis_range(std::optional<int> begin, std::optional<int> end, int rank) {
  const auto resolve = [rank](int axis) { return axis < 0 ? axis + rank : axis; };
  const int first = resolve(begin.value_or(0));
  const int last = resolve(end.value_or(rank));
  require(0 <= first && first <= last && last <= rank, "axes [{}, {}) are not a range within {} dimensions",
          begin.value_or(0), end.value_or(rank), rank);
  return {first, last};
}

const Registered reshape_like =
    define<ReshapeLikeParams>("reshape_like _npx_reshape_like",
                              "Gives a range of lhs's axes the extents of a range of rhs's.")
        .inputs("lhs", "rhs")
        .param("lhs_begin", &ReshapeLikeParams::lhs_begin, "None")
        .param("lhs_end", &ReshapeLikeParams::lhs_end, "None")
        .param("rhs_begin", &ReshapeLikeParams::rhs_begin, "None")
        .param("rhs_end", &ReshapeLikeParams::rhs_end, "None")
        .types(type_of_first)
        .lower([](const ReshapeLikeParams& p, const Value& x, const Value& model) {
          const auto [first, last] = axis_range(p.lhs_begin, p.lhs_end, x.rank());
          const auto [model_first, model_last] = axis_range(p.rhs_begin, p.rhs_end, model.rank());
          const Dims extents(model.shape().begin() + model_first, model.shape().begin() + model_last);
          return reshape(x, splice(x.shape(), first, last, extents));
        });

}  // namespace
}  // namespace ebb
