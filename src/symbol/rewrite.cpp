#include "symbol/rewrite.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "symbol/attributes.h"
#include "symbol/probe.h"

namespace ebb {
namespace {

bool have_same_attributes(const Node& a, const Node& b) {
  return std::ranges::equal(
      sorted_attributes(a.attributes), sorted_attributes(b.attributes),
      [](const Attribute& x, const Attribute& y) { return x.key == y.key && x.value == y.value; });
}

// For each item, the first one that computes the same.
std::vector<int> find_originals(const Graph& graph, std::span<const TensorType> entries) {
  // Comparing a node with each of thousands that read the same inputs would take too long.
  constexpr size_t most_candidates = 64;
  std::vector<int> originals(graph.items.size());
  std::map<std::pair<const Operator*, std::vector<int>>, std::vector<int>> candidates;
  for (size_t index = 0; index < originals.size(); ++index) {
    const Graph::Item& item = graph.items[index];
    originals[index] = static_cast<int>(index);
    if (!item.node->operation || item.inputs.empty()) continue;
    // Each loss adds a gradient of its own.
    const Operator& op = item.node->operation->op();
    if (op.is_loss || op.label_inputs != 0) continue;
    std::vector<int> inputs;
    for (const int entry : item.inputs) {
      const int producer = graph.producer[entry];
      inputs.push_back(entry - graph.items[producer].first_output +
                       graph.items[originals[producer]].first_output);
    }
    std::vector<int>& alike = candidates[{&op, std::move(inputs)}];
    const auto same = std::ranges::find_if(
        alike, [&](int other) { return have_same_attributes(*graph.items[other].node, *item.node); });
    if (same == alike.end()) {
      if (alike.size() < most_candidates) alike.push_back(originals[index]);
    } else if (is_pure(item, entries, true)) {
      originals[index] = *same;
    }
  }
  return originals;
}

// MXNet quirk: an output that has become the same as another is told apart by a copy.
void separate_outputs(Symbol& symbol) {
  const Operator* copy = find_operator("_copy");
  std::set<std::pair<const Node*, int>> seen;
  int copies = 0;
  for (Entry& output : symbol.outputs) {
    if (seen.emplace(output.node.get(), output.index).second) continue;
    const auto node = std::make_shared<Node>();
    node->name = text("{}_{}_copy", output.node->name, copies++);
    node->operation.emplace(*copy, node->attributes, 1);
    node->inputs = {output};
    output = {node, 0};
  }
}

}  // namespace

Symbol rewrite(const Symbol& symbol, Replace replace) {
  const std::vector<std::shared_ptr<Node>> nodes = symbol.nodes();
  std::unordered_map<const Node*, size_t> first_entry(nodes.size());
  std::vector<Entry> entries;
  const auto redirect = [&](Entry& entry) {
    entry = entries[first_entry.at(entry.node.get()) + entry.index];
  };
  for (const std::shared_ptr<Node>& node : nodes) {
    const auto copy = std::make_shared<Node>(*node);
    for (Entry& input : copy->inputs) redirect(input);
    first_entry.emplace(node.get(), entries.size());
    for (int index = 0; index < node->output_count(); ++index) entries.push_back(replace(*node, copy, index));
  }
  Symbol result = symbol;
  for (Entry& output : result.outputs) redirect(output);
  return result;
}

Symbol deep_copy(const Symbol& symbol) {
  return rewrite(symbol, [](const Node& /*original*/, const std::shared_ptr<Node>& copy, int index) {
    return Entry{copy, index};
  });
}

Symbol without_amp_casts(const Symbol& symbol) {
  return rewrite(symbol, [](const Node& original, const std::shared_ptr<Node>& copy, int index) {
    const std::string_view op = original.operation ? original.operation->op().name : std::string_view();
    return op == "amp_cast" || op == "amp_multicast" ? copy->inputs.at(index) : Entry{copy, index};
  });
}

std::optional<Symbol> without_repeated_nodes(const Symbol& symbol, const Graph& graph,
                                             std::span<const TensorType> entries) {
  const std::vector<int> originals = find_originals(graph, entries);
  std::unordered_map<const Node*, const Node*> original_of;
  for (size_t index = 0; index < originals.size(); ++index) {
    const Node* node = graph.items[index].node.get();
    const Node* original = graph.items[originals[index]].node.get();
    if (original != node) original_of.emplace(node, original);
  }
  if (original_of.empty()) return std::nullopt;

  std::unordered_map<const Node*, std::shared_ptr<Node>> copies;
  Symbol result = rewrite(symbol, [&](const Node& node, const std::shared_ptr<Node>& copy, int index) {
    const auto found = original_of.find(&node);
    return Entry{found != original_of.end() ? copies.at(found->second) : copies[&node] = copy, index};
  });
  separate_outputs(result);
  return result;
}

}  // namespace ebb
