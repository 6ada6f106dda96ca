#include "ops/sparse/storage.h"

#include <map>

#include "base/immortal.h"
#include "trace/tape.h"

namespace ebb {
namespace {

struct Rules {
  std::map<std::string, StorageRule, std::less<>> by_name;
};

const StorageRule& rule_for(const Operation& operation) {
  auto& rules = immortal<Rules>().by_name;
  const auto found = rules.find(operation.op().name);
  return found != rules.end() ? found->second : immortal<StorageRule>();
}

// A leaf while a lowering is differentiated by itself. Afterwards gradients of a higher order pass through.
class Boundary final : public TapeNode {
 public:
  Boundary(const Edge& edge, size_t position) : TapeNode({edge}, 1), input(position) {}
  bool is_leaf() const override { return closed; }
  Values differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& /*self*/) override {
    return {backward.gradient()};
  }

  const size_t input;
  bool closed = true;
};

// MXNet quirk: it refuses sparse inputs with a fixed gamma.
const Registered batch_norm = define_storage(
    "BatchNorm", {.output = [](const StorageSite& site, size_t /*output*/) {
      const bool is_dense = std::ranges::count(site.inputs, StorageType::dense) == std::ssize(site.inputs);
      require(is_dense || !site.param<bool>("fix_gamma"), "sparse inputs need fix_gamma=False");
      return StorageType::dense;
    }});

}  // namespace

std::string_view StorageSite::param_text(std::string_view name) const {
  if (const std::string* given = find_attribute(attributes, name)) return *given;
  for (const Parameter& parameter : operation.op().parameters) {
    if (name == parameter.name && parameter.default_text != nullptr) return parameter.default_text;
  }
  fail("parameter {} is missing", quote(name));
}

StorageType StorageSite::common() const {
  const bool agree = !inputs.empty() && std::ranges::count(inputs, inputs[0]) == std::ssize(inputs);
  return agree ? inputs[0] : StorageType::dense;
}

Registered define_storage(std::string_view names, const StorageRule& rule) {
  for (std::string& name : split_words(names)) immortal<Rules>().by_name.emplace(std::move(name), rule);
  return {};
}

bool asks_for_sparse(const Operator& op, const Attributes& attributes, bool differentiates) {
  using namespace std::string_view_literals;
  for (const auto& [key, value] : attributes) {
    if (key == "stype"sv || key == "forward_stype"sv) {
      return value.find("csr") != std::string::npos || value.find("row_sparse") != std::string::npos;
    }
    if (differentiates && key == "sparse_grad"sv && op.name == "Embedding"sv) {
      bool is_sparse = false;
      parse_attribute(value, is_sparse);
      return is_sparse;
    }
  }
  return differentiates && op.name == "_contrib_SparseEmbedding"sv;
}

StorageType output_storage(const StorageSite& site, size_t output) {
  const StorageRule& rule = rule_for(site.operation);
  return rule.output ? rule.output(site, output) : StorageType::dense;
}

StorageType gradient_storage(const StorageSite& site, size_t input, StorageType incoming) {
  const StorageRule& rule = rule_for(site.operation);
  return rule.gradient ? rule.gradient(site, input, incoming) : StorageType::dense;
}

Values lower_with_storage(const Operation& operation, const Attributes& attributes, const Call& call,
                          std::optional<StorageType> destination) {
  SmallVector<StorageType, 8> storages;
  for (const Value& input : call.inputs) storages.push_back(storage_of(input));
  const StorageSite site{operation, attributes, storages, destination};
  if (const StorageRule& rule = rule_for(operation); rule.lower) {
    if (Values results = rule.lower(site, call); !results.empty()) return results;
  }
  Values results = operation.lower(call);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = to_storage(results[i], output_storage(site, i));
  }
  return results;
}

Values dense_gradients(const Operation& operation, std::span<const Value> inputs, const Backward& backward) {
  std::vector<std::shared_ptr<Boundary>> boundaries;
  Values bounded(inputs.begin(), inputs.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    boundaries.push_back(std::make_shared<Boundary>(inputs[i].edge(), i));
    if (backward.wants(i) || inputs[i].edge()) bounded[i] = inputs[i].with_edge({boundaries.back()});
  }
  std::optional<Tape> tape;
  if (!Tracer::current().is_taping()) tape.emplace();
  const Head head{operation.lower({bounded})[0].edge(), backward.gradient()};
  tape.reset();

  Values gradients(inputs.size());
  ebb::backward(
      {&head, 1}, true,
      [&](const TapeNode& leaf) { return backward.wants(dynamic_cast<const Boundary&>(leaf).input); },
      [&](TapeNode& leaf, Value gradient) {
        gradients[dynamic_cast<Boundary&>(leaf).input] = std::move(gradient);
      });
  for (const auto& boundary : boundaries) boundary->closed = false;
  return gradients;
}

Values differentiable(const Operation& operation, std::span<const Value> inputs, const Value& result,
                      SparseGradient shortcut) {
  if (!needs_gradient(inputs)) return {stop_gradient(result)};
  return with_gradient(inputs, {&result, 1}, inputs,
                       [operation, shortcut = std::move(shortcut)](const Backward& backward) {
                         if (shortcut && !Tracer::current().is_taping()) {
                           if (Values gradients = shortcut(backward); !gradients.empty()) return gradients;
                         }
                         return dense_gradients(operation, backward.saved, backward);
                       });
}

Value without_elements(const Value& input) {
  return sparse_zeros(input.type(), StorageType::row_sparse).with_edge(input.edge());
}

}  // namespace ebb
