// Which of a graph's entries, and of their gradients, are sparse.
#pragma once

#include "symbol/graph.h"
#include "tensor/sparse.h"

namespace ebb {

// What a variable's attributes ask for.
StorageType declared_storage(const Node& variable);

// Whether some operator needs its storage rule although every variable is dense.
bool asks_for_sparse(const Graph& graph, bool differentiates);

// For each entry. `variables` follows graph.variables.
std::vector<StorageType> infer_storage(const Graph& graph, std::span<const StorageType> variables);
// For each entry's gradient, given the result of the above. The shares of several readers stay sparse only if
// all are row-sparse.
std::vector<StorageType> infer_gradient_storage(const Graph& graph, std::span<const StorageType> entries);

}  // namespace ebb
