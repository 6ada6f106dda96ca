// The nodes behind a SymbolHandle, for the functions that build on them or change them.
//
// Handles share nodes, as in MXNet: an attribute that is set on a variable shows in every graph that uses it.
// One lock guards the names, attributes and operations of all such nodes. Anything that takes long, or may
// call the host, works on a private copy without the lock.
#pragma once

#include <mutex>

#include "capi/symbol_object.h"

namespace ebb::capi {

struct SymbolObject final : HandleObject {
  static constexpr HandleKind kind = HandleKind::symbol;

  explicit SymbolObject(Symbol initial) : symbol(std::move(initial)) {}

  Symbol symbol;  // guarded by the lock
};

std::unique_lock<std::mutex> lock_symbols();

// The handle's own nodes. Their inputs never change, and the rest may be read only under the lock.
Symbol shared_symbol(Handle handle, std::string_view argument = "symbol");
// A private copy, in which operators may still lack their inputs.
Symbol copied_symbol(Handle handle, std::string_view argument = "symbol");

// Returns read(symbol), which runs under the lock on the handle's own nodes.
template <class Read>
auto read_symbol(Handle handle, const Read& read) {
  const Symbol symbol = shared_symbol(handle);
  const auto lock = lock_symbols();
  return read(symbol);
}

// One handle for each entry: all of them, or none.
std::vector<Handle> issue_symbols(std::span<const Entry> entries);

}  // namespace ebb::capi
