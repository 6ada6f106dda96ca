#include "data/image_record.h"

#include <algorithm>
#include <charconv>

#include "io/input_stream.h"

namespace ebb::data {
namespace {

// Removes the first word of `rest`, which must be a number.
template <class Number>
bool take_number(std::string_view& rest, Number& number) {
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t")));
  const auto [end, status] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  rest.remove_prefix(static_cast<size_t>(end - rest.data()));
  return status == std::errc() && (rest.empty() || rest[0] == ' ' || rest[0] == '\t');
}

}  // namespace

ImageRecord::ImageRecord(Bytes record) {
  ByteReader reader(record);
  const auto label_count = reader.read<uint32_t>("an image's header");
  const auto only_label = reader.read<float>("an image's header");
  id = reader.read<uint64_t>("an image's header");
  reader.read<uint64_t>("an image's header");  // a second id, which nothing uses
  const Bytes stored = reader.take(uint64_t{label_count} * sizeof(float), "an image's labels");
  labels.assign(std::max<size_t>(label_count, 1), only_label);
  std::ranges::copy(stored, reinterpret_cast<std::byte*>(labels.data()));
  image = record.subspan(reader.offset());
}

std::unordered_map<uint64_t, std::vector<float>> read_label_list(const std::string& path, int width) {
  std::unordered_map<uint64_t, std::vector<float>> list;
  LineReader lines(path);
  while (std::optional<std::string_view> line = lines.next()) {
    if (line->find_first_not_of(" \t") == std::string_view::npos) continue;
    uint64_t id = 0;
    bool is_whole = take_number(*line, id);
    std::vector<float> labels;
    while (is_whole && std::ssize(labels) < width) is_whole = take_number(*line, labels.emplace_back());
    for (float label = 0;
         width < 0 && line->find('\t', 1) != std::string_view::npos && take_number(*line, label);)
      labels.push_back(label);
    if (!is_whole)
      fail("{} must start with an image's id and {} labels, as label_width says", lines.place(), width);
    list[id] = std::move(labels);
  }
  return list;
}

}  // namespace ebb::data
