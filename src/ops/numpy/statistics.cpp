// NumPy's running sums, weighted averages, percentiles and norms.
#include <cmath>

#include "ops/guard.h"
#include "ops/linear/matrices.h"

namespace ebb {
namespace {

struct AxesParams {
  std::optional<Dims> axis;
  bool keepdims = false;

  Dims axes(int rank) const { return axis ? ascending_axes(*axis, rank) : all_axes(rank); }

  Shape result_shape(Shape shape, const Dims& reduced) const {
    for (const int64_t index : reduced) shape[index] = 1;
    return keepdims ? shape : select_axes(shape, other_axes(reduced, shape.rank()));
  }
};

// ---- Running sums

struct CumsumParams {
  std::optional<int> axis;
  DType dtype;

  DType type(DType input) const { return type_or(dtype, input == DType::boolean ? DType::int64 : input); }
};

const Registered cumsum =
    define<CumsumParams>("_np_cumsum cumsum",
                         "Gives the running sums along an axis, or of the flattened array.")
        .inputs("a")
        .param("axis", &CumsumParams::axis, "None")
        .param("dtype", &CumsumParams::dtype, "None")
        .types(
            [](const CumsumParams& p, Inference& node) { node.set_output(0, p.type(node.input(0).dtype)); })
        .lower([](const CumsumParams& p, const Value& x) {
          const auto [data, axis] = Lines(x, p.axis);
          return scan(Reduction::sum, cast(data, p.type(x.dtype())), axis);
        });

// ---- Averages

struct AverageParams : AxesParams {
  bool returned;
  bool weighted;
};

// MXNet quirk: a sum of weights that all the means share is a scalar.
Values weighted_average(const AverageParams& p, const Call& call) {
  const DType dtype = call[0].dtype();
  const Value x = cast(call[0], working_type(dtype));
  const Dims axes = p.axes(x.rank());
  const Shape shape = p.result_shape(x.shape(), axes);
  if (!p.weighted) {
    const auto count = static_cast<double>(select_axes(x.shape(), axes).elements());
    return {reshape(cast(mean(x, axes), dtype), shape), full({}, count, dtype)};
  }
  Value weights = cast(call[1], x.dtype());
  const bool are_shared = weights.shape() != x.shape();
  if (are_shared) {
    require(p.axis && axes.size() == 1 && weights.shape() == Shape{x.dim(axes[0])},
            "weights of shape {} match neither shape {} nor the one axis to average over", weights.shape(),
            x.shape());
    weights = along_axis(weights, axes[0], x.rank());
  }
  const Value total = sum(weights, axes);
  const Value average = sum(x * weights, axes) / total;
  return {reshape(cast(average, dtype), shape),
          reshape(cast(stop_gradient(total), dtype), are_shared ? Shape() : shape)};
}

const Registered average =
    define<AverageParams>("_npi_average",
                          "Gives the weighted mean over the listed axes, and the sum of the weights.")
        .inputs("a", "weights")
        .param("axis", &AverageParams::axis, "None")
        .param("returned", &AverageParams::returned, "0")
        .param("weighted", &AverageParams::weighted, "1")
        .list_inputs([](const AverageParams& p) { return p.weighted ? Names{"a", "weights"} : Names{"a"}; })
        .outputs("output0", "output1")
        .visible_outputs([](const AverageParams& p) { return p.returned ? 2 : 1; })
        .lower(weighted_average);

// ---- Percentiles

enum class Interpolation { linear, lower, higher, midpoint, nearest };

struct PercentileParams : AxesParams {
  Interpolation interpolation;
  std::optional<double> q_scalar;
};

DType percentile_type(DType input) {
  return input == DType::float64 || input == DType::unknown ? input : DType::float32;
}

Expr snap(const Expr& place, Interpolation interpolation) {
  switch (interpolation) {
    case Interpolation::lower:
      return floor(place);
    case Interpolation::higher:
      return ceil(place);
    case Interpolation::midpoint:
      return (floor(place) + ceil(place)) / 2;
    case Interpolation::nearest:
      return round(place);
    default:
      return place;
  }
}

Value find_percentiles(const PercentileParams& p, const Call& call) {
  const Value x = stop_gradient(call[0]);
  const Dims axes = p.axes(x.rank());
  const Shape shape = p.result_shape(x.shape(), axes);
  const int64_t count = select_axes(x.shape(), axes).elements();
  require(count > 0, "axes {} of shape {} hold no element to choose", axes, x.shape());
  const Value lines =
      reshape(transpose(x, splice(other_axes(axes, x.rank()), 0, 0, axes)), {count, shape.elements()});
  const Value sorted = take_along_axis(lines, arg_sort(lines, 0, false), 0);

  const Value given =
      p.q_scalar ? full({}, *p.q_scalar, DType::float64) : cast(stop_gradient(call[1]), DType::float64);
  const Value q =
      guarded(given, (given >= 0) * (given <= 100), ErrorKind::general, "a percentile must be from 0 to 100");
  const Value place = flatten(snap(q * static_cast<double>(count - 1) / 100, p.interpolation));
  const Value below = cast(take(sorted, floor(place), 0), DType::float64);
  const Value above = cast(take(sorted, ceil(place), 0), DType::float64);
  const Value share = expand_dims(place - floor(place), 1);
  const Value result = where(share, below * (1 - share) + above * share, below);
  return reshape(cast(result, percentile_type(x.dtype())), splice(shape, 0, 0, q.shape()));
}

const Registered percentile =
    define<PercentileParams>("_npi_percentile", "Gives the percentiles q over the listed axes.")
        .inputs("a", "q")
        .param("axis", &PercentileParams::axis, "None")
        .choice("interpolation", &PercentileParams::interpolation,
                {"linear", "lower", "higher", "midpoint", "nearest"}, "linear")
        .param("keepdims", &PercentileParams::keepdims, "0")
        .param("q_scalar", &PercentileParams::q_scalar, "None")
        .list_inputs([](const PercentileParams& p) { return p.q_scalar ? Names{"a"} : Names{"a", "q"}; })
        .types([](Inference& node) { node.set_output(0, percentile_type(node.input(0).dtype)); })
        .lower(find_percentiles);

// ---- Norms

struct NormParams : AxesParams {
  double ord;
  int flag;

