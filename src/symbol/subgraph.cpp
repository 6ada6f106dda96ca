#include "symbol/subgraph.h"

#include <map>
#include <unordered_map>

#include "base/error.h"
#include "symbol/attributes.h"
#include "symbol/compose.h"
#include "symbol/graph_json.h"
#include "symbol/graph_text.h"
#include "symbol/infer.h"
#include "symbol/lower.h"

namespace ebb {
namespace {

constexpr std::string_view key_prefix = "__subgraph_json";

}  // namespace

std::string subgraph_key(int index) { return text("{}{}__", key_prefix, index); }
bool is_subgraph_key(std::string_view key) { return key.starts_with(key_prefix); }

void attach_subgraphs(Node& node, std::span<const Symbol> graphs) {
  for (int i = 0; i < std::ssize(graphs); ++i)
    set_attribute(node.attributes, subgraph_key(i), write_graph_json(graphs[i]));
  try {
    node.operation = Operation(node.operation->op(), node.attributes, 0);
  } catch (Error& error) {
    error.locate(node.describe());
    throw;
  }
}

std::vector<Entry> cut_subgraph(Symbol& symbol) {
  const auto tag_of = [](const Node& node) { return find_attribute(node.attributes, "__subgraph_name__"); };
  const std::string* tag = symbol.outputs.empty() ? nullptr : tag_of(*symbol.outputs[0].node);
  if (tag == nullptr) return {};
  const auto is_inside = [&](const Node& node) { return tag_of(node) != nullptr && *tag_of(node) == *tag; };

  std::vector<Entry> cut;
  std::map<std::pair<const Node*, int>, Entry> stand_ins;
  std::unordered_map<const Node*, std::shared_ptr<Node>> copies;
  const auto redirect = [&](Entry& entry) {
    if (const auto copy = copies.find(entry.node.get()); copy != copies.end()) entry.node = copy->second;
  };
  for (const std::shared_ptr<Node>& node : symbol.nodes()) {
    if (node->is_variable() || !is_inside(*node)) continue;
    const auto copy = copies[node.get()] = std::make_shared<Node>(*node);
    for (Entry& input : copy->inputs) {
      if (is_inside(*input.node)) {
        redirect(input);
        continue;
      }
      const auto [stand_in, is_new] = stand_ins.try_emplace({input.node.get(), input.index});
      if (is_new) stand_in->second = variable_symbol(input.node->output_name(input.index)).outputs[0];
      cut.push_back(std::exchange(input, stand_in->second));
    }
  }
  std::ranges::for_each(symbol.outputs, redirect);
  return cut;
}

Subgraph::Subgraph(std::string_view json)
    : graph_(read_graph_json(json), Graph::Labels::keep), has_open_shapes_(has_open_shapes(graph_)) {}

bool Subgraph::is_eager() const { return has_eager_operator(graph_); }

bool Subgraph::is_auxiliary(size_t input) const {
  const int entry = graph_.items[graph_.variables[input]].first_output;
  for (const Graph::Item& item : graph_.items) {
    for (size_t i = 0; i < item.inputs.size(); ++i) {
      if (item.inputs[i] == entry && item.node->operation->is_auxiliary(i)) return true;
    }
  }
  return false;
}

std::vector<TensorType> Subgraph::infer_entries(std::span<const TensorType> inputs,
                                                std::span<const TensorType> outputs, bool with_shapes) const {
  std::vector<TensorType> entries(graph_.entry_count());
  for (size_t i = 0; i < outputs.size(); ++i) entries[graph_.outputs[i]] = outputs[i];
  for (size_t i = 0; i < inputs.size(); ++i)
    entries[graph_.items[graph_.variables[i]].first_output] = inputs[i];
  if (!with_shapes) {
    infer_types(graph_, entries);
    return entries;
  }
  guess_types(graph_, entries);
  infer_shapes(graph_, entries);
  return entries;
}

void Subgraph::infer(std::span<TensorType> inputs, std::span<TensorType> outputs, bool with_shapes) const {
  const std::vector<TensorType> entries = infer_entries(inputs, outputs, with_shapes);
  for (size_t i = 0; i < inputs.size(); ++i)
    inputs[i] = entries[graph_.items[graph_.variables[i]].first_output];
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = entries[graph_.outputs[i]];
}

std::vector<Value> Subgraph::lower(std::span<const Value> inputs, bool training,
                                   std::vector<Write>* writes) const {
  std::vector<TensorType> entries;
  if (has_open_shapes_) {
    for (const Value& input : inputs) entries.push_back(input.type());
    entries = infer_entries(entries, {}, true);
  }
  struct Nobody final : LoweringObserver {
  } nobody;
  return lower_graph(graph_, inputs, entries, nobody, training, writes);
}

}  // namespace ebb
