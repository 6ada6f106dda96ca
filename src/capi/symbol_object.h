// What a SymbolHandle and an operator's handle name.
#pragma once

#include "capi/handles.h"
#include "symbol/symbol.h"

namespace ebb::capi {

Handle issue_symbol(Symbol symbol);
// Fails if some operator in it has not been given its inputs.
Symbol symbol_argument(Handle handle, std::string_view argument = "symbol");

// An operator's handle is never freed, and does not count as live.
Handle operator_handle(const Operator& op);
const Operator& operator_argument(const void* handle, std::string_view argument = "creator");

Attributes attributes_argument(const char* const* keys, const char* const* values, int64_t count);

}  // namespace ebb::capi