  // The front end's codes for an order that is no number.
  bool is_flattened() const { return flag == -2; }
  bool is_frobenius() const { return flag == 1; }
  bool is_nuclear() const { return flag == 2; }
};

Value vector_norm(const Value& x, const Dims& axes, double order) {
  if (order == 0) return sum(not_equal(x, 0), axes);
  if (order == 1) return sum(abs(x), axes);
  if (order == 2) return sqrt(sum(square(x), axes));
  if (std::isinf(order)) return reduce(order > 0 ? Reduction::maximum : Reduction::minimum, abs(x), axes);
  return power(sum(power(abs(x), order), axes), 1 / order);
}

Value matrix_norm(const NormParams& p, const Value& x, const Dims& axes) {
  if (p.is_frobenius()) return vector_norm(x, axes, 2);
  const Reduction extreme = p.ord > 0 ? Reduction::maximum : Reduction::minimum;
  if (p.is_nuclear() || std::abs(p.ord) == 2) {
    Dims order = other_axes(axes, x.rank());
    for (const int64_t axis : axes) order.push_back(axis);
    const Value values = decompose_singular(transpose(x, order))[1];
    return reduce(p.is_nuclear() ? Reduction::sum : extreme, values, {values.rank() - 1});
  }
  require(std::abs(p.ord) == 1 || std::isinf(p.ord), "a matrix has no norm of order {}", p.ord);
  const size_t summed = std::isinf(p.ord) ? 1 : 0;
  return reduce(extreme, sum(abs(x), {axes[summed]}), {axes[1 - summed]});
}

const Registered norm =
    define<NormParams>("_npi_norm",
                       "Gives the norm of the vectors along one axis, or of the matrices along two.")
        .inputs("data")
        .param("ord", &NormParams::ord, "2")
        .param("axis", &NormParams::axis, "None")
        .param("keepdims", &NormParams::keepdims, "0")
        .param("flag", &NormParams::flag, "-1")
        .lower([](const NormParams& p, const Value& data) {
          const Value x = cast(data, working_type(data.dtype()));
          const Dims every = p.is_flattened() || x.rank() <= 2 ? all_axes(x.rank()) : Dims{-2, -1};
          const Dims axes = normalize_axes(p.axis.value_or(every), x.rank());
          const bool is_matrix = axes.size() == 2 && !p.is_flattened();
          require(p.is_flattened() || is_matrix || (axes.size() == 1 && !p.is_nuclear()),
                  "axes {} of shape {} have no such norm", axes, x.shape());
          const Shape shape = p.result_shape(x.shape(), axes);
          if (x.elements() == 0) return full(shape, 0, data.dtype());
          return reshape(
              cast(is_matrix ? matrix_norm(p, x, axes) : vector_norm(x, axes, p.ord), data.dtype()), shape);
        });

}  // namespace
}  // namespace ebb
