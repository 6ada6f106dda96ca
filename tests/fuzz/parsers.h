// Each parser that is written here, as a function of bytes, with valid inputs to start from.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ebb::fuzz {

struct Parser {
  const char* name;
  // Whatever the bytes, it returns or throws an Error.
  void (*read)(std::string_view bytes);
  std::vector<std::string> (*seeds)();
};

std::span<const Parser> parsers();

}  // namespace ebb::fuzz
