// Builds the documents that --json prints.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "base/shape.h"

namespace ebb::cli {

// A value, held as its text. It is valid JSON whatever it was made from.
class Json {
 public:
  Json() = default;  // null
  Json(std::string_view string);
  Json(const std::string& string) : Json(std::string_view(string)) {}
  Json(const char* string) : Json(std::string_view(string)) {}
  Json(bool truth) : text_(truth ? "true" : "false") {}
  // JSON has no NaN or infinity, so those become null.
  Json(double number);
  template <std::integral Integer>
  Json(Integer number) : text_(std::to_string(number)) {}
  Json(const Shape& shape);
  Json(const std::vector<Json>& items);
  Json(const std::vector<std::string>& items) : Json(std::vector<Json>(items.begin(), items.end())) {}

  static Json object(std::initializer_list<std::pair<const char*, Json>> members);

  const std::string& str() const { return text_; }

 private:
  std::string text_ = "null";
};

}  // namespace ebb::cli
