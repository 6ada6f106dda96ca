#include "symbol/json_reader.h"

// The library never aborts its host.
#define RAPIDJSON_ASSERT(condition) static_cast<void>(sizeof(condition))
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <string>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/limits.h"

namespace ebb {
namespace {

// RapidJSON chooses the names of these methods.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

// RapidJSON's own allocator calls malloc, which would leave holes in the host's heap.
struct NewAllocator {
  static void* Realloc(void* old, size_t old_size, size_t size) {
    void* fresh = ::operator new(size);
    if (old != nullptr) std::memcpy(fresh, old, std::min(old_size, size));
    Free(old);
    return fresh;
  }
  static void Free(void* memory) { ::operator delete(memory); }
};

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  explicit Handler(JsonListener& listener) : listener_(listener) {}

  bool Null() { return scalar(JsonKind::word, "None"); }
  bool Bool(bool truth) { return scalar(JsonKind::word, truth ? "True" : "False"); }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) {
    return scalar(JsonKind::number, {text, size});
  }
  bool String(const char* text, size_t size, bool /*copy*/) { return scalar(JsonKind::string, {text, size}); }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    listener_.key({text, size});
    return true;
  }
  bool StartObject() { return open(JsonKind::object); }
  bool StartArray() { return open(JsonKind::list); }
  bool EndObject(size_t /*count*/) { return close(); }
  bool EndArray(size_t /*count*/) { return close(); }

 private:
  bool scalar(JsonKind kind, std::string_view text) {
    listener_.value(kind, text);
    return true;
  }
  bool open(JsonKind kind) {
    require(++depth_ <= limits::json_nesting, "the JSON is nested past the limit of {} levels",
            limits::json_nesting);
    return scalar(kind, {});
  }
  bool close() {
    --depth_;
    listener_.close();
    return true;
  }

  JsonListener& listener_;
  size_t depth_ = 0;
};

// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

struct StringWriter {
  std::string& text;
  void Put(char byte) { text += byte; }  // NOLINT(readability-identifier-naming)
};

std::string utf8_from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string result;
  StringWriter writer{result};
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit(at);
    if ((code & 0xFC00U) == 0xD800 && at + 3 < bytes.size() && (unit(at + 2) & 0xFC00U) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at) & 0x3FFU);
    }
    rapidjson::UTF8<>::Encode(writer, code);
  }
  return result;
}

// The text as UTF-8, kept in `converted` if it was not that already.
std::string_view decode(std::string_view bytes, std::string& converted) {
  using namespace std::string_view_literals;
  const bool big_endian = bytes.starts_with("\xFE\xFF") || bytes.starts_with("\0{"sv);
  if (big_endian || bytes.starts_with("\xFF\xFE") || (bytes.starts_with("{\0"sv) && bytes.size() > 2)) {
    // A C string ends at the first zero byte, which in UTF-16 belongs to the first character.
    require(bytes.size() > 3, "the text is UTF-16, which cannot be passed as a C string. Save it as UTF-8");
    converted = utf8_from_utf16(bytes, big_endian);
    bytes = converted;
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  // 0x1A is the end-of-file mark of some Windows tools.
  return bytes.substr(0, bytes.find_last_not_of("\0\x1A \t\r\n"sv) + 1);
}

std::string position(std::string_view json, size_t offset) {
  const std::string_view before = json.substr(0, offset);
  return text("line {}, column {}", std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'));
}

[[noreturn]] void refuse_syntax(std::string_view rest, rapidjson::ParseErrorCode code) {
  const bool inside_last_token = rest.find_first_of("}]\n") == std::string_view::npos;
  require(!inside_last_token || code == rapidjson::kParseErrorDocumentRootNotSingular,
          "the JSON ends too early, so the file is probably truncated");
  std::string_view cause = rapidjson::GetParseError_En(code);
  if (cause.ends_with('.')) cause.remove_suffix(1);
  fail("invalid JSON at {}. {}", quote(rest.substr(0, std::min<size_t>(rest.find_first_of("\r\n"), 24))),
       cause);
}

}  // namespace

void read_json_object(std::string_view bytes, std::string_view expected, JsonListener& listener) {
  std::string converted;
  const std::string_view json = decode(bytes, converted);
  const size_t start = json.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || json[start] != '{') {
    refuse_file(json.empty() || !converted.empty() ? json : bytes, expected);
  }

  constexpr unsigned flags = rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::MemoryStream stream(json.data(), json.size());
  NewAllocator allocator;
  rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, NewAllocator> reader(&allocator);
  Handler handler(listener);
  size_t offset = std::string_view::npos;
  try {
    const rapidjson::ParseResult result = reader.Parse<flags>(stream, handler);
    offset = result.IsError() ? result.Offset() : stream.Tell();
    if (result.IsError()) refuse_syntax(json.substr(offset), result.Code());
    // RapidJSON takes a zero byte for the end.
    if (offset < json.size())
      refuse_syntax(json.substr(offset), rapidjson::kParseErrorDocumentRootNotSingular);
  } catch (Error& error) {
    error.locate(position(json, std::min(offset, stream.Tell())));
    throw;
  }
}

}  // namespace ebb
