// MXNet's Executor: a graph that is bound to arrays for its variables, their gradients and its outputs.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "runtime/autograd.h"
#include "runtime/graph_runner.h"
#include "runtime/monitored_pass.h"
#include "symbol/probe.h"
#include "trace/tape.h"

namespace ebb {

// Where an executor's new arrays are. It computes in the usual context.
struct Placement {
  Context usual;
  std::map<std::string, Context, std::less<>> groups;  // by the attribute "ctx_group"

  Context of(const Node& node) const;
};

struct BoundVariable {
  std::shared_ptr<const Node> node;
  bool is_auxiliary = false;
  Array value;
  Array gradient;  // may be none, if the request is
  GradientRequest request = GradientRequest::none;
};

// Any thread may call any function, and a monitor or a custom operator may call back in.
class Executor {
 public:
  // `variables` follows variables_of(symbol). With `sharing`, the two use the same activation memory.
  Executor(const Symbol& symbol, std::vector<BoundVariable> variables, const Placement& placement,
           const Executor* sharing);
  // The same graph, plans and activation memory, for other arrays. Outputs that fit share the old ones'
  // elements.
  Executor(const Executor& original, std::vector<BoundVariable> variables, const Placement& placement);

  // An error of the pass sticks to the outputs, and then to the gradients.
  void forward(bool training);
  // A head gradient may be none, or past the end, if it would not be read.
  void backward(std::span<const Array> head_gradients, bool training);

  // An output whose shape depends on the elements is empty at first, and may be another array after each
  // pass.
  std::vector<Array> outputs() const;
  const std::vector<BoundVariable>& variables() const { return variables_; }
  // What is run: the graph with each repeated computation done once.
  const Symbol& symbol() const { return symbol_; }
  const Graph& graph() const { return runner_->graph(); }
  bool has_numpy_shapes() const { return numpy_shapes_; }

  // An estimate of the memory that a pass takes beside the bound arrays. Fused operators need less.
  size_t working_bytes() const;

  void set_monitor(PassMonitor monitor);

 private:
  struct Pass;

  void prepare(const Placement& placement, std::span<const Array> old_outputs);
  std::shared_ptr<Pass> run(bool training, bool taped, std::vector<Value>* results);
  bool can_tape_later();
  std::vector<Head> heads_of(const Pass& pass, std::span<const Array> head_gradients) const;
  void fail_gradients(const std::shared_ptr<Array::Failure>& failure) const;

  Symbol symbol_;
  std::shared_ptr<const GraphRunner> runner_;
  std::vector<BoundVariable> variables_;
  bool numpy_shapes_;
  Context context_;
  std::vector<TensorType> entries_;
  std::optional<GradientPaths> paths_;  // empty if no gradient is wanted

  mutable std::mutex mutex_;  // guards the rest, and is never held during a pass
  std::vector<Array> outputs_;
  std::shared_ptr<const PassMonitor> monitor_;
  std::shared_ptr<Pass> pass_;  // what the last forward pass left for the backward one
  std::optional<bool> can_tape_later_;
};

}  // namespace ebb
