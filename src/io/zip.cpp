#include "io/zip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

#include "base/error.h"
#include "base/limits.h"

namespace ebb {
namespace {

constexpr std::string_view member_magic = "PK\x03\x04";
constexpr std::string_view entry_magic = "PK\x01\x02";
constexpr std::string_view end_magic = "PK\x05\x06";
constexpr std::string_view wide_end_magic = "PK\x06\x06";
constexpr std::string_view wide_locator_magic = "PK\x06\x07";
constexpr size_t end_bytes = 22;
constexpr size_t wide_locator_bytes = 20;
constexpr uint16_t wide_field_tag = 1;
// A field with this value has its real one in the 64-bit extension.
constexpr uint64_t escape16 = 0xFFFF;
constexpr uint64_t escape32 = 0xFFFFFFFF;
constexpr uint64_t best_deflate_ratio = 1032;

// zlib's state comes from operator new, like all our small objects, and so stays out of the host's heap.
z_stream new_stream() {
  z_stream stream{};
  stream.zalloc = [](void* /*opaque*/, uInt count, uInt size) {
    return ::operator new(size_t{count} * size, std::nothrow);
  };
  stream.zfree = [](void* /*opaque*/, void* memory) { ::operator delete(memory); };
  return stream;
}

// Runs inflate or deflate to its last status, in pieces that fit zlib's 32-bit counts.
int pump(z_stream& stream, int (*step)(z_stream*, int), Bytes input, std::span<std::byte> output) {
  constexpr size_t piece = size_t{1} << 30U;
  Bytef nowhere = 0;
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.next_out = output.empty() ? &nowhere : reinterpret_cast<Bytef*>(output.data());
  int status = Z_OK;
  while (status == Z_OK) {
    const size_t unread = input.size() - stream.total_in;
    stream.avail_in = static_cast<uInt>(std::min(unread, piece));
    stream.avail_out = static_cast<uInt>(std::min(output.size() - stream.total_out, piece));
    status = step(&stream, step == deflate && unread <= piece ? Z_FINISH : Z_NO_FLUSH);
  }
  return status;
}

void require_memory(int status) {
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
}

std::string deflated(Bytes contents) {
  z_stream stream = new_stream();
  require_memory(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY));
  const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, deflateEnd);
  std::string result(deflateBound(&stream, contents.size()), '\0');
  const int status = pump(stream, deflate, contents, std::as_writable_bytes(std::span(result)));
  require(status == Z_STREAM_END, "zlib could not compress, and gave status {}", status);
  result.resize(stream.total_out);
  return result;
}

uint32_t checksum_of(Bytes contents) {
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(contents.data()), contents.size()));
}

void expect_magic(ByteReader& reader, std::string_view magic, const char* what) {
  const uint64_t offset = reader.offset();
  require(text_of(reader.take(magic.size(), what)) == magic,
          "the zip archive is corrupt: offset {} should hold {}", offset, what);
}

struct Directory {
  uint64_t count = 0;
  uint64_t offset = 0;
};

Directory find_directory(Bytes file) {
  // The end record is followed only by a comment.
  const size_t tail = file.size() - std::min<size_t>(file.size(), end_bytes + escape16);
  const size_t found = file.size() < end_bytes
                           ? std::string_view::npos
                           : text_of(file).substr(tail).rfind(end_magic, file.size() - tail - end_bytes);
  require(found != std::string_view::npos,
          "the zip archive is truncated: its {} bytes end without a directory", file.size());
  const size_t end = tail + found;
  const char* what = "the end of the directory";
  if (end >= wide_locator_bytes &&
      text_of(file).substr(end - wide_locator_bytes).starts_with(wide_locator_magic)) {
    ByteReader wide(file, ByteReader(file, end - 12).read<uint64_t>(what));
    expect_magic(wide, wide_end_magic, what);
    wide.take(28, what);
    const auto count = wide.read<uint64_t>(what);
    wide.take(8, what);
    return {count, wide.read<uint64_t>(what)};
  }
  return {ByteReader(file, end + 10).read<uint16_t>(what), ByteReader(file, end + 16).read<uint32_t>(what)};
}

// Replaces each escaped field with its value from the 64-bit extension.
void widen(Bytes extensions, std::initializer_list<uint64_t*> fields) {
  const char* what = "a 64-bit extension";
  for (ByteReader reader(extensions); reader.remaining() >= 4;) {
    const auto tag = reader.read<uint16_t>(what);
    ByteReader values(reader.take(reader.read<uint16_t>(what), what));
    for (uint64_t* field : fields) {
      if (tag == wide_field_tag && *field == escape32) *field = values.read<uint64_t>(what);
    }
  }
}

Bytes stored_bytes(Bytes file, uint64_t offset, uint64_t size) {
  const char* what = "a member's header";
  ByteReader reader(file, offset);
  expect_magic(reader, member_magic, what);
  reader.take(22, what);
  const size_t name_size = reader.read<uint16_t>(what);
  reader.take(name_size + reader.read<uint16_t>(what), what);
  return reader.take(size, "a member");
}

