// Makes, composes, saves and frees symbols.
#include <mxnet/c_api/symbol.h>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "capi/shared_symbol.h"
#include "io/file.h"
#include "symbol/attributes.h"
#include "symbol/compose.h"
#include "symbol/graph_json.h"
#include "symbol/graph_text.h"
#include "symbol/rewrite.h"
#include "symbol/subgraph.h"

namespace ebb::capi {
namespace {

int make_symbol(SymbolHandle* out, FunctionRef<Symbol()> make, Caller caller = {}) {
  return guarded(caller, [&] {
    SymbolHandle& result = result_argument(out, "out");
    result = issue_symbol(make());
  });
}

Arguments arguments_of(const char* const* keys, std::span<const SymbolHandle> handles) {
  Arguments arguments;
  if (keys != nullptr) arguments.keys = names_argument(keys, handles.size(), "keys");
  for (const SymbolHandle& handle : handles) {
    const Symbol given = shared_symbol(handle, "args");
    const size_t at = arguments.entries.size();
    if (given.outputs.size() != 1) {
      fail("input {} is a symbol with {} outputs, but must have one. Choose it by indexing",
           keys != nullptr ? quote(arguments.keys[at]) : std::to_string(at), given.outputs.size());
    }
    arguments.entries.push_back(given.outputs[0]);
  }
  return arguments;
}

// A copy of the symbol's one node, or null if it has several.
std::shared_ptr<Node> copy_of_sole_node(const Symbol& symbol) {
  const std::shared_ptr<Node> node = sole_node(symbol);
  const auto lock = lock_symbols();
  return node ? std::make_shared<Node>(*node) : nullptr;
}

// Nodes are never given other inputs, so the handle moves on to new ones.
void compose(Handle handle, std::string_view name, const char* const* keys,
             std::span<const SymbolHandle> handles) {
  const auto object = find<SymbolObject>(handle, "sym");
  const Symbol before = shared_symbol(handle, "sym");
  require(!before.outputs.empty(), "the symbol has no outputs, so it cannot be composed");
  const std::shared_ptr<Node> node = copy_of_sole_node(before);
  const bool is_operator = node && is_unapplied(*node);
  const size_t graph_count = is_operator ? node->operation->op().subgraph_count : 0;
  require(graph_count == 0 || (keys == nullptr && handles.size() >= graph_count),
          "the operator takes {} graphs and then its inputs, all by position", graph_count);
  const Arguments arguments = arguments_of(keys, handles.subspan(graph_count));
  if (is_operator) {
    if (!name.empty()) node->name = name;
    set_input_count(*node, handles.size());
    std::vector<Symbol> graphs;
    for (const SymbolHandle& graph : handles.first(graph_count))
      graphs.push_back(symbol_argument(graph, "args"));
    if (!graphs.empty()) attach_subgraphs(*node, graphs);
  }
  const auto lock = lock_symbols();
  if (is_operator) {
    connect(*node, arguments);
    object->symbol = outputs_of(node);
  } else {
    object->symbol = substitute(before, arguments);
    if (!name.empty()) object->symbol.outputs[0].node->name = name;
  }
}

std::string path_argument(const char* path) {
  return std::string(string_argument(path, limits::name_bytes, "fname"));
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXSymbolCreateVariable(const char* name, SymbolHandle* out) {
  return make_symbol(
      out, [&] { return variable_symbol(std::string(string_argument(name, limits::name_bytes, "name"))); });
}

int MXSymbolCreateAtomicSymbol(AtomicSymbolCreator creator, uint32_t num_param, const char** keys,
                               const char** vals, SymbolHandle* out) {
  return make_symbol(out, [&] {
    return operator_symbol(operator_argument(creator), attributes_argument(keys, vals, num_param));
  });
}

int MXGenAtomicSymbolFromSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle) {
  return make_symbol(ret_sym_handle, [&] {
    const std::shared_ptr<Node> node = copy_of_sole_node(shared_symbol(sym_handle, "sym_handle"));
    require(node && !node->is_variable(), "the symbol's outputs must all come from one operator");
    node->name.clear();
    node->inputs.clear();
    return outputs_of(node);
  });
}

int MXSymbolCompose(SymbolHandle sym, const char* name, uint32_t num_args, const char** keys,
                    SymbolHandle* args) {
  return guarded([&] {
    compose(sym, name != nullptr ? string_argument(name, limits::name_bytes, "name") : "", keys,
            array_argument(args, num_args, "args"));
  });
}

int MXSymbolCreateGroup(uint32_t num_symbols, SymbolHandle* symbols, SymbolHandle* out) {
  return make_symbol(out, [&] {
    Symbol group;
    for (const SymbolHandle& handle : array_argument(symbols, num_symbols, "symbols")) {
      const Symbol member = shared_symbol(handle, "symbols");
      group.outputs.insert(group.outputs.end(), member.outputs.begin(), member.outputs.end());
    }
    return group;
  });
}

int MXSymbolCopy(SymbolHandle symbol, SymbolHandle* out) {
  return make_symbol(out, [&] { return copied_symbol(symbol); });
}

int MXShallowCopySymbol(SymbolHandle src, SymbolHandle* out) {
  return make_symbol(out, [&] { return shared_symbol(src, "src"); });
}

int MXSymbolRemoveAmpCast(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle) {
  return make_symbol(ret_sym_handle,
                     [&] { return without_amp_casts(symbol_argument(sym_handle, "sym_handle")); });
}

int MXSymbolGetOutput(SymbolHandle symbol, uint32_t index, SymbolHandle* out) {
  return make_symbol(out, [&] {
    const Symbol whole = shared_symbol(symbol);
    if (index >= whole.outputs.size()) {
      fail(ErrorKind::index, "there is no output {}: the symbol has {}", index, whole.outputs.size());
    }
    return Symbol{{whole.outputs[index]}};
  });
}

int MXSymbolGetInternals(SymbolHandle symbol, SymbolHandle* out) {
  return make_symbol(
      out, [&] { return read_symbol(symbol, [](const Symbol& whole) { return whole.internals(); }); });
}

int MXSymbolGetChildren(SymbolHandle symbol, SymbolHandle* out) {
  return make_symbol(out, [&] { return children_of(shared_symbol(symbol)); });
}

int MXSymbolFree(SymbolHandle symbol) {
  // Python frees the null handle of a symbol that it has not finished unpickling.
  if (symbol == nullptr) return 0;
  return guarded([&] { free_handle(SymbolObject::kind, symbol, "symbol"); });
}

int MXSymbolCreateFromFile(const char* fname, SymbolHandle* out) {
  return make_symbol(out, [&] {
    const std::string path = path_argument(fname);
    const std::string json = read_file(path, limits::graph_bytes);
    return about_file(path, [&] { return import_graph_json(json); });
  });
}

int MXSymbolCreateFromJSON(const char* json, SymbolHandle* out) {
  return make_symbol(out,
                     [&] { return import_graph_json(string_argument(json, limits::graph_bytes, "json")); });
}

int MXSymbolSaveToFile(SymbolHandle symbol, const char* fname) {
  return guarded(
      [&] { write_file_atomically(path_argument(fname), write_graph_json(symbol_argument(symbol))); });
}

int MXSymbolSaveToJSON(SymbolHandle symbol, const char** out_json) {
  return guarded([&] {
    const char*& result = result_argument(out_json, "out_json");
    std::string json = write_graph_json(symbol_argument(symbol));
    result = Reply().keep(std::move(json));
  });
}

int MXSymbolPrint(SymbolHandle symbol, const char** out_str) {
  return guarded([&] {
    const char*& result = result_argument(out_str, "out_str");
    std::string listing = describe_graph(copied_symbol(symbol));
    result = Reply().keep(std::move(listing));
  });
}
