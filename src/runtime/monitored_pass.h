// Runs a graph operator by operator, and reports what goes through it in both directions.
#pragma once

#include "runtime/graph_runner.h"

namespace ebb {

struct PassMonitor {
  // Names are such as "fc_output", and "fc_backward_output1" for the gradient of that node's second input.
  std::function<void(const std::string& name, const Tensor& value)> report;
  bool inputs_too = false;
};

// As GraphRunner::run(), but the outputs' tape has nodes for each operator. `entries` holds what is inferred.
GraphRunner::Result run_monitored(const Graph& graph, std::span<const Value> variables,
                                  std::span<const TensorType> entries, const GraphRunner::Options& options,
                                  const std::shared_ptr<const PassMonitor>& monitor);

}  // namespace ebb
