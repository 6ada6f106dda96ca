#include "ebb/unicode.h"

#include <iconv.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cwchar>

#include "base/error.h"
#include "base/function_ref.h"

namespace ebb::cli {
namespace {

constexpr unsigned stray_byte = ~0U;

void for_each_character(std::string_view bytes,
                        FunctionRef<void(unsigned code, std::string_view spelling)> visit) {
  while (!bytes.empty()) {
    rapidjson::MemoryStream stream(bytes.data(), bytes.size());
    unsigned code = 0;
    const bool valid = rapidjson::UTF8<>::Decode(stream, &code);
    const size_t length = valid ? stream.Tell() : 1;
    visit(valid ? code : stray_byte, bytes.substr(0, length));
    bytes.remove_prefix(length);
  }
}

std::string convert_from(const char* encoding, std::string input) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  require(reinterpret_cast<intptr_t>(converter) != -1, "this system cannot read {}; save it as UTF-8",
          encoding);
  std::string output(input.size() * 3, '\0');
  char* from = input.data();
  char* to = output.data();
  size_t unread = input.size();
  size_t room = output.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  require(unread == 0, "byte {} is not text in UTF-8 or {}", input.size() - unread, encoding);
  output.resize(output.size() - room);
  return output;
}

// Null for UTF-8.
const char* encoding_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  // Without a mark, UTF-16 shows in the zero byte of each line break and ASCII letter.
  if (const size_t zero = bytes.find('\0'); zero != std::string_view::npos) {
    return zero % 2 == 1 ? "UTF-16LE" : "UTF-16BE";
  }
  return valid_utf8(bytes) == bytes ? nullptr : "CP1252";
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  std::string result;
  for_each_character(bytes, [&](unsigned code, std::string_view spelling) {
    result += code == stray_byte ? "\uFFFD" : spelling;
  });
  return result;
}

std::string printable(std::string_view bytes) {
  std::string result;
  for_each_character(bytes, [&](unsigned code, std::string_view spelling) {
    if (code == stray_byte || code < 0x20 || code == 0x7F) {
      result += text("\\x{:02x}", static_cast<unsigned char>(spelling[0]));
    } else if ((code >= 0x80 && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
               (code >= 0x2066 && code <= 0x2069)) {
      result += text("\\u{:04x}", code);
    } else {
      result += spelling;
    }
  });
  return result;
}

size_t display_width(std::string_view utf8) {
  size_t width = 0;
  for_each_character(utf8, [&](unsigned code, std::string_view) {
    const int columns = wcwidth(static_cast<wchar_t>(code));
    width += columns < 0 ? 1 : static_cast<size_t>(columns);
  });
  return width;
}

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  const char* encoding = encoding_of(bytes);
  std::string result = encoding != nullptr ? convert_from(encoding, std::string(bytes)) : std::string(bytes);
  while (result.starts_with(mark)) result.erase(0, mark.size());
  return result;
}

}  // namespace ebb::cli