ZipMember read_entry(Bytes file, ByteReader& reader) {
  const char* what = "an entry of the directory";
  ZipMember member;
  expect_magic(reader, entry_magic, what);
  reader.take(4, what);  // versions
  const auto flags = reader.read<uint16_t>(what);
  const auto method = reader.read<uint16_t>(what);
  reader.take(4, what);  // time and date
  member.checksum = reader.read<uint32_t>(what);
  uint64_t stored_size = reader.read<uint32_t>(what);
  member.size = reader.read<uint32_t>(what);
  const auto name_size = reader.read<uint16_t>(what);
  const auto extensions_size = reader.read<uint16_t>(what);
  const auto comment_size = reader.read<uint16_t>(what);
  reader.take(8, what);  // disk and permissions
  uint64_t offset = reader.read<uint32_t>(what);
  member.name = text_of(reader.take(name_size, what));
  widen(reader.take(extensions_size, what), {&member.size, &stored_size, &offset});
  reader.take(comment_size, what);

  member.deflated = method == Z_DEFLATED;
  if ((flags & 1U) != 0 || (method != 0 && !member.deflated)) {
    fail(ErrorKind::not_implemented, "member {} is {}; only stored and deflated members can be read",
         quote(member.name), (flags & 1U) != 0 ? "encrypted" : text("compressed by method {}", method));
  }
  member.stored = stored_bytes(file, offset, stored_size);
  if (member.deflated ? member.size / best_deflate_ratio > stored_size : member.size != stored_size) {
    fail("the zip archive is corrupt: member {} claims {} bytes, which its {} cannot hold",
         quote(member.name), member.size, stored_size);
  }
  return member;
}

}  // namespace

void ZipMember::inflate_to(std::span<std::byte> destination) const {
  z_stream stream = new_stream();
  require_memory(inflateInit2(&stream, -MAX_WBITS));
  const int status = pump(stream, inflate, stored, destination);
  inflateEnd(&stream);
  require_memory(status);
  require(status == Z_STREAM_END && stream.total_out == size, "its compressed data is corrupt");
}

void ZipMember::verify(Bytes contents) const {
  require(checksum_of(contents) == checksum, "it is corrupt: its checksum does not match");
}

std::vector<ZipMember> read_zip(Bytes file) {
  const Directory directory = find_directory(file);
  require(directory.count <= limits::arrays_in_file,
          "the zip archive claims {} members, past the limit of {}", directory.count, limits::arrays_in_file);
  std::vector<ZipMember> members;
  ByteReader reader(file, directory.offset);
  size_t total = 0;
  for (uint64_t i = 0; i < directory.count; ++i) {
    ZipMember member = read_entry(file, reader);
    // Members that share their bytes would let a small file expand without bound.
    total += member.stored.size();
    require(total <= file.size(), "the zip archive is corrupt: its members overlap");
    if (!member.name.ends_with('/')) members.push_back(std::move(member));
  }
  return members;
}

// Sizes and offsets always go in the 64-bit extension, so that large archives take no separate path.
void ZipWriter::add(std::string_view name, Bytes contents, bool deflate) {
  require(name.size() <= escape16, "the name {} is too long for a zip archive", quote(name));
  const std::string compressed = deflate ? deflated(contents) : std::string();
  const std::string_view stored = deflate ? compressed : text_of(contents);
  constexpr uint16_t version = 45;
  constexpr uint16_t utf8_name = 0x800;
  constexpr uint32_t earliest_date = 0x00210000;

  std::string header;
  append_as<uint16_t>(header, version);
  append_as<uint16_t>(header, utf8_name);
  append_as<uint16_t>(header, deflate ? Z_DEFLATED : 0);
  append_as<uint32_t>(header, earliest_date);
  append_as<uint32_t>(header, checksum_of(contents));
  append_as<uint32_t>(header, escape32);
  append_as<uint32_t>(header, escape32);
  append_as<uint16_t>(header, name.size());
  const auto extension = [](std::initializer_list<uint64_t> values) {
    std::string result;
    append_as<uint16_t>(result, wide_field_tag);
    append_as<uint16_t>(result, values.size() * sizeof(uint64_t));
    for (const uint64_t value : values) append_as<uint64_t>(result, value);
    return result;
  };

  const std::string placed = extension({contents.size(), stored.size(), members_.size()});
  directory_ += entry_magic;
  append_as<uint16_t>(directory_, version);
  directory_ += header;
  append_as<uint16_t>(directory_, placed.size());
  directory_.append(10, '\0');  // comment, disk and permissions
  append_as<uint32_t>(directory_, escape32);
  directory_.append(name).append(placed);

  const std::string sizes = extension({contents.size(), stored.size()});
  members_.append(member_magic).append(header);
  append_as<uint16_t>(members_, sizes.size());
  members_.append(name).append(sizes).append(stored);
  ++count_;
}

std::string ZipWriter::finish() && {
  const uint64_t offset = members_.size();
  std::string file = std::move(members_) + directory_;
  if (count_ >= escape16 || file.size() >= escape32) {
    const uint64_t wide_end = file.size();
    file += wide_end_magic;
    append_as<uint64_t>(file, 44);          // the size of the rest of this record
    append_as<uint32_t>(file, 0x002D002D);  // versions
    for (const uint64_t field : {uint64_t{0}, count_, count_, uint64_t{directory_.size()}, offset}) {
      append_as<uint64_t>(file, field);
    }
    file.append(wide_locator_magic).append(4, '\0');
    append_as<uint64_t>(file, wide_end);
    append_as<uint32_t>(file, 1);  // disks
  }
  file.append(end_magic).append(4, '\0');
  append_as<uint16_t>(file, std::min(count_, escape16));
  append_as<uint16_t>(file, std::min(count_, escape16));
  append_as<uint32_t>(file, std::min<uint64_t>(directory_.size(), escape32));
  append_as<uint32_t>(file, std::min(offset, escape32));
  append_as<uint16_t>(file, 0);
  return file;
}

}  // namespace ebb
