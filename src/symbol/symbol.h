// A graph of operators, as a checkpoint describes it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ops/operator.h"

namespace ebb {

struct Node;

// One output of a node.
struct Entry {
  std::shared_ptr<Node> node;
  int index = 0;
};

struct Node {
  std::string name;  // not always unique
  Attributes attributes;
  std::optional<Operation> operation;  // empty for a variable
  std::vector<Entry> inputs;           // as many as the operation takes

  Node() = default;
  Node(const Node&) = default;
  Node& operator=(const Node&) = delete;
  // Releases a chain of any length without recursing.
  ~Node();

  bool is_variable() const { return !operation; }
  int output_count() const { return operation ? operation->output_count() : 1; }
  // "conv0_output", or a variable's own name.
  std::string output_name(int index) const;
  // For messages: "Convolution 'conv0'".
  std::string describe() const;
  // For messages: "weight 'conv0_weight'".
  std::string describe_input(size_t index) const;
};

struct Symbol {
  std::vector<Entry> outputs;

  // Every node that the outputs depend on, each after its inputs, in MXNet's order.
  std::vector<std::shared_ptr<Node>> nodes() const;
  // Every visible output of every node.
  Symbol internals() const;
};

}  // namespace ebb
