// Builds graphs: makes variables and operators, and connects them.
#pragma once

#include "symbol/symbol.h"

namespace ebb {

Symbol variable_symbol(std::string name);

// An operator that still lacks its name and inputs. Its parameters are read and checked here.
Symbol operator_symbol(const Operator& op, Attributes attributes);

// Every visible output of the node.
Symbol outputs_of(const std::shared_ptr<Node>& node);

// What a symbol is applied to.
struct Arguments {
  Names keys;  // empty if the entries are given by position
  std::vector<Entry> entries;
};

// Whether the node is an operator that has not been given inputs.
bool is_unapplied(const Node& node);

// Reads the parameters of an unapplied operator again, if they leave the number of its inputs open.
void set_input_count(Node& node, size_t count);

// Gives an unapplied operator its inputs. For each that is left out it makes a variable, such as "fc_bias".
void connect(Node& node, const Arguments& arguments);

// The symbol with the variables that `arguments` names replaced. Nodes that depend on none are shared.
Symbol substitute(const Symbol& symbol, const Arguments& arguments);

// The inputs of the nodes that the outputs come from.
Symbol children_of(const Symbol& symbol);

// A variable is an auxiliary state if some operator writes to it, and otherwise an argument.
struct Variable {
  std::shared_ptr<Node> node;
  bool is_auxiliary = false;
};
// In the order of Symbol::nodes().
std::vector<Variable> variables_of(const Symbol& symbol);

}  // namespace ebb
