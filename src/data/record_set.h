// The records that one iterator reads: its part of one or more RecordIO files, in order or shuffled.
#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "data/batches.h"
#include "io/records.h"

namespace ebb::data {

// A position counts bytes through all the files, one after another.
class RecordSet {
 public:
  // With an index, the parts have equal numbers of records, and otherwise of bytes.
  RecordSet(const std::string& paths, const std::string& index_path, const Part& part,
            std::optional<uint32_t> shuffle_seed);

  // The position of the next record, or nothing at the end of a pass.
  std::optional<uint64_t> next();
  void restart();

  // Any thread may call these two.
  std::string read(uint64_t position) const;
  std::string describe(uint64_t position) const;

 private:
  size_t file_at(uint64_t position) const;
  uint64_t first_record_from(uint64_t position) const;
  std::optional<uint64_t> scan();
  void read_index(const std::string& path, const Part& part);

  std::vector<RecordFile> files_;
  std::vector<uint64_t> starts_ = {0};  // of each file, and then the end of the last
  // Without an index or shuffling, records are found as they are needed, in [begin_, end_).
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t cursor_ = 0;
  std::vector<uint64_t> positions_;
  size_t next_ = 0;
  std::optional<std::mt19937> engine_;
};

}  // namespace ebb::data
