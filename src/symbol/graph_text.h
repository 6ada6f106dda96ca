// Writes a graph as text.
#pragma once

#include <string>

#include "symbol/symbol.h"

namespace ebb {

// Laid out as MXNet 1.9.1 does it, and marked with the current convention for shapes.
std::string write_graph_json(const Symbol& symbol);

// A listing of the nodes, for people.
std::string describe_graph(const Symbol& symbol);

// In quotes, with escapes.
std::string json_string(std::string_view value);

}  // namespace ebb
