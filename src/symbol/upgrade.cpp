#include "symbol/upgrade.h"

#include <algorithm>
#include <utility>

#include "symbol/attributes.h"

namespace ebb {
namespace {

std::string hidden(std::string_view key) { return "__" + std::string(key) + "__"; }

// The name that 1.9.1 has for an operator that was moved or renamed, or else the name itself.
std::string current_name(const std::string& name) {
  if (find_operator(name) != nullptr) return name;
  // Detection models brought their own operators before MXNet took those into contrib.
  std::string candidate = "_contrib_" + name;
  // 2.0 moved the rest of the "_np_" operators to "_npi_".
  if (name.starts_with("_npi_")) candidate = "_np_" + name.substr(5);
  return find_operator(candidate) != nullptr ? candidate : name;
}

bool has_value(const Attributes& attributes, std::string_view key, std::string_view value) {
  const std::string* found = find_attribute(attributes, key);
  return found != nullptr && *found == value;
}

void drop(Attributes& attributes, std::string_view key) {
  std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.key == key; });
}

}  // namespace

void upgrade_record(GraphFile::Record& record, int saved_by) {
  Attributes& attributes = record.attributes;
  for (Attribute& attribute : attributes) {
    if (std::ranges::find(hidden_keys, attribute.key) != hidden_keys.end())
      attribute.key = hidden(attribute.key);
  }
  if (record.is_variable()) return;

  // MXNet quirk: Pooling without a convention rounds down, even in a file from 0.7, which rounded up.

  // Before 0.9.5, -1 stood for all axes.
  if (saved_by < 905 && (record.op == "argmax" || record.op == "argmin") &&
      has_value(attributes, "axis", "-1")) {
    drop(attributes, "axis");
  }
  record.op = current_name(record.op);
}

void upgrade_inputs(Node& node, const Operation& operation) {
  for (std::string_view key : hidden_keys) {
    const std::string suffix = "_" + std::string(key);
    if (std::ranges::none_of(node.attributes, [&](const Attribute& a) { return a.key.ends_with(suffix); }))
      continue;
    const Names roles = operation.input_names();
    for (size_t i = 0; i < std::min({roles.size(), node.inputs.size(), operation.op().input_names.size()});
         ++i) {
      const std::string* value = find_attribute(node.attributes, roles[i] + suffix);
      if (value == nullptr || !node.inputs[i].node->is_variable()) continue;
      node.inputs[i].node->attributes.push_back({hidden(key), *value});
      drop(node.attributes, roles[i] + suffix);
    }
  }

  if (std::cmp_equal(node.inputs.size(), operation.input_count())) return;
  const Names roles = operation.input_names();
  for (size_t i = node.inputs.size(); i < roles.size(); ++i) {
    auto variable = std::make_shared<Node>();
    variable->name = node.name.empty() ? roles[i] : node.name + "_" + roles[i];
    node.inputs.push_back({std::move(variable), 0});
  }
}

}  // namespace ebb
