// Reads a file from start to end, as bytes or as lines of text. A gzip file is unpacked on the way.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/file.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's

namespace ebb {

// A regular file is read at offsets, so that a forked process does not move its parent's position.
class InputStream {
 public:
  explicit InputStream(std::string path);

  const std::string& path() const { return path_; }
  // Reads less than `size` bytes only at the end.
  size_t read(char* to, size_t size);

 private:
  struct EndInflation {
    void operator()(z_stream_s* stream) const;
  };

  bool refill();
  size_t inflate_into(char* to, size_t size);

  std::string path_;
  Descriptor file_;
  uint64_t offset_ = 0;
  std::string buffer_;
  size_t used_ = 0;
  std::unique_ptr<z_stream_s, EndInflation> inflation_;
  bool inside_member_ = false;
};

// Lines end in LF, CRLF or CR. The text is UTF-8 or, after a byte order mark, UTF-16, which is converted.
class LineReader {
 public:
  explicit LineReader(std::string path);

  // Without its ending, and valid until the next call.
  std::optional<std::string_view> next();
  // "'data.csv', line 3", for the line that was read last.
  std::string place() const;

 private:
  enum class Encoding : uint8_t { utf8, utf16_little, utf16_big };

  bool refill();

  InputStream stream_;
  Encoding encoding_ = Encoding::utf8;
  bool at_start_ = true;
  bool after_return_ = false;
  std::string text_;
  size_t used_ = 0;
  uint64_t line_ = 0;
};

}  // namespace ebb
