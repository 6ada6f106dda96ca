#include "symbol/compose.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "symbol/attributes.h"

namespace ebb {
namespace {

void require_variable_states(const Node& node, const Operation& operation) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!operation.is_auxiliary(i) || node.inputs[i].node->is_variable()) continue;
    fail("{} is a state that the operator writes to, so it must be a variable", node.describe_input(i));
  }
}

// One entry for each role, which is empty if none was given.
std::vector<Entry> match(const Names& roles, const Arguments& arguments) {
  if (arguments.keys.empty()) {
    if (arguments.entries.size() > roles.size()) {
      fail("it was given {} inputs, but takes {}{}", arguments.entries.size(), roles.size(),
           roles.empty() ? "" : ": " + quote_list(roles));
    }
    std::vector<Entry> inputs = arguments.entries;
    inputs.resize(roles.size());
    return inputs;
  }
  std::vector<Entry> inputs(roles.size());
  for (size_t i = 0; i < arguments.keys.size(); ++i) {
    const auto role = std::ranges::find(roles, arguments.keys[i]);
    if (role != roles.end()) {
      inputs[role - roles.begin()] = arguments.entries[i];
    } else {
      fail("it has no input {}. With these parameters it takes {}", quote(arguments.keys[i]),
           roles.empty() ? "none" : quote_list(roles));
    }
  }
  return inputs;
}

}  // namespace

Symbol variable_symbol(std::string name) {
  const auto node = std::make_shared<Node>();
  node->name = std::move(name);
  return outputs_of(node);
}

Symbol operator_symbol(const Operator& op, Attributes attributes) {
  const auto node = std::make_shared<Node>();
  try {
    for (Attribute& attribute : attributes) attribute.key = stored_key(attribute.key);
    refuse_unknown_attributes(op, attributes);
    node->operation.emplace(op, attributes, 1);
  } catch (Error& error) {
    if (!op.is_missing) error.locate(op.name);
    throw;
  }
  node->attributes = std::move(attributes);
  return outputs_of(node);
}

Symbol outputs_of(const std::shared_ptr<Node>& node) {
  Symbol symbol;
  const int count = node->operation ? node->operation->visible_output_count() : 1;
  for (int index = 0; index < count; ++index) symbol.outputs.push_back({node, index});
  return symbol;
}

bool is_unapplied(const Node& node) { return !node.is_variable() && node.inputs.empty(); }

void set_input_count(Node& node, size_t count) {
  if (!node.operation) return;
  const Operator& op = node.operation->op();
  if (op.count_parameter == nullptr || find_attribute(node.attributes, op.count_parameter) != nullptr) return;
  try {
    node.operation = Operation(op, node.attributes, count);
  } catch (Error& error) {
    error.locate(node.describe());
    throw;
  }
  node.attributes.push_back({op.count_parameter, std::to_string(count)});
}

void connect(Node& node, const Arguments& arguments) {
  if (!node.operation) fail("{} takes no inputs", node.describe());
  try {
    const Names roles = node.operation->input_names();
    node.inputs = match(roles, arguments);
    for (size_t i = 0; i < roles.size(); ++i) {
      if (node.inputs[i].node) continue;
      node.inputs[i] = variable_symbol(node.name.empty() ? roles[i] : node.name + "_" + roles[i]).outputs[0];
      // MXNet quirk: the variable gets all of the operator's attributes, parameters included.
      node.inputs[i].node->attributes = node.attributes;
    }
    require_variable_states(node, *node.operation);
  } catch (Error& error) {
    error.locate(node.describe());
    throw;
  }
  set_default_initializers(node);
}

Symbol substitute(const Symbol& symbol, const Arguments& arguments) {
  require(arguments.keys.size() == arguments.entries.size(),
          "the variables of a graph can be replaced only by name, and not by position");
  std::unordered_map<std::string_view, const Entry*> given;
  for (size_t i = 0; i < arguments.keys.size(); ++i) given[arguments.keys[i]] = &arguments.entries[i];

  // An index below zero stands for a copy of the whole node.
  std::unordered_map<const Node*, Entry> replaced;
  const auto redirect = [&](Entry& entry) {
    const auto found = replaced.find(entry.node.get());
    if (found == replaced.end()) return;
    entry = {found->second.node, found->second.index < 0 ? entry.index : found->second.index};
  };
  const auto is_replaced = [&](const Entry& entry) { return replaced.contains(entry.node.get()); };
  Names variables;
  for (const std::shared_ptr<Node>& node : symbol.nodes()) {
    if (!node->operation) {
      variables.push_back(node->name);
      if (const auto found = given.find(node->name); found != given.end()) {
        replaced[node.get()] = *found->second;
      }
    } else if (std::ranges::any_of(node->inputs, is_replaced)) {
      const auto copy = std::make_shared<Node>(*node);
      for (Entry& input : copy->inputs) redirect(input);
      require_variable_states(*copy, *node->operation);
      replaced[node.get()] = {copy, -1};
    }
  }
  for (const std::string& key : arguments.keys) {
    if (std::ranges::find(variables, key) != variables.end()) continue;
    fail("the graph has no variable {}. It has {}", quote(key),
         variables.empty() ? "none" : quote_list(variables, 32));
  }
  Symbol result = symbol;
  for (Entry& output : result.outputs) redirect(output);
  return result;
}

Symbol children_of(const Symbol& symbol) {
  Symbol children;
  std::unordered_set<const Node*> seen;
  for (const Entry& output : symbol.outputs) {
    if (!seen.insert(output.node.get()).second) continue;
    children.outputs.insert(children.outputs.end(), output.node->inputs.begin(), output.node->inputs.end());
  }
  return children;
}

std::vector<Variable> variables_of(const Symbol& symbol) {
  std::vector<Variable> variables;
  std::unordered_set<const Node*> written;
  for (const std::shared_ptr<Node>& node : symbol.nodes()) {
    if (!node->operation) {
      variables.push_back({node, false});
      continue;
    }
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (node->operation->is_auxiliary(i)) written.insert(node->inputs[i].node.get());
    }
  }
  for (Variable& variable : variables) variable.is_auxiliary = written.contains(variable.node.get());
  return variables;
}

}  // namespace ebb
