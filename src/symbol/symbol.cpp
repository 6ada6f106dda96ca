#include "symbol/symbol.h"

#include <unordered_set>
#include <utility>

#include "base/text.h"

namespace ebb {

// A depth-first walk that cannot fail for lack of memory: a node about to die stores the list that was being
// released, whose last entry links to the node suspended before it.
Node::~Node() {
  std::vector<Entry> pending = std::move(inputs);
  std::shared_ptr<Node> suspended;
  while (!pending.empty() || suspended) {
    if (pending.empty()) {
      pending.swap(suspended->inputs);
      suspended = std::move(pending.back().node);
    } else if (pending.back().node.use_count() == 1) {
      suspended.swap(pending.back().node);
      pending.swap(suspended->inputs);
      continue;
    }
    pending.pop_back();
  }
}

std::string Node::output_name(int index) const {
  if (!operation) return name;
  const std::string output = operation->output_names().at(static_cast<size_t>(index));
  return name.empty() ? output : name + "_" + output;
}

std::string Node::describe() const {
  return text("{} {}", operation ? std::string_view(operation->op().name) : "variable", quote(name));
}

std::string Node::describe_input(size_t index) const {
  const Entry& input = inputs.at(index);
  const Names roles = operation ? operation->input_names() : Names();
  return text("{} {}", index < roles.size() ? roles[index] : "input",
              quote(input.node->output_name(input.index)));
}

std::vector<std::shared_ptr<Node>> Symbol::nodes() const {
  struct Visit {
    const Entry* entry;
    size_t next_input;
  };
  std::vector<std::shared_ptr<Node>> order;
  std::unordered_set<const Node*> seen;
  std::vector<Visit> path;
  const auto enter = [&](const Entry& entry) {
    if (seen.insert(entry.node.get()).second) path.push_back({&entry, 0});
  };
  for (const Entry& output : outputs) {
    enter(output);
    while (!path.empty()) {
      const std::shared_ptr<Node>& node = path.back().entry->node;
      if (path.back().next_input < node->inputs.size()) {
        enter(node->inputs[path.back().next_input++]);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

Symbol Symbol::internals() const {
  Symbol result;
  for (const std::shared_ptr<Node>& node : nodes()) {
    const int visible = node->operation ? node->operation->visible_output_count() : 1;
    for (int index = 0; index < visible; ++index) result.outputs.push_back({node, index});
  }
  return result;
}

}  // namespace ebb
