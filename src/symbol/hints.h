// What the attributes of variables say of their shapes and types, and inference that starts from there.
#pragma once

#include "symbol/graph.h"

namespace ebb {

// Reads dimensions by the current convention, in which zero may mean "unknown".
Shape shape_in_current_mode(const Dims& dims);

// `entries` holds what the caller has said of the variables, which overrides their attributes. What cannot be
// inferred is left unknown.
void infer_types_with_hints(const Graph& graph, std::span<TensorType> entries);
// Types that are unknown are first guessed, so that they do not stand in the way.
void infer_shapes_with_hints(const Graph& graph, std::span<TensorType> entries);

}  // namespace ebb
