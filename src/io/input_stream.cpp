#include "io/input_stream.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "base/file_kind.h"

namespace ebb {
namespace {

constexpr size_t chunk_bytes = size_t{1} << 16;
constexpr size_t longest_line = size_t{1} << 30;

// A character outside the basic plane becomes two replacement characters, which is enough to tell it from a
// digit.
void append_utf8(std::string& text, unsigned unit) {
  if (unit < 0x80) {
    text += static_cast<char>(unit);
    return;
  }
  if (unit < 0x800) {
    text += static_cast<char>(0xC0 | (unit >> 6));
  } else {
    if (unit >= 0xD800 && unit < 0xE000) unit = 0xFFFD;
    text += static_cast<char>(0xE0 | (unit >> 12));
    text += static_cast<char>(0x80 | ((unit >> 6) & 0x3F));
  }
  text += static_cast<char>(0x80 | (unit & 0x3F));
}

}  // namespace

void InputStream::EndInflation::operator()(z_stream_s* stream) const {
  inflateEnd(stream);
  delete stream;
}

InputStream::InputStream(std::string path) : path_(std::move(path)), file_(open_to_read(path_)) {
  refill();
  if (file_kind(buffer_) != FileKind::gzip) return;
  inflation_.reset(new z_stream());
  constexpr int gzip_header = 16;
  if (inflateInit2(inflation_.get(), MAX_WBITS + gzip_header) != Z_OK) {
    fail(ErrorKind::out_of_memory, "there is no memory to unpack {}", quote_path(path_));
  }
}

bool InputStream::refill() {
  buffer_.resize(chunk_bytes);
  ssize_t count = pread(file_.number(), buffer_.data(), buffer_.size(), static_cast<off_t>(offset_));
  if (count < 0 && errno == ESPIPE)
    count = static_cast<ssize_t>(read_up_to(file_, buffer_.data(), buffer_.size(), path_));
  buffer_.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  used_ = 0;
  if (count < 0) fail_to("read", path_);
  offset_ += buffer_.size();
  return count > 0;
}

size_t InputStream::inflate_into(char* to, size_t size) {
  z_stream& stream = *inflation_;
  stream.next_in = reinterpret_cast<Bytef*>(buffer_.data() + used_);
  stream.avail_in = static_cast<uInt>(buffer_.size() - used_);
  stream.next_out = reinterpret_cast<Bytef*>(to);
  const auto room = static_cast<uInt>(std::min(size, chunk_bytes));
  stream.avail_out = room;
  const int status = inflate(&stream, Z_NO_FLUSH);
  require(status == Z_OK || status == Z_STREAM_END, "{} is a corrupt gzip file", quote_path(path_));
  used_ = buffer_.size() - stream.avail_in;
  const size_t count = room - stream.avail_out;
  inside_member_ = status == Z_OK;
  if (!inside_member_) inflateReset(&stream);
  return count;
}

size_t InputStream::read(char* to, size_t size) {
  size_t done = 0;
  while (done < size) {
    if (used_ == buffer_.size() && !refill()) {
      require(!inside_member_, "{} is a truncated gzip file", quote_path(path_));
      break;
    }
    if (inflation_ != nullptr) {
      done += inflate_into(to + done, size - done);
    } else {
      const size_t count = buffer_.copy(to + done, size - done, used_);
      used_ += count;
      done += count;
    }
  }
  return done;
}

LineReader::LineReader(std::string path) : stream_(std::move(path)) {}

std::string LineReader::place() const { return text("{}, line {}", quote_path(stream_.path()), line_); }

bool LineReader::refill() {
  std::string chunk(chunk_bytes, '\0');
  chunk.resize(stream_.read(chunk.data(), chunk.size()));
  std::string_view bytes = chunk;
  if (std::exchange(at_start_, false)) {
    if (bytes.starts_with("\xFF\xFE")) encoding_ = Encoding::utf16_little;
    if (bytes.starts_with("\xFE\xFF")) encoding_ = Encoding::utf16_big;
    bytes.remove_prefix(encoding_ != Encoding::utf8 ? 2 : bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    const FileKind kind = file_kind(bytes);
    const bool is_text = kind == FileKind::other || kind == FileKind::empty || kind == FileKind::json;
    if (encoding_ == Encoding::utf8 && !is_text)
      about_file(stream_.path(), [&] { refuse_file(bytes, "lines of text"); });
  }
  text_.erase(0, std::exchange(used_, 0));
  if (encoding_ == Encoding::utf8) {
    text_ += bytes;
    return !chunk.empty();
  }
  const size_t high = encoding_ == Encoding::utf16_little ? 1 : 0;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    append_utf8(text_, static_cast<unsigned>(static_cast<uint8_t>(bytes[i + high]) << 8) |
                           static_cast<uint8_t>(bytes[i + 1 - high]));
  }
  return !chunk.empty();
}

std::optional<std::string_view> LineReader::next() {
  if (used_ == text_.size()) refill();
  if (std::exchange(after_return_, false) && used_ < text_.size() && text_[used_] == '\n') ++used_;
  size_t length = 0;
  while (true) {
    const char* start = text_.data() + used_;
    const size_t known = text_.size() - used_;
    while (length < known && start[length] != '\n' && start[length] != '\r') ++length;
    if (length < known || !refill()) break;
    if (length > longest_line) fail("the line after {} is longer than {}", place(), byte_size(longest_line));
  }
  if (used_ == text_.size()) return std::nullopt;
  const std::string_view line(text_.data() + used_, length);
  used_ += length;
  if (used_ < text_.size()) after_return_ = text_[used_++] == '\r';
  ++line_;
  return line;
}

}  // namespace ebb
