#include "capi/symbol_object.h"

#include <pthread.h>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/shared_symbol.h"
#include "ops/catalog.h"
#include "symbol/rewrite.h"

namespace ebb::capi {
namespace {

constinit std::mutex symbols_mutex;

[[gnu::constructor]] void protect_symbols_from_fork() {
  const auto unlock = [] { symbols_mutex.unlock(); };
  pthread_atfork([] { symbols_mutex.lock(); }, unlock, unlock);
}

}  // namespace

std::unique_lock<std::mutex> lock_symbols() { return std::unique_lock(symbols_mutex); }

Handle issue_symbol(Symbol symbol) { return issue(std::make_shared<SymbolObject>(std::move(symbol))); }

std::vector<Handle> issue_symbols(std::span<const Entry> entries) {
  std::vector<std::shared_ptr<HandleObject>> objects;
  objects.reserve(entries.size());
  for (const Entry& entry : entries) objects.push_back(std::make_shared<SymbolObject>(Symbol{{entry}}));
  std::vector<Handle> handles(objects.size());
  issue_handles(SymbolObject::kind, objects, handles.data());
  return handles;
}

Symbol shared_symbol(Handle handle, std::string_view argument) {
  const auto object = find<SymbolObject>(handle, argument);
  const auto lock = lock_symbols();
  return object->symbol;
}

Symbol copied_symbol(Handle handle, std::string_view argument) {
  const Symbol shared = shared_symbol(handle, argument);
  const auto lock = lock_symbols();
  return deep_copy(shared);
}

Symbol symbol_argument(Handle handle, std::string_view argument) {
  Symbol symbol = copied_symbol(handle, argument);
  for (const std::shared_ptr<Node>& node : symbol.nodes()) {
    if (node->operation && std::cmp_not_equal(node->inputs.size(), node->operation->input_count())) {
      fail("{} has not been given its inputs. Compose the symbol first", node->describe());
    }
  }
  return symbol;
}

Handle operator_handle(const Operator& op) { return const_cast<Operator*>(&op); }

const Operator& operator_argument(const void* handle, std::string_view argument) {
  require_pointer(handle, argument);
  const Operator* op = catalog_entry_at(handle);
  if (op == nullptr) fail("argument '{}' is not an operator's handle", argument);
  return *op;
}

Attributes attributes_argument(const char* const* keys, const char* const* values, int64_t count) {
  if (count < 0 || count > limits::node_operands) {
    fail("the number of parameters is {}, but must be from 0 to {}", count, limits::node_operands);
  }
  const auto given_keys = array_argument(keys, static_cast<size_t>(count), "keys");
  const auto given_values = array_argument(values, static_cast<size_t>(count), "vals");
  Attributes attributes;
  attributes.reserve(given_keys.size());
  for (size_t i = 0; i < given_keys.size(); ++i) {
    attributes.push_back({std::string(string_argument(given_keys[i], limits::name_bytes, "keys")),
                          std::string(string_argument(given_values[i], limits::attribute_bytes, "vals"))});
  }
  return attributes;
}

}  // namespace ebb::capi
