// Copies, and elementwise operators that keep zeros: their dense lowering runs on the stored elements alone.
#include <algorithm>

#include "ops/sparse/storage.h"

namespace ebb {
namespace {

constexpr StorageType dense = StorageType::dense;

using Output = std::function<StorageType(const StorageSite& site)>;

// Where the result may be other than zero.
enum class Support : uint8_t { first_sparse, any_input, every_input };

// Whether a zero in the incoming gradient gives a zero, which an infinite slope would make NaN.
enum class Slope : uint8_t { constant, finite, unbounded };

const Value& first_sparse(const Call& call) {
  return *std::ranges::find_if(call.inputs, [](const Value& input) { return input.sparse() != nullptr; });
}

IndexList support_of(const Call& call, Support support) {
  IndexList places = stored_places(call[0]);
  for (const Value& input : call.inputs.subspan(1)) {
    const IndexList others = stored_places(input);
    IndexList merged;
    if (support == Support::any_input) {
      std::ranges::set_union(places, others, std::back_inserter(merged));
    } else {
      std::ranges::set_intersection(places, others, std::back_inserter(merged));
    }
    places = std::move(merged);
  }
  return places;
}

Values operands_at(std::span<const Value> inputs, const Value& model, IndexSpan places) {
  Values operands;
  for (const Value& input : inputs)
    operands.push_back(values_at(input, storage_of(model), model.shape(), places));
  return operands;
}

// The gradients are stored where the incoming one is.
Values stored_gradients(const Operation& operation, const Backward& backward) {
  const Value& incoming = backward.gradient();
  const auto has_its_shape = [&](const Value& input) { return input.shape() == incoming.shape(); };
  if (!incoming.sparse() || !std::ranges::all_of(backward.saved, has_its_shape)) return {};
  const Value stored = stored_values(incoming);
  if (stored.elements() == 0) return Values(backward.saved.size());
  const Values operands = operands_at(backward.saved, incoming, stored_places(incoming));
  Values gradients = dense_gradients(operation, operands, {{&stored, 1}, {}, backward.wanted});
  for (Value& gradient : gradients) {
    if (gradient) gradient = with_values(incoming, gradient);
  }
  return gradients;
}

Value apply_to_stored(const StorageSite& site, const Call& call, Support support) {
  const Value& model = first_sparse(call);
  const auto apply = [&](const Values& operands) {
    return site.operation.lower({operands, {}, call.training})[0];
  };
  if (call.size() == 1) return with_values(model, apply({stored_values(model)}));
  const bool merges = support != Support::first_sparse && site.common() != dense;
  const IndexList places = merges ? support_of(call, support) : stored_places(model);
  return from_places(storage_of(model), model.shape(), places,
                     apply(operands_at(call.inputs, model, places)));
}

StorageRule pointwise(const Output& output, Slope slope, Support support = Support::first_sparse) {
  const auto lower = [=](const StorageSite& site, const Call& call) -> Values {
    if (output(site) == dense) return {};
    const Shape& shape = first_sparse(call).shape();
    const auto fits = [&](const Value& input) { return broadcast_shapes(shape, input.shape()) == shape; };
    if (!std::ranges::all_of(call.inputs, fits)) return {};
    SparseGradient shortcut;
    if (slope != Slope::unbounded) {
      shortcut = [operation = site.operation](const Backward& backward) {
        return stored_gradients(operation, backward);
      };
    }
    return differentiable(site.operation, call.inputs, apply_to_stored(site, call, support),
                          std::move(shortcut));
  };
  const auto gradient = [=](const StorageSite& site, size_t /*input*/, StorageType incoming) {
    return slope == Slope::constant || (slope == Slope::finite && incoming == site.common()) ? incoming
                                                                                             : dense;
  };
  return {[output](const StorageSite& site, size_t /*output*/) { return output(site); }, lower, gradient};
}

// MXNet quirk: for some operators simple_bind makes a dense gradient where a sparse one would do.
StorageRule with_dense_gradient(StorageRule rule) {
  rule.gradient = nullptr;
  return rule;
}

StorageType common(const StorageSite& site) { return site.common(); }
StorageType of_first(const StorageSite& site, size_t /*output*/) { return site.inputs[0]; }
StorageType as_incoming(const StorageSite& /*site*/, size_t /*input*/, StorageType incoming) {
  return incoming;
}

// ---- One array

const Registered linear = define_storage(
    "negative _mul_scalar _div_scalar _scatter_plus_scalar _scatter_minus_scalar "
    "_contrib_round_ste _contrib_sign_ste _contrib_gradientmultiplier",
    pointwise(common, Slope::constant));

const Registered simple =
    define_storage("abs sign square relu floor ceil trunc fix round rint", pointwise(common, Slope::finite));

const Registered smooth =
    define_storage("expm1 log1p sin tan arcsin arctan sinh tanh arcsinh arctanh degrees radians",
                   with_dense_gradient(pointwise(common, Slope::finite)));

const Registered roots = define_storage("sqrt cbrt", pointwise(common, Slope::unbounded));

// Operators that keep zeros only with some numbers.
struct WithNumber {
  const char* names;
  bool (*keeps_zero)(double scalar);
};

constexpr WithNumber with_numbers[] = {
    {"_plus_scalar _minus_scalar _not_equal_scalar", [](double scalar) { return scalar == 0; }},
    {"_equal_scalar", [](double scalar) { return scalar != 0; }},
    {"_greater_scalar", [](double scalar) { return scalar >= 0; }},
    {"_greater_equal_scalar", [](double scalar) { return scalar > 0; }},
    {"_lesser_scalar", [](double scalar) { return scalar <= 0; }},
    {"_lesser_equal_scalar", [](double scalar) { return scalar < 0; }},
};

const Registered numbers = define_each(with_numbers, [](const WithNumber& row) {
  const auto output = [&row](const StorageSite& site) {
    return row.keeps_zero(site.param<double>("scalar")) ? site.inputs[0] : dense;
  };
  define_storage(row.names, pointwise(output, Slope::constant));
});

StorageType clip_output(const StorageSite& site) {
  return site.param<double>("a_min") <= 0 && site.param<double>("a_max") >= 0 ? site.inputs[0] : dense;
}

StorageType quadratic_output(const StorageSite& site) {
  return site.inputs[0] == StorageType::csr && site.param<double>("c") == 0 ? StorageType::csr : dense;
}

const Registered clip = define_storage("clip", pointwise(clip_output, Slope::finite));
const Registered quadratic = define_storage("_contrib_quadratic", pointwise(quadratic_output, Slope::finite));

// ---- Several arrays

StorageType product_output(const StorageSite& site) {
  if (site.inputs[0] == dense) return site.inputs[1];
  return site.inputs[1] == dense ? site.inputs[0] : site.common();
}

StorageType scaled_output(const StorageSite& site) {
  return site.inputs[0] == StorageType::csr && site.inputs[1] == dense ? StorageType::csr : dense;
}

StorageType stored_quotient_output(const StorageSite& site) {
  return site.inputs[0] == StorageType::row_sparse ? StorageType::row_sparse : dense;
}

const Registered sums = define_storage("elemwise_add elemwise_sub _grad_add",
                                       pointwise(common, Slope::constant, Support::any_input));
const Registered extremes =
    define_storage("_maximum _minimum", pointwise(common, Slope::finite, Support::any_input));
const Registered hypotenuse =
    define_storage("_hypot", pointwise(common, Slope::unbounded, Support::any_input));
const Registered product = define_storage(
    "elemwise_mul", with_dense_gradient(pointwise(product_output, Slope::finite, Support::every_input)));
const Registered scaled =
    define_storage("broadcast_mul broadcast_div", pointwise(scaled_output, Slope::unbounded));
const Registered stored_quotient =
    define_storage("_scatter_elemwise_div", pointwise(stored_quotient_output, Slope::unbounded));

StorageType sum_output(const StorageSite& site, size_t /*output*/) {
  return site.common() == StorageType::row_sparse ? StorageType::row_sparse : dense;
}

Values lower_sum(const StorageSite& site, const Call& call) {
  if (sum_output(site, 0) == dense) return {};
  const Value total = stop_gradient(sparse_sum(call.inputs));
  return with_gradient(call.inputs, {&total, 1}, {}, [](const Backward& backward) {
    return Values(backward.wanted.size(), backward.gradient());
  });
}

const Registered add_n = define_storage("add_n", {sum_output, lower_sum, as_incoming});

// ---- Copies and zeros

// An operator whose result is its first input, in the storage that `output` gives.
StorageRule converting(StorageType (*output)(const StorageSite& site, size_t output)) {
  const auto lower = [output](const StorageSite& site, const Call& call) -> Values {
    const DType dtype = call.inferred_outputs.empty() ? DType::unknown : call.inferred_outputs[0].dtype;
    return {to_storage(cast_stored(call[0], type_or(dtype, call[0].dtype())), output(site, 0))};
  };
  return {output, lower, as_incoming};
}

StorageType named_storage(const StorageSite& site, size_t /*output*/) {
  const auto name = site.param<std::string>("stype");
  return name == "csr" ? StorageType::csr : name == "row_sparse" ? StorageType::row_sparse : dense;
}

StorageType of_destination(const StorageSite& site, size_t /*output*/) {
  return site.destination.value_or(site.common());
}

StorageType of_input(const StorageSite& site, size_t input, StorageType /*incoming*/) {
  return site.inputs[input];
}

Values lower_zeros(const StorageSite& site, const Call& call) {
  const StorageType storage = of_destination(site, 0);
  if (storage == dense) return {};
  return {sparse_zeros(call.inputs.empty() ? call.inferred_outputs[0] : call[0].type(), storage)};
}

const Registered cast_storage = define_storage("cast_storage", converting(named_storage));
const Registered copies = define_storage("_copy _copyto", converting(of_destination));
const Registered copy_like =
    define_storage("_identity_with_attr_like_rhs",
                   converting([](const StorageSite& site, size_t /*output*/) { return site.inputs[1]; }));
const Registered zeros =
    define_storage("_zeros _zeros_without_dtype zeros_like", {of_destination, lower_zeros, of_input});
const Registered loss = define_storage("make_loss", {.output = of_first});
const Registered blocked = define_storage(
    "BlockGrad",
    {of_first, [](const StorageSite& /*site*/, const Call& call) { return Values{stop_gradient(call[0])}; },
     of_input});

}  // namespace
}  // namespace ebb
