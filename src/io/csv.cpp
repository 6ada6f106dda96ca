#include "io/csv.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

#include "base/element.h"

namespace ebb {
namespace {

constexpr std::string_view separators = ";\t|, ";
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view unicode_minus = "\xE2\x88\x92";

std::string_view trimmed(std::string_view field) {
  const auto is_padding = [](char c) {
    return c == ' ' || c == '\t' || c == '"' || c == '\'' || c == '\x1A';
  };
  while (!field.empty() && (is_padding(field.front()) || field.starts_with(no_break_space))) {
    field.remove_prefix(is_padding(field.front()) ? 1 : no_break_space.size());
  }
  while (!field.empty() && (is_padding(field.back()) || field.ends_with(no_break_space))) {
    field.remove_suffix(is_padding(field.back()) ? 1 : no_break_space.size());
  }
  return field;
}

template <class Number>
std::optional<Number> parse_plain(std::string_view field) {
  Number number{};
  const auto result = std::from_chars(field.data(), field.data() + field.size(), number);
  if (result.ec != std::errc() || result.ptr != field.data() + field.size()) return std::nullopt;
  return number;
}

// With a plus sign, a typographic minus or a decimal comma too.
std::optional<double> parse_number(std::string_view field) {
  if (const std::optional<double> number = parse_plain<double>(field)) return number;
  std::string plain(field);
  if (plain.starts_with(unicode_minus)) plain.replace(0, unicode_minus.size(), "-");
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  std::ranges::replace(plain, ',', '.');
  return parse_plain<double>(plain);
}

// As "1,234" is, but "0,123" and "1,23" are not.
bool may_group_thousands(std::string_view field) {
  const size_t first = field.find_first_of("0123456789");
  const size_t comma = field.find(',');
  return field[first] != '0' && comma > first && comma - first <= 3 && field.size() - comma == 4;
}

// What a spreadsheet saves for a formula that failed is not a comment.
bool is_comment(std::string_view line) {
  constexpr std::string_view errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
  return line.starts_with('#') &&
         std::ranges::none_of(errors, [&](std::string_view error) { return line.starts_with(error); });
}

bool is_blank(std::string_view line) {
  line = trimmed(line);
  return is_comment(line) || line.find_first_not_of(",;\t| \"") == std::string_view::npos;
}

}  // namespace

CsvReader::CsvReader(std::string path, size_t columns, DType dtype)
    : lines_(std::move(path)), columns_(columns), dtype_(dtype) {}

void CsvReader::split(std::string_view line, char separator) {
  fields_.clear();
  bool quoted = false;
  size_t start = 0;
  for (size_t at = 0; at <= line.size(); ++at) {
    if (at < line.size() && line[at] == '"') quoted = !quoted;
    if (at < line.size() && (quoted || line[at] != separator)) continue;
    const std::string_view field = trimmed(line.substr(start, at - start));
    if (separator != ' ' || !field.empty()) fields_.push_back(field);
    start = at + 1;
  }
  // A spreadsheet may add empty columns on either side.
  while (fields_.size() > columns_ && fields_.back().empty()) fields_.pop_back();
  while (fields_.size() > columns_ && fields_.front().empty()) fields_.erase(fields_.begin());
}

// Returns false for a title or a header.
bool CsvReader::choose_separator(std::string_view line) {
  char best = '\0';
  size_t most_numbers = 0;
  // In one column nothing shows that a comma is a decimal mark, unless it is quoted.
  for (const char separator : columns_ == 1 ? "," : separators) {
    split(line, separator);
    const auto numbers = static_cast<size_t>(std::ranges::count_if(
        fields_, [](std::string_view field) { return parse_number(field).has_value(); }));
    if (numbers == columns_ && fields_.size() == columns_) {
      best = separator;
      break;
    }
    // A title has words and spaces, and perhaps a year. A faulty row is mostly numbers, and must be reported.
    const auto filled = fields_.size() - static_cast<size_t>(std::ranges::count(fields_, ""));
    const bool is_row =
        numbers == filled || (separator != ' ' && 2 * numbers >= filled && 2 * filled > columns_);
    if (is_row && numbers > most_numbers) {
      best = separator;
      most_numbers = numbers;
    }
  }
  separator_ = best;
  return best != '\0';
}

void CsvReader::store(std::string_view field, std::byte* element) {
  if (field.empty()) fail("the field is empty. Fill it in, or write nan");
  const std::optional<double> number = parse_number(field);
  if (!number) fail("{} is not a number", quote(field));
  if (const size_t at = field.find_first_of(".,"); at != std::string_view::npos) {
    const char mark = field[at];
    if (decimal_mark_ != '\0' && mark != decimal_mark_) {
      fail(
          "{} has '{}', but earlier numbers have '{}' as their decimal mark. Save the file without thousands "
          "separators",
          quote(field), std::string(1, mark), std::string(1, decimal_mark_));
    }
    if (mark == ',' && decimal_mark_ == '\0' && separator_ != ';' && may_group_thousands(field)) {
      fail(
          "the comma in {} may be a decimal mark or a thousands separator. Save the file with decimal points "
          "and without thousands separators",
          quote(field));
    }
    decimal_mark_ = mark;
  }
  // A double cannot hold every int64.
  const std::optional<int64_t> integer = is_float(dtype_) ? std::nullopt : parse_plain<int64_t>(field);
  visit_element(dtype_, [&]<class T>() {
    const T value = integer ? convert<T>(*integer) : convert<T>(*number);
    if (!is_float(dtype_) && convert<double>(value) != *number)
      fail("{} is not a value of type {}", quote(field), dtype_);
    std::memcpy(element, &value, sizeof value);
  });
}

bool CsvReader::read_row(std::byte* row) {
  std::optional<std::string_view> line = lines_.next();
  while (line && (is_blank(*line) || (separator_ == '\0' && !choose_separator(*line)))) line = lines_.next();
  if (!line) return false;
  split(*line, separator_);
  if (fields_.size() != columns_) {
    fail("{} has {} fields, but the shape that was given needs {}", place(), fields_.size(), columns_);
  }
  size_t column = 0;
  try {
    for (; column < columns_; ++column) store(fields_[column], row + column * size_of(dtype_));
  } catch (Error& error) {
    error.locate(text("{}, column {}", place(), column + 1));
    throw;
  }
  return true;
}

}  // namespace ebb
