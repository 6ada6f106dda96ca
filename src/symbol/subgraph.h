// The graphs that a control-flow node holds. Each is kept as JSON in a hidden attribute of the node, so that
// whatever copies or compares attributes does the same for them.
#pragma once

#include "symbol/graph.h"

namespace ebb {

std::string subgraph_key(int index);
bool is_subgraph_key(std::string_view key);

// Gives a node that has no inputs yet its graphs.
void attach_subgraphs(Node& node, std::span<const Symbol> graphs);

// A front end tags the nodes that it makes for a subgraph. This replaces whatever else they read with
// variables of the same names, and returns what was replaced. Nodes that change are copied.
std::vector<Entry> cut_subgraph(Symbol& symbol);

class Subgraph {
 public:
  explicit Subgraph(std::string_view json);

  size_t input_count() const { return graph_.variables.size(); }
  size_t output_count() const { return graph_.outputs.size(); }
  bool is_eager() const;
  // Whether an operator holds state in this input.
  bool is_auxiliary(size_t input) const;

  // Both lists hold what is known, and receive what follows. Types alone, or shapes as well.
  void infer(std::span<TensorType> inputs, std::span<TensorType> outputs, bool with_shapes) const;
  // Through the current tracer. Write::input numbers the inputs.
  std::vector<Value> lower(std::span<const Value> inputs, bool training, std::vector<Write>* writes) const;

 private:
  std::vector<TensorType> infer_entries(std::span<const TensorType> inputs,
                                        std::span<const TensorType> outputs, bool with_shapes) const;

  Graph graph_;
  bool has_open_shapes_;
};

}  // namespace ebb
