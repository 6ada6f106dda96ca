// Operators over all of a model's weights or gradients at once.
#include "ops/family.h"

namespace ebb {
namespace {

struct ListParams {
  int num_arrays = 1;
  bool init_output;
};

Names array_names(const ListParams& p) {
  Names names;
  for (int i = 0; i < p.num_arrays; ++i) names.push_back("array_" + std::to_string(i));
  return names;
}

// A float32 vector with the sum of `term` over each array.
Value totals(const Call& call, Expr (*term)(const Expr& x)) {
  Values parts;
  for (const Value& array : call.inputs) {
    const Value x = cast(stop_gradient(array), working_type(array.dtype()));
    parts.push_back(reshape(cast(sum(term(x), all_axes(x.rank())), DType::float32), {1}));
  }
  return concat(parts, 0);
}

const Registered multi_sum_sq = define<ListParams>("multi_sum_sq", "Gives the sum of squares of each array.")
                                    .variadic("data", "num_arrays", &ListParams::num_arrays)
                                    .list_inputs(array_names)
                                    .types(output_type_is<DType::float32>)
                                    .lower([](const Call& call) { return totals(call, square); });

Value are_finite(const ListParams& p, const Call& call) {
  // x * 0 is NaN unless x is finite.
  Value verdict = equal(sum(totals(call, [](const Expr& x) { return x * 0; }), {0}), 0);
  if (p.init_output) return verdict;
  require(!call.destinations.empty(),
          "init_output=False needs an array as `out`, which holds the verdict so far");
  return verdict * call.destinations[0];
}

void define_all_finite(bool takes_several) {
  auto definition = define<ListParams>(takes_several ? "multi_all_finite" : "all_finite",
                                       "Gives 1 if every element is finite, and otherwise 0.");
  takes_several ? definition.variadic("data", "num_arrays", &ListParams::num_arrays).list_inputs(array_names)
                : definition.inputs("data");
  definition.param("init_output", &ListParams::init_output, "1")
      .reads_destinations()
      .types(output_type_is<DType::float32>)
      .lower(are_finite);
}

const Registered all_finites = define_each({false, true}, define_all_finite);

const Registered reset_arrays =
    define<ListParams>("reset_arrays", "Sets every element of the arrays to zero.")
        .variadic("data", "num_arrays", &ListParams::num_arrays)
        .list_inputs(array_names)
        .auxiliary_if([](size_t /*input*/) { return true; })
        .outputs()
        .types([](Inference& /*node*/) {})
        .lower([](const Call& call) {
          for (size_t i = 0; i < call.size(); ++i) {
            call.write(static_cast<int>(i), full_like(call[i], 0));
          }
          return Values();
        });

}  // namespace
}  // namespace ebb
