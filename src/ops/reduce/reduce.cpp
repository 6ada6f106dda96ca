// Sums, products, extremes and statistics over axes.
#include "ops/family.h"

namespace ebb {
namespace {

// The reduced axes stay, with extent 1.
using Reducer = Value (*)(const Value& x, const Dims& axes);

Value product(const Value& x, const Dims& axes) { return reduce(Reduction::product, x, axes); }
Value sum_of_numbers(const Value& x, const Dims& axes) { return sum(where(equal(x, x), x, 0), axes); }
Value product_of_numbers(const Value& x, const Dims& axes) { return product(where(equal(x, x), x, 1), axes); }

template <Reduction Extreme>
Value extreme(const Value& x, const Dims& axes) {
  require(select_axes(x.shape(), axes).elements() > 0, "axes {} of shape {} hold no element to choose", axes,
          x.shape());
  return reduce(Extreme, x, axes);
}

Value variance(const Value& x, const Value& centre, const Dims& axes, int64_t lost_degrees) {
  const int64_t degrees = select_axes(x.shape(), axes).elements() - lost_degrees;
  return sum(square(x - centre), axes) / static_cast<double>(degrees);
}

struct ReduceParams {
  std::optional<Dims> axis;
  bool keepdims;
  bool exclude;
  DType dtype = DType::unknown;
  std::optional<double> initial;
  int ord;
  int ddof;

  // An empty list is no axes. As in NumPy, a scalar may be reduced over axis 0 or -1.
  Dims numpy_axes(int rank) const {
    if (!axis || (rank == 0 && (*axis == Dims{0} || *axis == Dims{-1}))) return all_axes(rank);
    return ascending_axes(*axis, rank);
  }

  // MXNet quirk: an empty list is all axes, even with exclude.
  Dims legacy_axes(int rank) const {
    if (!axis || axis->empty()) return all_axes(rank);
    return exclude ? other_axes(numpy_axes(rank), rank) : numpy_axes(rank);
  }

