// The contents of a graph file as it spells them, before any operator is looked up.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/attribute.h"

namespace ebb {

struct GraphFile {
  // Output `index` of the node at position `node`. Neither is negative.
  struct Reference {
    int node = 0;
    int index = 0;
  };

  struct Record {
    std::string op;
    std::string name;
    Attributes attributes;
    std::vector<Reference> inputs;
    int subgraph_count = 0;  // they are among the attributes: see subgraph.h

    bool is_variable() const { return op == "null"; }
    // For messages: "Convolution 'conv0'".
    std::string describe() const;
  };

  std::vector<Record> nodes;
  std::vector<Reference> heads;
  int saved_by = 0;  // 10901 for MXNet 1.9.1; 0 if the file does not say
  bool numpy_shapes = false;
};

// Checks the syntax, the limits, and that every reference is to a node of the file.
GraphFile parse_graph_file(std::string_view bytes);

}  // namespace ebb
