#include "base/setting.h"

#include <cstdlib>

#include "base/error.h"

namespace ebb {

std::string setting(const char* name) {
  const char* variable = std::getenv(name);
  std::string value = variable == nullptr ? "" : variable;
  value.erase(value.find_last_not_of(" \r") + 1);
  return value.erase(0, value.find_first_not_of(' '));
}

bool flag_setting(const char* name, bool unset) {
  const std::string value = setting(name);
  if (value.empty()) return unset;
  if (value != "0" && value != "1") fail("{} is {}, but must be 0 or 1", name, quote(value));
  return value == "1";
}

}  // namespace ebb