  Value finish(const Value& reduced, const Dims& axes) const {
    return keepdims ? reduced
                    : reshape(reduced, select_axes(reduced.shape(), other_axes(axes, reduced.rank())));
  }
};

// ---- MXNet's own

struct Legacy {
  Reducer reducer;
  const char* result;
  const char* names;
};

constexpr Legacy legacy_table[] = {
    {sum, "sum", "sum sum_axis _sparse_sum"},
    {mean, "mean", "mean _sparse_mean"},
    {product, "product", "prod"},
    {sum_of_numbers, "sum, leaving out NaN,", "nansum"},
    {product_of_numbers, "product, leaving out NaN,", "nanprod"},
    {extreme<Reduction::maximum>, "largest element", "max max_axis"},
    {extreme<Reduction::minimum>, "smallest element", "min min_axis"},
};

// Passes on what is known of a shape. The lowering checks and gives whole ones.
void partial_reduction(const ReduceParams& p, Inference& node) {
  Shape shape = node.input(0).shape;
  if (!shape.has_rank() || shape.is_known()) return;
  const Dims axes = p.legacy_axes(shape.rank());
  for (const int64_t axis : axes) shape[axis] = 1;
  node.set_output(0, p.keepdims ? shape : legacy_shape(select_axes(shape, other_axes(axes, shape.rank()))));
}

const Registered legacy_operators = define_each(legacy_table, [](const Legacy& row) {
  define<ReduceParams>(row.names, text("Gives the {} over the listed axes, or over the others.", row.result))
      .inputs("data")
      .param("axis", &ReduceParams::axis, "None")
      .param("keepdims", &ReduceParams::keepdims, "0")
      .param("exclude", &ReduceParams::exclude, "0")
      .infer(partial_reduction)
      .lower([&row](const ReduceParams& p, const Value& x) {
        const Dims axes = p.legacy_axes(x.rank());
        return legacy_result(p.finish(row.reducer(x, axes), axes));
      });
});

const Registered norm =
    define<ReduceParams>("norm _sparse_norm _npx_norm", "Gives the L1 or L2 norm over the listed axes.")
        .inputs("data")
        .param("ord", &ReduceParams::ord, "2")
        .param("axis", &ReduceParams::axis, "None")
        .param("out_dtype", &ReduceParams::dtype, "None")
        .param("keepdims", &ReduceParams::keepdims, "0")
        .check([](const ReduceParams& p) {
          require(p.ord == 1 || p.ord == 2, "ord must be 1 or 2, not {}", p.ord);
        })
        .types([](const ReduceParams& p, Inference& node) {
          node.set_output(0, type_or(p.dtype, node.input(0).dtype));
        })
        .lower([](const ReduceParams& p, const Value& data) {
          const Dims axes = p.legacy_axes(data.rank());
          const DType dtype = type_or(p.dtype, data.dtype());
          const Value x = cast(data, working_type(promote(dtype, data.dtype())));
          const Value length = p.ord == 1 ? sum(abs(x), axes) : Value(sqrt(sum(square(x), axes)));
          return legacy_result(p.finish(cast(length, dtype), axes));
        });

const Registered moments =
    define<ReduceParams>("moments", "Gives the mean and the biased variance over the listed axes.")
        .inputs("data")
        .param("axes", &ReduceParams::axis, "None")
        .param("keepdims", &ReduceParams::keepdims, "0")
        .outputs("output0", "output1")
        .lower([](const ReduceParams& p, const Value& data) {
          const Dims axes = p.legacy_axes(data.rank());
          const Value x = cast(data, working_type(data.dtype()));
          const Value centre = mean(x, axes);
          Values results = {centre, variance(x, centre, axes, 0)};
          for (Value& result : results) result = legacy_result(p.finish(cast(result, data.dtype()), axes));
          return results;
        });

// ---- NumPy's

DType unchanged_type(DType input) { return input; }
DType counting_type(DType input) { return input == DType::boolean ? DType::int64 : input; }
DType truth_type(DType /*input*/) { return DType::boolean; }

Value any(const Value& x, const Dims& axes) { return sum(cast(x, DType::int64), axes); }
Value all(const Value& x, const Dims& axes) { return product(cast(x, DType::int64), axes); }

struct Numpy {
  Reducer reducer;
  DType (*default_type)(DType input);
  Expr (*with_initial)(const Expr&, const Expr&);
  bool takes_dtype;
  const char* result;
  const char* names;
};

// clang-format off
constexpr Numpy numpy_table[] = {
  {sum,                         counting_type,  add,      true,  "the sum", "_np_sum _npi_sum"},
  {product,                     counting_type,  multiply, true,  "the product", "_np_prod _np_product _npi_prod"},
  {mean,                        float_type,     nullptr,  true,  "the mean", "_npi_mean"},
  {extreme<Reduction::maximum>, unchanged_type, maximum,  false, "the maximum", "_np_max _np_amax _npi_max _npi_amax"},
  {extreme<Reduction::minimum>, unchanged_type, minimum,  false, "the minimum", "_np_min _np_amin _npi_min _npi_amin"},
  {any,                         truth_type,     nullptr,  false, "the logical or", "_np_any _np_sometrue _npi_any"},
  {all,                         truth_type,     nullptr,  false, "the logical and", "_np_all _npi_all"},
};
// clang-format on

void define_numpy(const Numpy& row) {
  const bool logical = row.default_type == truth_type;
  auto definition = define<ReduceParams>(row.names, text("Gives {} over the listed axes.", row.result));
  definition.inputs(logical ? "data" : "a").param("axis", &ReduceParams::axis, "None");
  if (row.takes_dtype) definition.param("dtype", &ReduceParams::dtype, "None");
  definition.param("keepdims", &ReduceParams::keepdims, "0");
  if (!logical) definition.param("initial", &ReduceParams::initial, "None");
  definition
      .check([&row](const ReduceParams& p) {
        require(!p.initial || row.with_initial != nullptr, "{} takes no initial value", row.result);
      })
      .types([&row](const ReduceParams& p, Inference& node) {
        node.set_output(0, type_or(p.dtype, row.default_type(node.input(0).dtype)));
      })
      .lower([&row, logical](const ReduceParams& p, const Value& x) {
        const Dims axes = p.numpy_axes(x.rank());
        const DType dtype = type_or(p.dtype, row.default_type(x.dtype()));
        Value result = row.reducer(cast(x, logical ? dtype : promote(dtype, x.dtype())), axes);
        if (p.initial) result = row.with_initial(result, *p.initial);
        return p.finish(cast(result, dtype), axes);
      });
}

const Registered numpy_operators = define_each(numpy_table, define_numpy);

void define_spread(bool root) {
  define<ReduceParams>(root ? "_npi_std" : "_npi_var",
                       text("Gives the {} over the listed axes.", root ? "standard deviation" : "variance"))
      .inputs("a")
      .param("axis", &ReduceParams::axis, "None")
      .param("dtype", &ReduceParams::dtype, "None")
      .param("ddof", &ReduceParams::ddof, "0")
      .param("keepdims", &ReduceParams::keepdims, "0")
      .outputs("output0", "output1")  // the second is the mean
      .visible_outputs([] { return 1; })
      .types([](const ReduceParams& p, Inference& node) {
        for (const size_t i : {0, 1}) node.set_output(i, type_or(p.dtype, float_type(node.input(0).dtype)));
      })
      .lower([root](const ReduceParams& p, const Value& data) {
        const Dims axes = p.numpy_axes(data.rank());
        const DType dtype = type_or(p.dtype, float_type(data.dtype()));
        // MXNet quirk: these two have a gradient of zero.
        const Value x = cast(stop_gradient(data), working_type(promote(dtype, data.dtype())));
        const Value centre = mean(x, axes);
        const Value spread = variance(x, centre, axes, p.ddof);
        return Values{p.finish(cast(root ? Value(sqrt(spread)) : spread, dtype), axes),
                      p.finish(cast(centre, dtype), axes)};
      });
}

const Registered spreads = define_each({true, false}, define_spread);

}  // namespace
}  // namespace ebb
