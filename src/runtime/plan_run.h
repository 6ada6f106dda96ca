// One run of a graph's plan, which may wait between its forward and backward parts.
#pragma once

#include "runtime/graph_state.h"

namespace ebb {

class PlanRun {
 public:
  // Runs the plan up to its pause. The graph's state must outlive the run.
  PlanRun(const GraphRunner::State& state, std::shared_ptr<const Plan> plan, std::span<const Value> variables,
          const RandomKey& key);

  const Tensor& output(size_t index) const { return outputs_[index]; }

  // Runs the rest, which overwrites what the first part left. Takes a gradient, possibly empty, for each
  // output of the graph, and gives one for each variable.
  Values finish(std::span<const Value> gradients);

 private:
  void run_steps(size_t first, size_t end, size_t complete_outputs);

  const Graph& graph_;
  std::shared_ptr<const Plan> plan_;
  ArenaPool::Lease arena_;
  RandomKey key_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

const GraphRunner::State::Signature& signature_of(const Plan& plan);

}  // namespace ebb
