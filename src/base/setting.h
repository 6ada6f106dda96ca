// Reads environment variables.
#pragma once

#include <string>

namespace ebb {

// The value without blanks at its ends, or "".
std::string setting(const char* name);
// For a variable that is 0 or 1. Fails for anything else.
bool flag_setting(const char* name, bool unset);

}  // namespace ebb
