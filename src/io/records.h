// RecordIO files: byte strings one after another, each after a magic number and its length.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/file.h"

namespace ebb {

// It holds nothing back in a buffer, so a forked child that closes it writes nothing twice.
class RecordWriter {
 public:
  explicit RecordWriter(std::string path);

  // After a failure the file ends with the record before.
  void write(std::string_view record);
  uint64_t offset() const { return offset_; }

 private:
  std::string path_;
  Descriptor file_;
  uint64_t offset_ = 0;
};

// It has no position of its own, so threads and forked processes may share it.
class RecordFile {
 public:
  explicit RecordFile(std::string path);

  const std::string& path() const { return path_; }
  uint64_t size() const;

  // These two take the record at `offset`, and return where the next one starts, or nothing at the file's
  // end.
  std::optional<uint64_t> read(uint64_t offset, std::string& record) const { return visit(offset, &record); }
  std::optional<uint64_t> skip(uint64_t offset) const { return visit(offset, nullptr); }

  // Where the first record at or after any offset starts; size() if there is none.
  uint64_t next_start(uint64_t offset) const;

 private:
  std::optional<uint64_t> visit(uint64_t offset, std::string* record) const;
  size_t read_at(uint64_t offset, void* to, size_t bytes) const;

  std::string path_;
  Descriptor file_;
};

}  // namespace ebb
