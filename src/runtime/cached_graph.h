// MXNet's CachedOp: a symbol that is applied to arrays as one operator. Gluon's hybridize() makes these.
#pragma once

#include <mutex>

#include "runtime/array.h"
#include "runtime/graph_runner.h"

namespace ebb {

// Safe to use from any number of threads.
class CachedGraph {
 public:
  // Of MXNet's flags only param_indices and inline_limit matter: every graph is planned, and no shape is
  // fixed.
  CachedGraph(const Symbol& symbol, const Attributes& flags);

  // The inputs follow the symbol's variables. The outputs are as for invoke() in invoke.h.
  void invoke(std::span<const Array> inputs, std::vector<Array>& outputs) const;

  // One with no callback removes it.
  void set_monitor(GraphRunner::Monitor monitor);

 private:
  std::shared_ptr<const Symbol> symbol_;
  GraphRunner runner_;
  Dims parameters_;
  bool is_one_node_ = false;
  mutable std::mutex monitor_mutex_;
  std::shared_ptr<const GraphRunner::Monitor> monitor_;
};

}  // namespace ebb
