// Operators that rank the elements along an axis.
#include "ops/family.h"

namespace ebb {
namespace {

// ---- The position of an extreme

struct ArgParams {
  std::optional<int> axis;
  bool keepdims;
};

struct ArgReduction {
  Value (*find)(const Value& x, int64_t axis);
  bool numpy;
  const char* which;
  const char* names;
};

constexpr ArgReduction arg_table[] = {
    {arg_max, false, "largest", "argmax"},
    {arg_min, false, "smallest", "argmin"},
    {arg_max, true, "largest", "_npi_argmax"},
    {arg_min, true, "smallest", "_npi_argmin"},
};

const Registered arg_operators = define_each(arg_table, [](const ArgReduction& row) {
  define<ArgParams>(row.names, text("Gives the index of the first {} element along an axis.", row.which))
      .inputs("data")
      .param("axis", &ArgParams::axis, "None")
      .param("keepdims", &ArgParams::keepdims, "0")
      // MXNet quirk: outside NumPy's operators, these indices have the data's type.
      .types(row.numpy ? output_type_is<DType::int64> : same_type)
      .lower([&row](const ArgParams& p, const Value& x) {
        // As in NumPy, a scalar counts as having one axis.
        const auto [data, axis] = Lines(x.rank() == 0 ? flatten(x) : x, p.axis);
        Value index = row.find(data, axis);
        if (!p.keepdims) {
          index = squeeze(index, axis);
        } else if (!p.axis || x.rank() == 0) {
          index = reshape(index, Dims(x.rank(), 1));
        }
        return row.numpy ? index : legacy_result(cast(index, x.dtype()));
      });
});

const Registered argmax_channel =
    define("argmax_channel", "Gives the index of the first largest element of each row.")
        .inputs("data")
        .lower([](const Value& x) { return cast(squeeze(arg_max(x, 1), 1), x.dtype()); });

// ---- Sorting

enum class Wanted { both, indices, mask, value };

struct SortParams {
  std::optional<int> axis;
  bool is_ascend;
  DType dtype = DType::unknown;
  int k;
  Wanted wanted;

  DType index_type() const { return type_or(dtype, DType::float32); }
  bool gives_values() const { return wanted == Wanted::both || wanted == Wanted::value; }
};

const Registered sort = define<SortParams>("sort _npi_sort", "Sorts along an axis.")
                            .inputs("data")
                            .param("axis", &SortParams::axis, "-1")
                            .param("is_ascend", &SortParams::is_ascend, "1")
                            .outputs("output0", "output1")  // the second is the order
                            .visible_outputs([] { return 1; })
                            .types([](Inference& node) {
                              node.set_output(0, node.input(0).dtype);
                              node.set_output(1, DType::int32);
                            })
                            .lower([](const SortParams& p, const Value& x) {
                              const auto [data, axis] = Lines(x, p.axis);
                              const Value order = arg_sort(data, axis, !p.is_ascend);
                              return Values{take_along_axis(data, order, axis), cast(order, DType::int32)};
                            });

const Registered argsort =
    define<SortParams>("argsort _npi_argsort", "Gives the indices that sort along an axis.")
        .inputs("data")
        .param("axis", &SortParams::axis, "-1")
        .param("is_ascend", &SortParams::is_ascend, "1")
        .param("dtype", &SortParams::dtype, "float32")
        .types([](const SortParams& p, Inference& node) { node.set_output(0, p.index_type()); })
        .lower([](const SortParams& p, const Value& x) {
          const auto [data, axis] = Lines(x, p.axis);
          return cast(arg_sort(data, axis, !p.is_ascend), p.index_type());
        });

Values top_k(const SortParams& p, const Value& x) {
  const auto [data, axis] = Lines(x, p.axis);
  const int64_t count = p.k > 0 ? p.k : data.dim(axis);
  require(count <= data.dim(axis), "k is {}, but the axis has only {} elements", p.k, data.dim(axis));
  const Value order = slice_axis(arg_sort(data, axis, !p.is_ascend), axis, 0, count);
  if (p.wanted == Wanted::mask) {
    const Value ones = full(order.shape(), 1, x.dtype());
    return {reshape(put_along_axis(full_like(data, 0), order, ones, axis, false), x.shape())};
  }
  const Value indices = cast(order, p.index_type());
  return p.gives_values() ? Values{take_along_axis(data, order, axis), indices} : Values{indices};
}

const Registered topk =
    define<SortParams>("topk _npx_topk", "Finds the k largest, or smallest, elements along an axis.")
        .inputs("data")
        .param("axis", &SortParams::axis, "-1")
        .param("k", &SortParams::k, "1")
        .choice("ret_typ", &SortParams::wanted, {"both", "indices", "mask", "value"}, "indices")
        .param("is_ascend", &SortParams::is_ascend, "0")
        .param("dtype", &SortParams::dtype, "float32")
        .list_outputs([](const SortParams& p) { return default_outputs(p.gives_values() ? 2 : 1); })
        .visible_outputs([](const SortParams& p) { return p.wanted == Wanted::both ? 2 : 1; })
        .types([](const SortParams& p, Inference& node) {
          node.set_output(0, p.wanted == Wanted::indices ? p.index_type() : node.input(0).dtype);
          if (p.gives_values()) node.set_output(1, p.index_type());
        })
        .lower(top_k);

}  // namespace
}  // namespace ebb
