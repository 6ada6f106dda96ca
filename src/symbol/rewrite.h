// Makes new graphs from old ones. The old one is left as it is.
#pragma once

#include "base/function_ref.h"
#include "symbol/graph.h"

namespace ebb {

// Copies every node. `replace` sees each copy once its inputs are in place, and returns what readers of
// output `index` should read: the copy itself, or something else.
using Replace = FunctionRef<Entry(const Node& original, const std::shared_ptr<Node>& copy, int index)>;
Symbol rewrite(const Symbol& symbol, Replace replace);

// Shares no node with the original.
Symbol deep_copy(const Symbol& symbol);

// Without the casts that automatic mixed precision adds.
Symbol without_amp_casts(const Symbol& symbol);

// With each repeated computation done once, or nothing if none is repeated. `graph` is that of `symbol` with
// its labels, and `entries` holds the results of inference. The variables keep their order.
std::optional<Symbol> without_repeated_nodes(const Symbol& symbol, const Graph& graph,
                                             std::span<const TensorType> entries);

}  // namespace ebb
