// Runs a symbol on values, forwards and backwards. Executors and cached graphs are both built on this.
#pragma once

#include <functional>
#include <memory>

#include "memory/arena_pool.h"
#include "runtime/context.h"
#include "symbol/graph.h"
#include "tensor/primitive.h"

namespace ebb {

// Safe to use from any number of threads. It plans each new set of shapes, and keeps a few plans.
class GraphRunner {
 public:
  // Called with each operator's results, or its inputs too. While there is one, nothing is planned or fused.
  struct Monitor {
    std::function<void(const std::string& name, const std::string& op, const Tensor& value)> report;
    bool inputs_too = false;
    bool variables_too = true;  // an input that is a variable is also reported under its own name
  };

  struct Options {
    bool training = false;
    Context context;
    const Monitor* monitor = nullptr;
    // Whether the results may be differentiated again after a pass that did not retain them. That keeps the
    // variables, but no activations: the forward pass is then run again.
    bool repeatable = false;
    // Variables that seldom change between runs, beside those that operators use as weights.
    std::span<const int64_t> parameters;
  };

  struct Result {
    std::vector<Value> outputs;
    std::vector<Write> writes;  // for the caller to apply; Write::input numbers the variables
  };

  // Runners that take turns may share their activation memory.
  explicit GraphRunner(const Symbol& symbol, std::shared_ptr<ArenaPool> arenas = nullptr);

  const Graph& graph() const;
  const std::shared_ptr<ArenaPool>& arenas() const;

  // `variables` follows graph().variables. Where some have edges, so do the outputs that depend on them, and
  // backward() in trace/tape.h differentiates them. It needs no tracer to be current.
  Result run(std::span<const Value> variables, const Options& options) const;

  // Whether run() goes operator by operator, even with no monitor.
  bool is_stepwise(std::span<const Value> variables) const;

  // What run() would give, found without computing. Fails if that depends on the elements.
  TensorTypes output_types(std::span<const TensorType> variables, bool training) const;

  class State;

 private:
  std::shared_ptr<State> state_;  // tapes that lead through the graph share it
};

}  // namespace ebb
