// Applies a graph's operators, in order, through the current tracer.
#pragma once

#include "symbol/graph.h"

namespace ebb {

// Hooks around each operator. Errors that they throw are not blamed on the node.
class LoweringObserver {
 public:
  virtual void before(int /*item*/, std::span<const Value> /*inputs*/) {}
  virtual void after(int /*item*/, std::span<const Value> /*outputs*/) {}

 protected:
  ~LoweringObserver() = default;
};

// `variables` follows graph.variables. `inferred` is empty, or the result of infer_shapes(), which a graph
// needs if has_open_shapes(). A value is dropped after its last reader, and an error names its node.
// `writes` receives the changes that operators declare to variables, and Write::input then numbers those.
// `with_storage` applies the operators' storage rules, which needs a tracer that executes at once.
std::vector<Value> lower_graph(const Graph& graph, std::span<const Value> variables,
                               std::span<const TensorType> inferred, LoweringObserver& observer,
                               bool training = false, std::vector<Write>* writes = nullptr,
                               bool with_storage = false);

// Whether some operator reads elements, so that the graph cannot be planned.
bool has_eager_operator(const Graph& graph);

// Whether some operator without inputs leaves part of its shape to be inferred from its readers.
bool has_open_shapes(const Graph& graph);

}  // namespace ebb
