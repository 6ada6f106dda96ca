// The attributes of nodes, as front ends read and write them.
#pragma once

#include <array>
#include <optional>

#include "symbol/symbol.h"

namespace ebb {

// These are stored with two underscores on each side, and may be spelled either way.
inline constexpr std::array<std::string_view, 5> hidden_keys = {"ctx_group", "lr_mult", "wd_mult",
                                                                "force_mirroring", "mirror_stage"};

// The key under which an attribute is stored. Fails for the retired form "weight_lr_mult".
std::string stored_key(std::string_view key);

void set_attribute(Attributes& attributes, std::string_view key, std::string_view value);

// Sorted by key, with only the last value of each.
Attributes sorted_attributes(const Attributes& attributes);
// The same, with each hidden key under both of its spellings.
Attributes listed_attributes(const Attributes& attributes);

// The node that all outputs come from, or null.
std::shared_ptr<Node> sole_node(const Symbol& symbol);

// An attribute of the sole node. "name", "op_name" and "_value_index" describe the node itself.
std::optional<std::string> symbol_attribute(const Symbol& symbol, std::string_view key);

// Tells initialisers how to fill inputs such as a moving variance, unless they have been told already.
void set_default_initializers(const Node& node);

// What a monitor calls each input of an operator, after the node's name.
Names monitored_input_names(const Node& node);

}  // namespace ebb
