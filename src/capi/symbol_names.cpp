// Lists a symbol's variables and outputs, and reads and writes its attributes.
#include <mxnet/c_api/symbol.h>

#include <algorithm>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "capi/shared_symbol.h"
#include "symbol/attributes.h"
#include "symbol/compose.h"
#include "symbol/subgraph.h"

namespace ebb::capi {
namespace {

enum VariableOption : uint8_t { all_variables, arguments_only, states_only };

std::vector<Entry> chosen_variables(const Symbol& symbol, int option) {
  require(option >= all_variables && option <= states_only, "argument 'option' is {}, but must be 0, 1 or 2",
          option);
  std::vector<Entry> chosen;
  for (const Variable& variable : variables_of(symbol)) {
    if (option == all_variables || variable.is_auxiliary == (option == states_only))
      chosen.push_back({variable.node, 0});
  }
  return chosen;
}

Names names_of(std::span<const Entry> entries) {
  Names names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.push_back(entry.node->output_name(entry.index));
  return names;
}

// The size that is handed out counts groups of `group` strings.
int list_strings(Handle symbol, uint32_t* out_size, const char*** out, size_t group,
                 FunctionRef<Names(const Symbol&)> list, Caller caller = {}) {
  return guarded(caller, [&] {
    uint32_t& size = result_argument(out_size, "out_size");
    const char**& result = result_argument(out, "out");
    Names strings = read_symbol(symbol, list);
    const size_t count = strings.size() / group;
    result = Reply().keep(std::move(strings));
    size = static_cast<uint32_t>(count);
  });
}

void append_attributes(Names& strings, const Node& node, const std::string& prefix) {
  for (auto& [key, value] : listed_attributes(node.attributes)) {
    strings.push_back(prefix + key);
    strings.push_back(std::move(value));
  }
}

// Returns how many there are.
size_t hand_out(std::span<const Entry> entries, SymbolHandle*& result) {
  SymbolHandle* list = Reply().keep(std::vector<SymbolHandle>(entries.size()));
  std::ranges::copy(issue_symbols(entries), list);
  result = list;
  return entries.size();
}

// Reading an operator's parameters may call the host, so it is done without the lock.
std::optional<Operation> changed_operation(const Node& shared, const Attributes& changes) {
  Node node = [&] {
    const auto lock = lock_symbols();
    return Node(shared);
  }();
  const auto is_parameter = [](const Attribute& change) {
    return change.key != "name" && !change.key.starts_with("__");
  };
  if (!node.operation || std::ranges::none_of(changes, is_parameter)) return std::nullopt;
  for (const auto& [key, value] : changes) {
    if (key != "name") set_attribute(node.attributes, key, value);
  }
  try {
    const Operation& old = *node.operation;
    Operation operation(old.op(), node.attributes, static_cast<size_t>(old.input_count()));
    require(operation.input_count() == old.input_count() && operation.output_count() == old.output_count(),
            "the attribute would change the number of its inputs or outputs");
    return operation;
  } catch (Error& error) {
    error.locate(node.describe());
    throw;
  }
}

void set_attributes(Handle handle, Attributes changes) {
  const std::shared_ptr<Node> node = sole_node(shared_symbol(handle));
  require(node != nullptr, "attributes can be set only on a symbol whose outputs come from one node");
  for (Attribute& change : changes) change.key = stored_key(change.key);
  std::optional<Operation> operation = changed_operation(*node, changes);
  const auto lock = lock_symbols();
  for (const auto& [key, value] : changes) {
    if (key == "name") {
      node->name = value;
    } else {
      set_attribute(node->attributes, key, value);
    }
  }
  if (operation) node->operation.swap(operation);
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int NNSymbolListInputNames(SymbolHandle symbol, int option, uint32_t* out_size, const char*** out_str_array) {
  return list_strings(symbol, out_size, out_str_array, 1,
                      [&](const Symbol& whole) { return names_of(chosen_variables(whole, option)); });
}

int MXSymbolListArguments(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array) {
  return NNSymbolListInputNames(symbol, arguments_only, out_size, out_str_array);
}

int MXSymbolListAuxiliaryStates(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array) {
  return NNSymbolListInputNames(symbol, states_only, out_size, out_str_array);
}

int MXSymbolListOutputs(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array) {
  return list_strings(symbol, out_size, out_str_array, 1,
                      [](const Symbol& whole) { return names_of(whole.outputs); });
}

int MXSymbolGetNumOutputs(SymbolHandle symbol, uint32_t* output_count) {
  return guarded([&] {
    result_argument(output_count, "output_count") =
        static_cast<uint32_t>(shared_symbol(symbol).outputs.size());
  });
}

int NNSymbolListInputVariables(SymbolHandle symbol, int option, uint32_t* out_size,
                               SymbolHandle** out_sym_array) {
  return guarded([&] {
    uint32_t& size = result_argument(out_size, "out_size");
    SymbolHandle*& result = result_argument(out_sym_array, "out_sym_array");
    const auto variables =
        read_symbol(symbol, [&](const Symbol& whole) { return chosen_variables(whole, option); });
    size = static_cast<uint32_t>(hand_out(variables, result));
  });
}

int MXSymbolGetInputSymbols(SymbolHandle sym, SymbolHandle** inputs, int* input_size) {
  return guarded([&] {
    int& size = result_argument(input_size, "input_size");
    SymbolHandle*& result = result_argument(inputs, "inputs");
    const auto variables = read_symbol(sym, [](const Symbol& whole) {
      std::vector<Entry> read;
      for (const std::shared_ptr<Node>& node : whole.nodes()) {
        for (const Entry& input : node->inputs) {
          if (input.node->is_variable()) read.push_back(input);
        }
      }
      return read;
    });
    size = static_cast<int>(hand_out(variables, result));
  });
}

int MXSymbolCutSubgraph(SymbolHandle sym, SymbolHandle** inputs, int* input_size) {
  return guarded([&] {
    int& size = result_argument(input_size, "input_size");
    SymbolHandle*& result = result_argument(inputs, "inputs");
    const auto object = find<SymbolObject>(sym, "sym");
    Symbol symbol = shared_symbol(sym, "sym");
    auto lock = lock_symbols();
    const std::vector<Entry> cut = cut_subgraph(symbol);
    std::swap(object->symbol, symbol);
    lock.unlock();
    size = static_cast<int>(hand_out(cut, result));
  });
}

int MXSymbolGetAttr(SymbolHandle symbol, const char* key, const char** out, int* success) {
  return guarded([&] {
    const char*& result = result_argument(out, "out");
    int& found = result_argument(success, "success");
    const std::string_view wanted = string_argument(key, limits::name_bytes, "key");
    auto value = read_symbol(symbol, [&](const Symbol& whole) { return symbol_attribute(whole, wanted); });
    result = value ? Reply().keep(std::move(*value)) : nullptr;
    found = int{result != nullptr};
  });
}

int MXSymbolGetName(SymbolHandle symbol, const char** out, int* success) {
  return MXSymbolGetAttr(symbol, "name", out, success);
}

int NNSymbolSetAttrs(SymbolHandle symbol, uint32_t num_param, const char** keys, const char** values) {
  return guarded([&] { set_attributes(symbol, attributes_argument(keys, values, num_param)); });
}

int MXSymbolSetAttr(SymbolHandle symbol, const char* key, const char* value) {
  return NNSymbolSetAttrs(symbol, 1, &key, &value);
}

int MXSymbolListAttr(SymbolHandle symbol, uint32_t* out_size, const char*** out) {
  return list_strings(symbol, out_size, out, 2, [](const Symbol& whole) {
    Names strings;
    for (const std::shared_ptr<Node>& node : whole.nodes())
      append_attributes(strings, *node, node->name + "$");
    return strings;
  });
}

int MXSymbolListAttrShallow(SymbolHandle symbol, uint32_t* out_size, const char*** out) {
  return list_strings(symbol, out_size, out, 2, [](const Symbol& whole) {
    Names strings;
    if (!whole.outputs.empty()) append_attributes(strings, *whole.outputs[0].node, "");
    return strings;
  });
}

int NNSymbolListAttrs(SymbolHandle symbol, int recursive_option, uint32_t* out_size, const char*** out) {
  return recursive_option == 0 ? MXSymbolListAttr(symbol, out_size, out)
                               : MXSymbolListAttrShallow(symbol, out_size, out);
}
