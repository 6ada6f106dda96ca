// Sums, norms and counts over the stored elements.
#include "ops/sparse/storage.h"
#include "tensor/grouping.h"

namespace ebb {
namespace {

constexpr StorageType dense = StorageType::dense;
constexpr StorageType row_sparse = StorageType::row_sparse;

struct AxesParams {
  std::optional<Dims> axis;
  bool keepdims = false;
  bool exclude = false;

  static AxesParams read(const StorageSite& site, bool may_exclude = true) {
    return {site.param<std::optional<Dims>>("axis"), site.param<bool>("keepdims"),
            may_exclude && site.param<bool>("exclude")};
  }
  // MXNet quirk: an empty list is all axes, even with exclude.
  Dims axes(int rank) const {
    if (!axis || axis->empty()) return all_axes(rank);
    return exclude ? other_axes(ascending_axes(*axis, rank), rank) : ascending_axes(*axis, rank);
  }
  // From a result in which the summed axes have extent 1. It comes out dense.
  Value finish(const Value& reduced) const {
    Value result = to_storage(reduced, dense);
    if (keepdims) return result;
    return reshape(result,
                   legacy_shape(select_axes(result.shape(), other_axes(axes(result.rank()), result.rank()))));
  }
};

// Sums `terms`, which stand in the places of x's stored values, over at least one axis. Summed axes keep
// extent
// 1. The result may be row-sparse.
Value sum_stored(const Value& x, const Value& terms, const Dims& axes) {
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  if (storage_of(x) == row_sparse) {
    const Value sums = sum(terms, axes);
    return axes[0] == 0 ? sums : from_places(row_sparse, shape, stored_indices(x), sums);
  }
  if (axes.size() == 2 || terms.elements() == 0) return broadcast_to(sum(terms, {0}), shape);
  const Tensor lines = axes[0] == 0 ? x.sparse()->indices : index_tensor(run_numbers(row_starts(x)));
  const Value zeros = full({shape.elements()}, 0, terms.dtype());
  return reshape(put_along_axis(zeros, Value(lines), terms, 0, true), shape);
}

Value wide_values(const Value& x) {
  return cast(stored_values(x), is_float(x.dtype()) ? working_type(x.dtype()) : x.dtype());
}

Values lower_sum(const StorageSite& site, const Call& call, bool averages) {
  const Value& x = call[0];
  const AxesParams p = AxesParams::read(site);
  const Dims axes = p.axes(x.rank());
  if (!x.sparse() || axes.empty() || (averages && !is_float(x.dtype()))) return {};
  Value total = p.finish(sum_stored(x, wide_values(x), axes));
  double count = 1;
  for (const int64_t axis : axes) count *= static_cast<double>(x.dim(axis));
  if (averages) total = total / count;
  return differentiable(site.operation, call.inputs, cast(total, x.dtype()));
}

const Registered sums = define_each({false, true}, [](bool averages) {
  define_storage(averages ? "mean" : "sum", {.lower = [averages](const StorageSite& site, const Call& call) {
                   return lower_sum(site, call, averages);
                 }});
});

Values lower_norm(const StorageSite& site, const Call& call) {
  const Value& x = call[0];
  if (!x.sparse() || !is_float(x.dtype()) || site.param<DType>("out_dtype") != DType::unknown) return {};
  const AxesParams p = AxesParams::read(site, false);
  const bool squares = site.param<int>("ord") == 2;
  const Value values = wide_values(x);
  const Value total = p.finish(sum_stored(x, squares ? square(values) : abs(values), p.axes(x.rank())));
  return differentiable(site.operation, call.inputs, cast(squares ? Value(sqrt(total)) : total, x.dtype()));
}

const Registered norm = define_storage("norm", {.lower = lower_norm});

// ---- _square_sum

const Registered square_sum =
    define<AxesParams>("_square_sum",
                       "Sums the squares of the elements over the listed axes, or over the others.")
        .inputs("data")
        .param("axis", &AxesParams::axis, "None")
        .param("keepdims", &AxesParams::keepdims, "0")
        .param("exclude", &AxesParams::exclude, "0")
        .lower(
            [](const AxesParams& p, const Value& x) { return p.finish(sum(square(x), p.axes(x.rank()))); });

StorageType square_sum_output(const StorageSite& site, size_t /*output*/) {
  const AxesParams p = AxesParams::read(site);
  return site.inputs[0] == row_sparse && p.axis == Dims{1} && p.keepdims && !p.exclude ? row_sparse : dense;
}

Values lower_square_sum(const StorageSite& site, const Call& call) {
  const Value& x = call[0];
  const AxesParams p = AxesParams::read(site);
  const Dims axes = p.axes(x.rank());
  if (!x.sparse() || axes.empty()) return {};
  const Value total = cast_stored(sum_stored(x, square(wide_values(x)), axes), x.dtype());
  const auto gradient = [kept = total.shape(), by_row = axes[0] != 0](const Backward& backward) -> Values {
    const Value& input = backward.saved[0];
    if (storage_of(input) != row_sparse) return {};
    const Value incoming = reshape(backward.gradient(), kept);
    return {with_values(
        input, 2 * stored_values(input) * (by_row ? rows_at(incoming, stored_indices(input)) : incoming))};
  };
  return differentiable(site.operation, call.inputs,
                        square_sum_output(site, 0) == dense ? p.finish(total) : total, gradient);
}

const Registered square_sum_storage =
    define_storage("_square_sum", {square_sum_output, lower_square_sum,
                                   [](const StorageSite& site, size_t /*input*/, StorageType /*incoming*/) {
                                     return site.inputs[0] == row_sparse ? row_sparse : dense;
                                   }});

// ---- _contrib_getnnz

struct CountParams {
  std::optional<int> axis;

  AxesParams as_axes() const { return {axis ? std::optional(Dims{*axis}) : std::nullopt}; }
};

const Registered count =
    define<CountParams>("_contrib_getnnz", "Counts a matrix's stored elements: all, or those along an axis.")
        .inputs("data")
        .param("axis", &CountParams::axis, "None")
        .types(output_type_is<DType::int64>)
        .lower([](const CountParams& p, const Value& x) {
          const Value ones = cast(cast(stop_gradient(x), DType::boolean), DType::int64);
          return p.as_axes().finish(sum(ones, p.as_axes().axes(x.rank())));
        });

Values lower_count(const StorageSite& site, const Call& call) {
  const Value& x = call[0];
  if (!x.sparse()) return {};
  const AxesParams p = CountParams{site.param<std::optional<int>>("axis")}.as_axes();
  return {p.finish(sum_stored(x, full(stored_values(x).shape(), 1, DType::int64), p.axes(x.rank())))};
}

const Registered count_storage = define_storage("_contrib_getnnz", {.lower = lower_count});

}  // namespace
}  // namespace ebb
