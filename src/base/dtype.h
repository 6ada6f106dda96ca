// Element types, numbered as in MXNet's files and C API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ebb {

enum class DType : int8_t {
  unknown = -1,
  float32,
  float64,
  float16,
  uint8,
  int32,
  int8,
  int64,
  boolean,
  int16,
  uint16,
  uint32,
  uint64,
  bfloat16,
};

constexpr size_t size_of(DType type) {
  constexpr uint8_t sizes[] = {0, 4, 8, 2, 1, 4, 1, 8, 1, 2, 2, 4, 8, 2};
  return sizes[static_cast<int>(type) + 1];
}

constexpr bool is_float(DType type) {
  return type == DType::float32 || type == DType::float64 || type == DType::float16 ||
         type == DType::bfloat16;
}

// NumPy's name for the type: "float32", "bool".
std::string_view to_string(DType type);
std::optional<DType> dtype_named(std::string_view name);
// Fails unless `code` is one of MXNet's type numbers.
DType dtype_from_code(int code);

}  // namespace ebb
