// Reads and writes the little-endian fields of binary files.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

namespace ebb {

static_assert(std::endian::native == std::endian::little, "files hold numbers as this machine does");

using Bytes = std::span<const std::byte>;

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Never passes the end. `what` names the field, for the error that says where the file was cut.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes, uint64_t offset = 0) : bytes_(bytes), offset_(offset) {}

  uint64_t offset() const { return offset_; }
  uint64_t remaining() const { return offset_ < bytes_.size() ? bytes_.size() - offset_ : 0; }

  Bytes take(uint64_t count, const char* what) {
    if (offset_ > bytes_.size() || count > remaining()) {
      fail("the file is truncated or corrupt: it needs {} bytes at offset {} for {}, but ends at {}", count,
           offset_, what, bytes_.size());
    }
    offset_ += count;
    return bytes_.subspan(offset_ - count, count);
  }

  template <class Number>
  Number read(const char* what) {
    Number number{};
    std::memcpy(&number, take(sizeof number, what).data(), sizeof number);
    return number;
  }

 private:
  Bytes bytes_;
  uint64_t offset_;
};

template <class Field, class Number>
void append_as(std::string& file, Number number) {
  const auto field = static_cast<Field>(number);
  file.append(reinterpret_cast<const char*>(&field), sizeof field);
}

}  // namespace ebb
