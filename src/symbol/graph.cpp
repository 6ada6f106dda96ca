#include "symbol/graph.h"

#include <unordered_map>

namespace ebb {

Graph::Graph(const Symbol& symbol, Labels labels) {
  const std::vector<std::shared_ptr<Node>> nodes = symbol.nodes();
  const auto is_read = [&](const Node& node, size_t input) {
    return labels == Labels::keep || !node.operation->is_label(input);
  };

  // Holds the nodes that are needed, and then the first entry of each.
  std::unordered_map<const Node*, int> first_entry;
  for (const Entry& output : symbol.outputs) first_entry[output.node.get()] = no_entry;
  for (size_t at = nodes.size(); at-- > 0;) {
    const Node& node = *nodes[at];
    if (!first_entry.contains(&node)) continue;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (is_read(node, i)) first_entry[node.inputs[i].node.get()] = no_entry;
    }
  }

  const auto number = [&](const Entry& entry) { return first_entry.at(entry.node.get()) + entry.index; };
  items.reserve(first_entry.size());
  for (const std::shared_ptr<Node>& node : nodes) {
    const auto found = first_entry.find(node.get());
    if (found == first_entry.end()) continue;
    const auto index = static_cast<int>(items.size());
    Item& item = items.emplace_back(Item{node, {}, static_cast<int>(producer.size())});
    found->second = item.first_output;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      item.inputs.push_back(is_read(*node, i) ? number(node->inputs[i]) : no_entry);
      if (item.inputs.back() != no_entry) last_use[item.inputs.back()] = index;
    }
    producer.resize(producer.size() + node->output_count(), index);
    last_use.resize(producer.size(), index);
    if (node->is_variable()) variables.push_back(index);
  }
  for (const Entry& output : symbol.outputs) {
    outputs.push_back(number(output));
    last_use[outputs.back()] = static_cast<int>(items.size());
  }
}

}  // namespace ebb
