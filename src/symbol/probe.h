// Finds out how operators behave, by lowering them on types alone.
#pragma once

#include "symbol/graph.h"

namespace ebb {

// In both functions, `entries` holds the results of inference.

// Whether the node gives the same results whenever it has the same inputs, and does nothing else. False where
// that cannot be told.
bool is_pure(const Graph::Item& item, std::span<const TensorType> entries, bool training);

// Where gradients go in a backward pass.
struct GradientPaths {
  // `wanted` follows graph.variables. An operator that cannot be probed is taken to be a loss.
  GradientPaths(const Graph& graph, std::span<const TensorType> entries, const std::vector<bool>& wanted);

  std::vector<bool> passed;  // for each item, whether a pass goes through it
  // For each entry, whether a gradient that is given for it reaches a variable. Not so for that of a loss.
  std::vector<bool> matters;
};

// Whether a gradient that arrives along the edge would reach a leaf.
bool leads_to_leaf(const Edge& edge);

}  // namespace ebb
