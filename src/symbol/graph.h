// A symbol flattened into arrays, for passes that run at every new shape.
#pragma once

#include "symbol/symbol.h"

namespace ebb {

// Every output of every node is an "entry", and entries are numbered in node order.
struct Graph {
  static constexpr int no_entry = -1;

  enum class Labels : uint8_t {
    keep,
    drop,  // inputs that only gradients read become no_entry, and what fed only them is left out
  };

  struct Item {
    std::shared_ptr<const Node> node;
    SmallVector<int, 5> inputs;
    int first_output = 0;
  };

  Graph(const Symbol& symbol, Labels labels);

  std::vector<Item> items;     // each after its inputs
  std::vector<int> variables;  // items
  std::vector<int> outputs;    // entries
  std::vector<int> producer;   // for each entry, its item
  std::vector<int> last_use;   // for each entry, the last item that needs it; items.size() for an output

  size_t entry_count() const { return producer.size(); }
};

}  // namespace ebb
