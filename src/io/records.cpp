#include "io/records.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "io/bytes.h"

namespace ebb {
namespace {

constexpr uint32_t magic = 0xCED7230A;
constexpr size_t word = sizeof magic;
constexpr int length_bits = 29;

// The magic number marks nothing but headers: where a record has it on a word boundary, the record is cut
// into pieces and that word is left out.
enum class Piece : uint8_t { whole, first, middle, last };

struct Header {
  uint32_t mark;
  uint32_t piece_and_length;

  Piece piece() const { return static_cast<Piece>(piece_and_length >> length_bits); }
  size_t length() const { return piece_and_length & ((1U << length_bits) - 1); }
  bool starts_record() const { return mark == magic && piece() <= Piece::first; }
  bool continues_record() const {
    return mark == magic && (piece() == Piece::middle || piece() == Piece::last);
  }
};

size_t padded(size_t bytes) { return (bytes + word - 1) / word * word; }

void append_piece(std::string& frame, Piece piece, std::string_view bytes) {
  append_as<uint32_t>(frame, magic);
  append_as<uint32_t>(frame, (static_cast<size_t>(piece) << length_bits) | bytes.size());
  frame += bytes;
  frame.resize(padded(frame.size()));
}

}  // namespace

RecordWriter::RecordWriter(std::string path)
    : path_(std::move(path)),
      file_(open(local_path(path_).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (file_.number() < 0) fail_to("write", path_);
}

void RecordWriter::write(std::string_view record) {
  require(record.size() < size_t{1} << length_bits,
          "a record of {} is too large: the format holds less than {}", byte_size(record.size()),
          byte_size(size_t{1} << length_bits));
  std::string frame;
  size_t start = 0;
  for (size_t at = 0; at + word <= record.size(); at += word) {
    if (std::memcmp(record.data() + at, &magic, word) != 0) continue;
    append_piece(frame, start == 0 ? Piece::first : Piece::middle, record.substr(start, at - start));
    start = at + word;
  }
  append_piece(frame, start == 0 ? Piece::whole : Piece::last, record.substr(start));
  try {
    write_all(file_, frame, path_);
  } catch (const Error&) {
    const auto end = static_cast<off_t>(offset_);
    if (ftruncate(file_.number(), end) == 0) lseek(file_.number(), end, SEEK_SET);
    throw;
  }
  offset_ += frame.size();
}

RecordFile::RecordFile(std::string path) : path_(std::move(path)), file_(open_to_read(path_)) {}

uint64_t RecordFile::size() const {
  struct stat status{};
  if (fstat(file_.number(), &status) != 0) fail_to("read", path_);
  return static_cast<uint64_t>(status.st_size);
}

size_t RecordFile::read_at(uint64_t offset, void* to, size_t bytes) const {
  size_t done = 0;
  while (done < bytes) {
    const ssize_t count =
        pread(file_.number(), static_cast<char*>(to) + done, bytes - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to("read", path_);
    if (count > 0) done += static_cast<size_t>(count);
  }
  return done;
}

std::optional<uint64_t> RecordFile::visit(uint64_t offset, std::string* record) const {
  const uint64_t start = offset;
  const auto require_bytes = [&](bool are_there) {
    if (are_there) return;
    fail("{} is truncated: it ends at {}, inside the record at offset {}", quote_path(path_), size(), start);
  };
  if (record != nullptr) record->clear();
  while (true) {
    Header header{};
    const size_t count = read_at(offset, &header, sizeof header);
    if (count == 0 && offset == start) return std::nullopt;
    require_bytes(count == sizeof header);
    if (offset == start ? !header.starts_record() : !header.continues_record()) {
      fail("{} has no record at offset {}: {}", quote_path(path_), offset,
           offset == 0 ? "it is not a RecordIO file" : "it is corrupt, or its index belongs to another file");
    }
    offset += sizeof header;
    if (record != nullptr) {
      // A corrupt length must not cost more memory than the file could fill.
      constexpr size_t large = size_t{1} << 20;
      require_bytes(header.length() < large || offset + header.length() <= size());
      const size_t known = record->size();
      record->resize(known + header.length());
      require_bytes(read_at(offset, record->data() + known, header.length()) == header.length());
    }
    offset += padded(header.length());
    if (header.piece() == Piece::whole || header.piece() == Piece::last) return offset;
    if (record != nullptr) append_as<uint32_t>(*record, magic);
  }
}

uint64_t RecordFile::next_start(uint64_t offset) const {
  std::array<uint32_t, 4096> words{};
  for (offset = padded(offset);; offset += (words.size() - 1) * word) {
    const size_t count = read_at(offset, words.data(), sizeof words) / word;
    for (size_t i = 0; i + 1 < count; ++i) {
      if (Header{words[i], words[i + 1]}.starts_record()) return offset + i * word;
    }
    if (count < words.size()) return size();
  }
}

}  // namespace ebb
