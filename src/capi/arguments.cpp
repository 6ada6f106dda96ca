#include "capi/arguments.h"

#include <cstring>

#include "base/limits.h"

namespace ebb::capi {

std::span<const std::byte> bytes_argument(const void* bytes, int size, std::string_view argument,
                                          std::string_view size_argument) {
  require(size >= 0, "argument '{}' is negative ({}); this function takes files below 2 GiB", size_argument,
          size);
  return array_argument(static_cast<const std::byte*>(bytes), static_cast<size_t>(size), argument);
}

std::string_view string_argument(const char* string, size_t limit, std::string_view argument) {
  require_pointer(string, argument);
  const size_t length = strnlen(string, limit + 1);
  if (length > limit) fail("argument '{}' is longer than the limit of {}", argument, byte_size(limit));
  return {string, length};
}

std::vector<std::string> names_argument(const char* const* names, size_t count, std::string_view argument) {
  require(count <= limits::graph_nodes, "argument '{}' is said to hold {} names, past the limit of {}",
          argument, count, limits::graph_nodes);
  std::vector<std::string> result;
  for (const char* name : array_argument(names, count, argument)) {
    result.emplace_back(string_argument(name, limits::name_bytes, text("{}[{}]", argument, result.size())));
  }
  return result;
}

}  // namespace ebb::capi
