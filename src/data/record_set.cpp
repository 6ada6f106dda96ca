#include "data/record_set.h"

#include <algorithm>
#include <charconv>

#include "io/input_stream.h"

namespace ebb::data {

RecordSet::RecordSet(const std::string& paths, const std::string& index_path, const Part& part,
                     std::optional<uint32_t> shuffle_seed) {
  part.check();
  for (std::string& path : list_files(paths)) {
    const RecordFile& file = files_.emplace_back(std::move(path));
    file.skip(0);  // refuses another kind of file
    starts_.push_back(starts_.back() + file.size());
  }
  if (!index_path.empty()) {
    read_index(index_path, part);
  } else {
    const auto share =
        static_cast<uint64_t>(round_up(divide_up(static_cast<int64_t>(starts_.back()), part.count), 4));
    const auto index = static_cast<uint64_t>(part.index);
    cursor_ = begin_ = first_record_from(share * index);
    end_ = first_record_from(share * (index + 1));
  }
  if (shuffle_seed) {
    engine_.emplace(*shuffle_seed);
    while (const std::optional<uint64_t> position = scan()) positions_.push_back(*position);
    begin_ = end_;
  }
  restart();
}

void RecordSet::read_index(const std::string& path, const Part& part) {
  LineReader lines(path);
  std::vector<uint64_t> all;
  while (std::optional<std::string_view> line = lines.next()) {
    const size_t end = line->find_last_not_of(" \t");
    if (end == std::string_view::npos) continue;
    const size_t gap = line->find_last_of(" \t", end);
    uint64_t offset = 0;
    const char* last = line->data() + end + 1;
    const auto result = std::from_chars(line->data() + (gap + 1), last, offset);
    if (gap == std::string_view::npos || result.ec != std::errc() || result.ptr != last) {
      fail("{} is {}, but must be a key and an offset", lines.place(), quote(*line));
    }
    if (offset >= starts_.back()) {
      fail(
          "{} has offset {}, but the records end at {}: they are truncated, or the index belongs to another "
          "file",
          lines.place(), offset, starts_.back());
    }
    all.push_back(offset);
  }
  std::ranges::sort(all);
  const int64_t count = std::ssize(all);
  const int64_t share = divide_up(count, part.count);
  positions_.assign(all.begin() + std::min(count, share * part.index),
                    all.begin() + std::min(count, share * (part.index + 1)));
}

size_t RecordSet::file_at(uint64_t position) const {
  return static_cast<size_t>(std::ranges::upper_bound(starts_, position) - starts_.begin() - 1);
}

uint64_t RecordSet::first_record_from(uint64_t position) const {
  if (position >= starts_.back()) return starts_.back();
  const size_t file = file_at(position);
  return starts_[file] + files_[file].next_start(position - starts_[file]);
}

std::optional<uint64_t> RecordSet::scan() {
  if (cursor_ >= end_) return std::nullopt;
  const size_t file = file_at(cursor_);
  const std::optional<uint64_t> after = files_[file].skip(cursor_ - starts_[file]);
  // A record that is cut short is reported when it is read.
  return std::exchange(cursor_,
                       after ? std::min(starts_[file] + *after, starts_[file + 1]) : starts_[file + 1]);
}

std::optional<uint64_t> RecordSet::next() { return next_ < positions_.size() ? positions_[next_++] : scan(); }

void RecordSet::restart() {
  cursor_ = begin_;
  next_ = 0;
  if (!engine_) return;
  std::ranges::sort(positions_);
  shuffle(positions_, *engine_);
}

std::string RecordSet::read(uint64_t position) const {
  const size_t file = file_at(position);
  std::string record;
  if (!files_[file].read(position - starts_[file], record))
    fail("{} has become shorter since it was opened", quote_path(files_[file].path()));
  return record;
}

std::string RecordSet::describe(uint64_t position) const {
  const size_t file = file_at(position);
  return text("{}, record at offset {}", quote_path(files_[file].path()), position - starts_[file]);
}

}  // namespace ebb::data
