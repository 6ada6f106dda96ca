// Turns what autograd has recorded back into a symbol.
#include <unordered_map>
#include <unordered_set>

#include "runtime/autograd.h"
#include "runtime/history.h"
#include "symbol/graph_text.h"

namespace ebb::autograd {
namespace {

using Entries = std::vector<Entry>;

// Null for a variable, and for a result whose history has been freed.
const CallNode* as_call(const TapeNode* node) {
  return node->is_released() ? nullptr : dynamic_cast<const CallNode*>(node);
}

// The outputs of a copy of the graph, with `inputs` in place of its variables.
Entries instantiate(const Symbol& graph, const Entries& inputs) {
  std::unordered_map<const Node*, Entry> copies;
  const auto translate = [&](Entry& entry) {
    const Entry& copy = copies.at(entry.node.get());
    entry = {copy.node, copy.index + entry.index};
  };
  size_t next_input = 0;
  for (const std::shared_ptr<Node>& node : graph.nodes()) {
    const Entry copy = node->is_variable() ? inputs[next_input++] : Entry{std::make_shared<Node>(*node)};
    if (!node->is_variable()) std::ranges::for_each(copy.node->inputs, translate);
    copies[node.get()] = copy;
  }
  Entries outputs = graph.outputs;
  std::ranges::for_each(outputs, translate);
  return outputs;
}

class SymbolBuilder {
 public:
  // The calls that it reads must have been added.
  void add(const CallNode& call) {
    Entries inputs;
    for (const Edge& edge : call.operands()) inputs.push_back(entry_for(edge));
    const auto& [name, op, attributes, graph, is_one_node] = call.description();
    Entries& outputs = outputs_[&call];
    if (graph && !is_one_node) {
      outputs = instantiate(*graph, inputs);
      return;
    }
    if (op == nullptr && !graph)
      fail(ErrorKind::not_implemented, "turning {} back into a symbol is not built", name);
    const std::shared_ptr<Node> node = make_node("node_");
    node->attributes = attributes;
    if (graph) node->attributes.push_back({"subgraph", write_graph_json(*graph)});
    node->operation.emplace(graph ? *find_operator("_CachedOp") : *op, node->attributes, inputs.size());
    node->inputs = std::move(inputs);
    for (int i = 0; i < call.output_count(); ++i) outputs.push_back({node, i});
  }

  Entry entry_for(const Edge& edge) {
    if (!edge) return {make_node("null")};
    Entries& outputs = outputs_[edge.node.get()];
    while (std::ssize(outputs) <= edge.output) outputs.push_back({make_node("var")});
    return outputs[edge.output];
  }

 private:
  std::shared_ptr<Node> make_node(std::string_view prefix) {
    auto node = std::make_shared<Node>();
    node->name = text("{}{}", prefix, made_++);
    return node;
  }

  std::unordered_map<const TapeNode*, Entries> outputs_;
  size_t made_ = 0;
};

}  // namespace

Symbol recorded_symbol(const Array& array) {
  require(has_history(array), "the array is not the result of anything that autograd has recorded");
  std::unordered_set<const CallNode*> seen;
  std::vector<const CallNode*> calls;
  const auto discover = [&](const Edge& edge) {
    const CallNode* call = edge ? as_call(edge.node.get()) : nullptr;
    if (call != nullptr && seen.insert(call).second) calls.push_back(call);
  };
  discover(array.history.edge);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (size_t index = 0; index < calls.size(); ++index)
    std::ranges::for_each(calls[index]->operands(), discover);
  std::ranges::sort(calls, {}, &TapeNode::sequence);
  SymbolBuilder builder;
  for (const CallNode* call : calls) builder.add(*call);
  return {{builder.entry_for(array.history.edge)}};
}

}  // namespace ebb::autograd
