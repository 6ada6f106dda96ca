// The operators that front ends are told of: those that are built, and a stand-in for each other one of
// MXNet.
//
// A front end keeps a placeholder that does nothing for any name that the library leaves out. A stand-in
// replaces that with an error: it has Operator::is_missing, and no Operation can be made from it.
#pragma once

#include "ops/operator.h"

namespace ebb {

// By name or alias; null if MXNet has no such operator either.
const Operator* find_in_catalog(std::string_view name);
// Null unless the pointer is to an operator of the catalog.
const Operator* catalog_entry_at(const void* address);

// These are sorted by name, and stay valid for good.
std::span<const Operator* const> catalog_operators();
std::span<const char* const> catalog_names();

}  // namespace ebb
