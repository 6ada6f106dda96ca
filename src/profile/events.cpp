#include "profile/events.h"

namespace ebb::profile {
namespace {

// The bytes in the first character, or 0 if it is malformed, overlong, a surrogate or past U+10FFFF.
size_t character_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = size_t{2} + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (bytes.size() < length) return 0;
  uint32_t code = lead & (0x7FU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < least[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

}  // namespace

std::string clean_name(std::string_view name) {
  size_t plain = 0;
  while (plain < name.size() && plain < longest_name && (name[plain] & 0x80) == 0) ++plain;
  std::string clean(name.substr(0, plain));
  for (name.remove_prefix(plain); !name.empty();) {
    const size_t length = character_length(name);
    const std::string_view character = length == 0 ? "\xEF\xBF\xBD" : name.substr(0, length);
    if (clean.size() + character.size() > longest_name) break;
    clean += character;
    name.remove_prefix(length == 0 ? 1 : length);
  }
  return clean;
}

void append_quoted(std::string& json, std::string_view name) {
  constexpr std::string_view digits = "0123456789abcdef";
  json += '"';
  for (const char letter : clean_name(name)) {
    if (const auto code = static_cast<unsigned char>(letter); code < 0x20) {
      json += "\\u00";
      json += digits[code / 16];
      json += digits[code % 16];
      continue;
    }
    if (letter == '"' || letter == '\\') json += '\\';
    json += letter;
  }
  json += '"';
}

}  // namespace ebb::profile
