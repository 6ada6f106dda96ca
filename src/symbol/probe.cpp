#include "symbol/probe.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "trace/tape.h"

namespace ebb {
namespace {

class RandomnessWatch final : public Tracer {
 public:
  Values apply(Primitive primitive, std::span<const Value> inputs) override {
    return outer().apply(std::move(primitive), inputs);
  }
  Value random_key() override {
    has_drawn_ = true;
    return outer().random_key();
  }
  bool has_drawn() const { return has_drawn_; }

 private:
  bool has_drawn_ = false;
};

// Empty if the node cannot be lowered here. An error is left for the pass that meets it. `edges` is empty, or
// has one for each input.
Values lower_on_types(const Graph::Item& item, std::span<const TensorType> entries,
                      std::span<const Edge> edges, bool training, std::vector<Write>& writes) {
  const std::optional<Operation>& operation = item.node->operation;
  if (!operation || operation->is_eager()) return {};
  Values inputs;
  for (size_t i = 0; i < item.inputs.size(); ++i) {
    if (item.inputs[i] == Graph::no_entry) {
      inputs.push_back({});
      continue;
    }
    const TensorType& type = entries[item.inputs[i]];
    if (!type.shape.is_known()) return {};
    inputs.push_back(Value(type, static_cast<int>(i)).with_edge(edges.empty() ? Edge() : edges[i]));
  }
  try {
    const auto inferred = entries.subspan(item.first_output, static_cast<size_t>(operation->output_count()));
    return operation->lower(
        {.inputs = inputs, .inferred_outputs = inferred, .training = training, .writes = &writes});
  } catch (const Error&) {
    return {};
  }
}

// A loss ignores the gradient that it is given, so only a path that has none carries one.
enum class Through : uint8_t { any_node, no_loss };

std::unordered_set<const TapeNode*> leaves_behind(const Edge& start, Through through) {
  std::unordered_set<const TapeNode*> seen;
  std::vector<const TapeNode*> pending;
  const auto enter = [&](const Edge& edge) {
    if (edge && seen.insert(edge.node.get()).second) pending.push_back(edge.node.get());
  };
  enter(start);
  while (!pending.empty()) {
    const TapeNode& node = *pending.back();
    pending.pop_back();
    if (through == Through::no_loss && node.kind() == GradientKind::loss) continue;
    for (const Edge& input : node.inputs()) enter(input);
  }
  std::erase_if(seen, [](const TapeNode* node) { return !node->is_leaf(); });
  return seen;
}

}  // namespace

bool is_pure(const Graph::Item& item, std::span<const TensorType> entries, bool training) {
  if (item.node->is_variable()) return true;
  const TypeTracer types;
  RandomnessWatch watch;
  std::vector<Write> writes;
  const bool is_lowered = !lower_on_types(item, entries, {}, training, writes).empty();
  return is_lowered && !watch.has_drawn() && writes.empty();
}

GradientPaths::GradientPaths(const Graph& graph, std::span<const TensorType> entries,
                             const std::vector<bool>& wanted)
    : passed(graph.items.size()), matters(graph.entry_count()) {
  std::vector<bool> taped(graph.entry_count());
  // For each entry, the entries that its gradient goes on to.
  std::vector<SmallVector<int, 3>> sources(graph.entry_count());
  for (size_t i = 0; i < graph.variables.size(); ++i) {
    const int entry = graph.items[graph.variables[i]].first_output;
    taped[entry] = matters[entry] = wanted[i];
  }
  const TypeTracer types;
  for (const Graph::Item& item : graph.items) {
    std::vector<Edge> edges(item.inputs.size());
    for (size_t i = 0; i < edges.size(); ++i) {
      if (item.inputs[i] != Graph::no_entry && taped[item.inputs[i]])
        edges[i] = {std::make_shared<TapeLeaf>(), 0};
    }
    if (std::ranges::none_of(edges, [](const Edge& edge) { return edge.node != nullptr; })) continue;
    const Tape tape;
    std::vector<Write> writes;
    const Values outputs = lower_on_types(item, entries, edges, true, writes);
    for (int index = 0; index < item.node->output_count(); ++index) {
      const int entry = item.first_output + index;
      const Edge edge = outputs.empty() ? Edge() : outputs[index].edge();
      const auto reached = leaves_behind(edge, Through::any_node);
      const auto carried = leaves_behind(edge, Through::no_loss);
      for (size_t i = 0; i < edges.size(); ++i) {
        if (!edges[i] || !(outputs.empty() || reached.contains(edges[i].node.get()))) continue;
        taped[entry] = true;
        sources[entry].push_back(item.inputs[i]);
        if (matters[item.inputs[i]] && carried.contains(edges[i].node.get())) matters[entry] = true;
      }
    }
  }

  std::vector<bool> reached(graph.entry_count());
  for (const int entry : graph.outputs) reached[entry] = taped[entry];
  for (size_t entry = reached.size(); entry-- > 0;) {
    if (!reached[entry]) continue;
    passed[graph.producer[entry]] = true;
    for (const int source : sources[entry]) reached[source] = true;
  }
}

bool leads_to_leaf(const Edge& edge) { return !leaves_behind(edge, Through::no_loss).empty(); }

}  // namespace ebb
