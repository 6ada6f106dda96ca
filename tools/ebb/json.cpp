#include "ebb/json.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>

#include "base/text.h"
#include "ebb/unicode.h"

namespace ebb::cli {

Json::Json(std::string_view string) {
  const std::string valid = valid_utf8(string);
  rapidjson::StringBuffer buffer;
  // In ASCII, the document is also safe to show on a terminal.
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer(buffer);
  writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  text_ = buffer.GetString();
}

Json::Json(double number) {
  // Nine digits tell any two float32 values apart.
  if (std::isfinite(number)) text_ = text("{:.9g}", number);
}

Json::Json(const Shape& shape) {
  if (!shape.has_rank()) return;
  std::vector<Json> dims;
  for (const int64_t dim : shape) dims.push_back(dim == unknown_dim ? Json() : Json(dim));
  *this = dims;
}

Json::Json(const std::vector<Json>& items) : text_("[") {
  for (const Json& item : items) {
    if (text_.size() > 1) text_ += ", ";
    text_ += item.text_;
  }
  text_ += ']';
}

Json Json::object(std::initializer_list<std::pair<const char*, Json>> members) {
  Json result;
  result.text_ = "{";
  for (const auto& [name, value] : members) {
    if (result.text_.size() > 1) result.text_ += ", ";
    result.text_ += text("\"{}\": {}", name, value.text_);
  }
  result.text_ += '}';
  return result;
}

}  // namespace ebb::cli
