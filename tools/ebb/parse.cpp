#include "ebb/parse.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/limits.h"
#include "base/text.h"
#include "ebb/options.h"

namespace ebb::cli {
namespace {

std::string_view strip(std::string_view value, std::string_view characters) {
  value.remove_prefix(std::min(value.find_first_not_of(characters), value.size()));
  return value.substr(0, value.find_last_not_of(characters) + 1);
}

// Brackets round the list, and a separator at its end, are allowed, as in Python.
std::vector<std::string_view> split_list(std::string_view list, std::string_view separators) {
  std::vector<std::string_view> items;
  list = strip(list, " ()[]");
  do {
    const size_t end = std::min(list.find_first_of(separators), list.size());
    items.push_back(list.substr(0, end));
    list.remove_prefix(std::min(end + 1, list.size()));
  } while (!list.empty());
  return items;
}

template <class Number>
Number number_or(std::string_view digits, Number fallback) {
  digits = strip(digits, " ");
  Number number{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end() ? number : fallback;
}

}  // namespace

Assignment split_assignment(std::string_view argument) {
  const size_t equals = argument.find('=');
  if (equals == std::string_view::npos) return {"", std::string(argument)};
  return {std::string(argument.substr(0, equals)), std::string(argument.substr(equals + 1))};
}

Shape parse_shape(std::string_view option, std::string_view value) {
  Shape shape;
  int64_t elements = 1;
  for (const std::string_view item : split_list(value, ",xX")) {
    const int64_t dim = number_or<int32_t>(item, 0);
    if (dim <= 0) {
      throw UsageError(text("{} {}: {} is not a whole number from 1 to {}", option, quote(value), quote(item),
                            std::numeric_limits<int32_t>::max()));
    }
    if (dim > limits::elements / elements || shape.rank() == limits::rank) {
      throw UsageError(text("{} {} is past the limit of {} elements in {} dimensions", option, quote(value),
                            limits::elements, limits::rank));
    }
    elements *= dim;
    shape.push_back(dim);
  }
  return shape;
}

std::vector<double> parse_numbers(std::string_view option, std::string_view value) {
  constexpr double invalid = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> numbers;
  for (const std::string_view item : split_list(value, ",")) {
    const size_t slash = item.find('/');
    double number = number_or(item.substr(0, slash), invalid);
    if (slash != std::string_view::npos) number /= number_or(item.substr(slash + 1), invalid);
    if (!std::isfinite(number))
      throw UsageError(text("{} {}: {} is not a number", option, quote(value), quote(item)));
    numbers.push_back(number);
  }
  return numbers;
}

std::optional<int> parse_device(std::string_view name) {
  std::string word(name.substr(0, 3));
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::string_view digits = name.substr(word.size());
  if (digits.starts_with('(') && digits.ends_with(')')) {
    digits = digits.substr(1, digits.size() - 2);
  } else if (digits.starts_with(':')) {
    digits.remove_prefix(1);
  } else if (digits.empty()) {
    digits = "0";
  }
  int number = -1;
  const auto [end, status] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if ((word != "cpu" && word != "gpu") || end != digits.data() + digits.size() || number < 0) {
    throw UsageError(text("--device: {} is not cpu, gpu, or a GPU such as gpu:1", quote(name)));
  }
  return word == "gpu" ? std::optional(number) : std::nullopt;
}

}  // namespace ebb::cli
