// Reports the values that pass between a graph's operators, and times those for the profiler.
#pragma once

#include "profile/span.h"
#include "runtime/graph_runner.h"
#include "symbol/lower.h"

namespace ebb {

// Uses the names that MXNet gives the values, and hands them over row-major. The monitor may be null.
class MonitorObserver final : public LoweringObserver {
 public:
  MonitorObserver(const Graph& graph, const GraphRunner::Monitor* monitor)
      : graph_(graph), monitor_(monitor) {}

  void before(int item, std::span<const Value> inputs) override;
  void after(int item, std::span<const Value> outputs) override;

 private:
  void report_inputs(const Node& node, std::span<const Value> inputs) const;
  void report(const Node& node, const std::string& name, const Value& value) const;

  const Graph& graph_;
  const GraphRunner::Monitor* monitor_;
  profile::Span span_;
};

}  // namespace ebb
