// Partial shape and type inference over a whole graph, in both directions, to a fixed point.
#pragma once

#include "symbol/graph.h"

namespace ebb {

// `entries` has one element for each entry of the graph, and holds what is known. Both add what follows
// from it, and leave the rest unknown. A contradiction is an error that names the node.
void infer_types(const Graph& graph, std::span<TensorType> entries);
// Needs the types: a node with no rule of its own gets its shapes from its lowering, unless that reads
// elements.
void infer_shapes(const Graph& graph, std::span<TensorType> entries);

// Gives every entry a type, which is float32 where the rules leave a choice. It ignores contradictions.
void guess_types(const Graph& graph, std::span<TensorType> entries);

}  // namespace ebb
