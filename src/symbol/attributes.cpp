#include "symbol/attributes.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "symbol/subgraph.h"

namespace ebb {
namespace {

bool is_hidden_key(std::string_view key) { return std::ranges::find(hidden_keys, key) != hidden_keys.end(); }

// In the form that mx.init reads, or null.
const char* default_initializer(std::string_view op, size_t input) {
  constexpr const char* zero = R"(["zero", {}])";
  if (op.find("BatchNorm") != std::string_view::npos) {
    if (input == 3) return zero;
    if (input == 4) return R"(["one", {}])";
  }
  if (input != 1) return nullptr;
  if (op == "UpSampling") return R"(["bilinear", {}])";
  if (op == "LeakyReLU") return R"(["Constant", {"value": 0.25}])";
  return op == "IdentityAttachKLSparseReg" ? zero : nullptr;
}

}  // namespace

std::string stored_key(std::string_view key) {
  if (is_hidden_key(key)) return text("__{}__", key);
  for (const std::string_view hidden : hidden_keys) {
    if (!key.ends_with(hidden)) continue;
    fail("attribute {} is no longer supported. Make that input a variable, and give it '{}'", quote(key),
         hidden);
  }
  return std::string(key);
}

void set_attribute(Attributes& attributes, std::string_view key, std::string_view value) {
  Attribute attribute{std::string(key), std::string(value)};
  attributes.reserve(attributes.size() + 1);
  std::erase_if(attributes, [&](const Attribute& old) { return old.key == attribute.key; });
  attributes.push_back(std::move(attribute));
}

Attributes sorted_attributes(const Attributes& attributes) {
  std::map<std::string_view, const Attribute*> last;
  for (const Attribute& attribute : attributes) last[attribute.key] = &attribute;
  Attributes sorted;
  sorted.reserve(last.size());
  for (const auto& [key, attribute] : last) sorted.push_back(*attribute);
  return sorted;
}

Attributes listed_attributes(const Attributes& attributes) {
  Attributes listed;
  for (const Attribute& attribute : sorted_attributes(attributes)) {
    if (is_subgraph_key(attribute.key)) continue;
    listed.push_back(attribute);
    const std::string& key = attribute.key;
    if (key.size() <= 4 || !key.starts_with("__") || !key.ends_with("__")) continue;
    std::string bare = key.substr(2, key.size() - 4);
    if (is_hidden_key(bare)) listed.push_back({std::move(bare), attribute.value});
  }
  return listed;
}

std::shared_ptr<Node> sole_node(const Symbol& symbol) {
  if (symbol.outputs.empty()) return nullptr;
  const std::shared_ptr<Node>& first = symbol.outputs[0].node;
  return std::ranges::all_of(symbol.outputs, [&](const Entry& entry) { return entry.node == first; })
             ? first
             : nullptr;
}

std::optional<std::string> symbol_attribute(const Symbol& symbol, std::string_view key) {
  const std::shared_ptr<Node> node = sole_node(symbol);
  if (!node) return std::nullopt;
  if (key == "name") return node->name;
  if (key == "op_name") return node->operation ? node->operation->op().name : "null";
  if (key == "_value_index") {
    std::string list;
    for (const Entry& entry : symbol.outputs) list += text("{}{}", list.empty() ? "" : ", ", entry.index);
    return list;
  }
  const std::string* value = find_attribute(node->attributes, key);
  if (value == nullptr && is_hidden_key(key)) value = find_attribute(node->attributes, stored_key(key));
  if (value == nullptr) return std::nullopt;
  return *value;
}

void set_default_initializers(const Node& node) {
  if (!node.operation) return;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    Node& input = *node.inputs[i].node;
    const char* initializer = default_initializer(node.operation->op().name, i);
    if (initializer == nullptr || !input.is_variable()) continue;
    if (find_attribute(input.attributes, "__init__") == nullptr) {
      input.attributes.push_back({"__init__", initializer});
    }
  }
}

Names monitored_input_names(const Node& node) {
  // MXNet quirk: of the operators that can have only one input, just these keep its name.
  constexpr std::string_view named =
      " Dropout L2Normalization LRN MakeLoss Pad Pooling SliceChannel SwapAxis depth_to_space "
      "diag im2col log_softmax one_hot repeat reverse space_to_depth squeeze tile ";
  if (!node.operation) return {};
  const Operator& op = node.operation->op();
  const bool has_one = op.input_names.size() == 1 && op.count_parameter == nullptr && !op.list_inputs;
  if (has_one && named.find(" " + op.name + " ") == std::string_view::npos) return {"input0"};
  return node.operation->input_names();
}

}  // namespace ebb
