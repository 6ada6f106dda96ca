// Streams JSON to a listener, so that a limit is enforced before the rest of a large file is read.
#pragma once

#include <cstdint>
#include <string_view>

namespace ebb {

enum class JsonKind : uint8_t { object, list, string, number, word };

class JsonListener {
 public:
  // A scalar comes with its text, and the words are spelled as in Python: True, False, None. An object or
  // a list is followed by its contents, and then by close().
  virtual void value(JsonKind kind, std::string_view text) = 0;
  virtual void key(std::string_view text) = 0;
  virtual void close() = 0;

 protected:
  ~JsonListener() = default;
};

// Reads an object from UTF-8 or UTF-16, with or without a byte-order mark or trailing NULs. Errors, the
// listener's included, are given the line and column. `expected` names the file in the error for other bytes.
void read_json_object(std::string_view bytes, std::string_view expected, JsonListener& listener);

}  // namespace ebb
