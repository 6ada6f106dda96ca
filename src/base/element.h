// The C++ type behind each element type, for code that touches elements.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/dtype.h"
#include "base/error.h"

namespace ebb {

// IEEE binary16, for storage only.
struct Half {
  uint16_t bits;

  Half() = default;
  // Rounds to nearest, ties to even.
  explicit Half(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7FFFFFFFU;
    uint32_t result = 0;
    if (magnitude > 0x7F800000U) {
      result = 0x7E00;
    } else if (magnitude >= 0x47800000U) {
      result = 0x7C00;
    } else if (magnitude < 0x38800000U) {
      // Adding 0.5 leaves a subnormal half's ten bits, already rounded, at the end of the mantissa.
      result = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000U;
    } else {
      result = (magnitude - 0x38000000U + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13;
    }
    bits = static_cast<uint16_t>(result | ((word >> 16) & 0x8000U));
  }
  explicit operator float() const {
    const uint32_t magnitude = (bits & 0x7FFFU) << 13;
    const uint32_t word = magnitude >= 0x0F800000U
                              ? magnitude | 0x7F800000U
                              : std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
    return std::bit_cast<float>(word | ((bits & 0x8000U) << 16));
  }
};

// The upper half of a float32, for storage only.
struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const bool not_a_number = (word & 0x7FFFFFFFU) > 0x7F800000U;
    bits = static_cast<uint16_t>(not_a_number ? 0x7FC0 : (word + 0x7FFFU + ((word >> 16) & 1U)) >> 16);
  }
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

// One byte that is true unless zero. Files and callers may hold bytes that a C++ bool must not.
struct Boolean {
  uint8_t byte;
};

// Converts as C does, and defines what C leaves open: floats reach an integer type through int64 and then
// wrap, and a float that int64 cannot hold becomes its lowest value.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<From, Boolean>) {
    return convert<To>(static_cast<uint8_t>(value.byte != 0));
  } else if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_class_v<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return Boolean{value != 0};
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    const bool fits = value >= From(-0x1p63) && value < From(0x1p63);
    return static_cast<To>(fits ? static_cast<int64_t>(value) : std::numeric_limits<int64_t>::min());
  } else {
    return static_cast<To>(value);
  }
}

// Calls `visitor.operator()<T>()`, as in visit_element(type, [&]<class T>() { ... }).
template <class Visitor>
decltype(auto) visit_element(DType type, Visitor&& visitor) {
  // clang-format off
  switch (type) {
    case DType::float32: return visitor.template operator()<float>();
    case DType::float64: return visitor.template operator()<double>();
    case DType::float16: return visitor.template operator()<Half>();
    case DType::uint8: return visitor.template operator()<uint8_t>();
    case DType::int32: return visitor.template operator()<int32_t>();
    case DType::int8: return visitor.template operator()<int8_t>();
    case DType::int64: return visitor.template operator()<int64_t>();
    case DType::boolean: return visitor.template operator()<Boolean>();
    case DType::int16: return visitor.template operator()<int16_t>();
    case DType::uint16: return visitor.template operator()<uint16_t>();
    case DType::uint32: return visitor.template operator()<uint32_t>();
    case DType::uint64: return visitor.template operator()<uint64_t>();
    case DType::bfloat16: return visitor.template operator()<BFloat16>();
    case DType::unknown: break;
  }
  // clang-format on
  fail("the element type is not known");
}

}  // namespace ebb
