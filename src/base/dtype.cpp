#include "base/dtype.h"

#include <array>

#include "base/error.h"

namespace ebb {
namespace {

constexpr std::array<std::string_view, 13> names = {"float32", "float64", "float16", "uint8", "int32",
                                                    "int8",    "int64",   "bool",    "int16", "uint16",
                                                    "uint32",  "uint64",  "bfloat16"};

}  // namespace

std::string_view to_string(DType type) {
  return type == DType::unknown ? "unknown" : names[static_cast<size_t>(type)];
}

std::optional<DType> dtype_named(std::string_view name) {
  for (size_t code = 0; code < names.size(); ++code) {
    if (names[code] == name) return static_cast<DType>(code);
  }
  return std::nullopt;
}

DType dtype_from_code(int code) {
  require(code >= 0 && code < static_cast<int>(names.size()),
          "{} is not an element type; types run from 0 (float32) to {} (bfloat16)", code, names.size() - 1);
  return static_cast<DType>(code);
}

}  // namespace ebb
