// Reads attribute strings, in the spellings that MXNet's front ends have written over the years.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"
#include "base/shape.h"

namespace ebb {

struct Attribute {
  std::string key;
  std::string value;
};
using Attributes = std::vector<Attribute>;

// The last attribute with this key, or null.
const std::string* find_attribute(const Attributes& attributes, std::string_view key);

using Reals = SmallVector<double, 4>;
// A slice's begin, end or step: "(None, 3)".
using OptionalDims = SmallVector<std::optional<int64_t>, 4>;

// Each fails with a message that says what was expected. Numbers may be written "8", "8L", "8.0" or
// "np.int64(8)"; tuples with (), [] or as a bare number; truth as 0, 1, true or True.
void parse_attribute(std::string_view text, bool& result);
void parse_attribute(std::string_view text, int& result);
void parse_attribute(std::string_view text, int64_t& result);
void parse_attribute(std::string_view text, double& result);
void parse_attribute(std::string_view text, std::string& result);
void parse_attribute(std::string_view text, DType& result);  // "None" is DType::unknown
void parse_attribute(std::string_view text, Dims& result);   // "None" is empty
void parse_attribute(std::string_view text, Reals& result);
void parse_attribute(std::string_view text, OptionalDims& result);

bool is_none(std::string_view text);

template <class T>
void parse_attribute(std::string_view text, std::optional<T>& result) {
  if (is_none(text)) return result.reset();
  parse_attribute(text, result.emplace());
}

}  // namespace ebb
