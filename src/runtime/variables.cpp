#include "runtime/variables.h"

#include <unordered_map>
#include <unordered_set>

namespace ebb {
namespace {

// Hints are advice from whoever saved the graph, so one that cannot be read is passed over.
TensorType hinted_type(const Node& node) {
  TensorType type;
  try {
    if (const std::string* shape = find_attribute(node.attributes, "__shape__")) {
      Dims dims;
      parse_attribute(*shape, dims);
      type.shape = Shape::from_legacy(dims);
    }
    if (const std::string* dtype = find_attribute(node.attributes, "__dtype__")) {
      int code = 0;
      parse_attribute(*dtype, code);
      type.dtype = dtype_from_code(code);
    }
  } catch (const Error&) {
    return type;
  }
  return type;
}

bool names_a_weight(std::string_view operand) {
  return operand == "weight" || operand == "bias" || operand == "gamma" || operand == "beta" ||
         operand == "parameters";
}

// The nodes whose values reach an output other than by way of a label or a loss.
std::unordered_set<const Node*> predicting_nodes(const Symbol& symbol,
                                                 std::span<const std::shared_ptr<Node>> nodes) {
  std::unordered_set<const Node*> predicting;
  for (const Entry& output : symbol.outputs) predicting.insert(output.node.get());
  for (size_t at = nodes.size(); at-- > 0;) {
    const Node& node = *nodes[at];
    if (node.is_variable() || node.operation->op().is_loss || !predicting.contains(&node)) continue;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!node.operation->is_label(i)) predicting.insert(node.inputs[i].node.get());
    }
  }
  return predicting;
}

}  // namespace

std::vector<VariableInfo> survey_variables(const Symbol& symbol) {
  const std::vector<std::shared_ptr<Node>> nodes = symbol.nodes();
  const std::unordered_set<const Node*> predicting = predicting_nodes(symbol, nodes);
  std::vector<VariableInfo> variables;
  std::unordered_map<std::string_view, size_t> position;
  std::unordered_set<std::string_view> must_be_given;
  for (const std::shared_ptr<Node>& node : nodes) {
    if (node->is_variable()) {
      if (position.emplace(node->name, variables.size()).second) {
        variables.push_back({.name = node->name, .type = hinted_type(*node)});
      }
      variables[position[node->name]].learned |= find_attribute(node->attributes, "__init__") != nullptr;
      const bool named_label = node->name.ends_with("label") || node->name.starts_with("label");
      if (predicting.contains(node.get()) && !named_label) must_be_given.insert(node->name);
      continue;
    }
    const Names operands = node->operation->input_names();
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const Node& input = *node->inputs[i].node;
      if (!input.is_variable()) continue;
      VariableInfo& variable = variables[position[input.name]];
      variable.auxiliary |= node->operation->is_auxiliary(i);
      variable.learned |= variable.auxiliary || names_a_weight(operands[i]);
      if (i == 0 && operands.size() > 1 && names_a_weight(operands[1])) must_be_given.insert(input.name);
    }
  }
  for (VariableInfo& variable : variables) {
    if (!variable.learned && !must_be_given.contains(variable.name))
      variable.role = VariableInfo::Role::label;
  }
  return variables;
}

}  // namespace ebb
