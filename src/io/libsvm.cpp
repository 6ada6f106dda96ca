#include "io/libsvm.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace ebb {
namespace {

// Removes the next word from the line. It is empty if there is none.
std::string_view take_word(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(word.size());
  return word;
}

template <class Number>
Number parse_number(std::string_view word, const char* what) {
  const std::string_view digits = word.starts_with('+') ? word.substr(1) : word;
  const char* end = std::to_address(digits.end());
  Number number{};
  const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, number);
  if (error != std::errc() || stop != end) fail("{} is not {}", quote(word), what);
  return number;
}

}  // namespace

bool LibSvmReader::parse(std::string_view line, LibSvmRow& row) const {
  line = line.substr(0, line.find('#'));
  const std::string_view label = take_word(line);
  if (label.empty()) return false;
  row.label = static_cast<float>(parse_number<double>(label.substr(0, label.find(':')), "a label"));
  row.features.clear();
  for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
    if (word.starts_with("qid:")) continue;
    const size_t colon = word.find(':');
    const auto index = parse_number<int64_t>(word.substr(0, colon), "a feature's index");
    if (index < 0 || index >= features_) {
      fail("index {} is outside the {} features of the shape. Indices count from 0", index, features_);
    }
    const double value =
        colon == std::string_view::npos ? 1 : parse_number<double>(word.substr(colon + 1), "a number");
    row.features.emplace_back(index, static_cast<float>(value));
  }
  const auto index_of = &std::pair<int64_t, float>::first;
  std::ranges::sort(row.features, {}, index_of);
  const auto repeat = std::ranges::adjacent_find(row.features, {}, index_of);
  if (repeat != row.features.end()) fail("index {} comes twice", repeat->first);
  return true;
}

bool LibSvmReader::read_row(LibSvmRow& row) {
  while (const std::optional<std::string_view> line = lines_.next()) {
    try {
      if (parse(*line, row)) return true;
    } catch (Error& error) {
      error.locate(lines_.place());
      throw;
    }
  }
  return false;
}

}  // namespace ebb
