#include "base/attribute.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace ebb {
namespace {

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

// Removes `open` and `close` if the text has both.
bool peel(std::string_view& text, std::string_view open, std::string_view close) {
  if (text.size() < open.size() + close.size() || !text.starts_with(open) || !text.ends_with(close)) {
    return false;
  }
  text = trim(text.substr(open.size(), text.size() - open.size() - close.size()));
  return true;
}

bool peel_numpy_module(std::string_view& text) { return peel(text, "np.", "") || peel(text, "numpy.", ""); }

// NumPy 2 prints its scalars as "np.int64(8)" and "np.True_".
std::string_view bare_scalar(std::string_view text) {
  text = trim(text);
  std::string_view call = text;
  if (!peel_numpy_module(call)) return text;
  if (call == "True_" || call == "False_") return call.substr(0, call.size() - 1);
  call.remove_prefix(std::min(call.find('('), call.size()));
  return peel(call, "(", ")") ? call : text;
}

std::optional<bool> truth_word(std::string_view text) {
  if (text == "True" || text == "true" || text == "TRUE") return true;
  if (text == "False" || text == "false" || text == "FALSE") return false;
  return std::nullopt;
}

// Unlike strtod, from_chars ignores the host's locale.
template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Without Python 2's mark of a long, or C's of a float.
std::string_view numeral(std::string_view text) {
  text = bare_scalar(text);
  const bool suffixed = text.size() > 1 &&
                        std::string_view("Llf").find(text.back()) != std::string_view::npos &&
                        text[text.size() - 2] <= '9';
  return text.substr(0, text.size() - (suffixed ? 1 : 0));
}

std::optional<double> as_real(std::string_view text) {
  text = numeral(text);
  if (const auto truth = truth_word(text)) return *truth ? 1 : 0;
  return whole_text_as<double>(text);
}

std::optional<int64_t> as_integer(std::string_view text) {
  if (const auto exact = whole_text_as<int64_t>(numeral(text))) return exact;
  const std::optional<double> real = as_real(text);
  if (!real || *real != std::trunc(*real) || std::abs(*real) > 0x1p53) return std::nullopt;
  return static_cast<int64_t>(*real);
}

[[noreturn]] void refuse(std::string_view expected, std::string_view text) {
  fail("expected {}, but got {}", expected, quote(text));
}

template <class T>
T expect(const std::optional<T>& value, std::string_view expected, std::string_view text) {
  if (!value) refuse(expected, text);
  return *value;
}

template <class List, class Read>
List parse_tuple(std::string_view text, const Read& read_item) {
  List result;
  if (is_none(text)) return result;
  std::string_view rest = trim(text);
  if (!peel(rest, "(", ")") && !peel(rest, "[", "]") && rest.empty()) refuse("a tuple", text);
  while (!rest.empty()) {
    require(std::cmp_less(result.size(), limits::node_operands), "a tuple is past the limit of {} items",
            limits::node_operands);
    const size_t comma = std::min(rest.find(','), rest.size());
    result.push_back(read_item(rest.substr(0, comma)));
    rest = trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  return result;
}

}  // namespace

const std::string* find_attribute(const Attributes& attributes, std::string_view key) {
  for (size_t i = attributes.size(); i-- > 0;) {
    if (attributes[i].key == key) return &attributes[i].value;
  }
  return nullptr;
}

bool is_none(std::string_view text) { return trim(text) == "None"; }

void parse_attribute(std::string_view text, bool& result) {
  const std::optional<int64_t> number = as_integer(text);
  if (number != 0 && number != 1) refuse("True, False, 1 or 0", text);
  result = number == 1;
}

void parse_attribute(std::string_view text, int& result) {
  const int64_t number = expect(as_integer(text), "an integer", text);
  if (!std::in_range<int>(number)) refuse("an integer that fits in 32 bits", text);
  result = static_cast<int>(number);
}

void parse_attribute(std::string_view text, int64_t& result) {
  result = expect(as_integer(text), "an integer", text);
}

void parse_attribute(std::string_view text, double& result) {
  result = expect(as_real(text), "a number", text);
}

void parse_attribute(std::string_view text, std::string& result) { result = text; }

void parse_attribute(std::string_view text, DType& result) {
  // A variable's __dtype__ is a number, and Python prints a type that was passed in place of its name.
  const std::optional<int64_t> code = whole_text_as<int64_t>(trim(text));
  if (is_none(text) || code == -1) {
    result = DType::unknown;
  } else if (code && std::in_range<int>(*code)) {
    result = dtype_from_code(static_cast<int>(*code));
  } else {
    std::string_view name = trim(text);
    if (!peel(name, "<class '", "'>") && !peel(name, "<type '", "'>")) peel(name, "dtype('", "')");
    peel_numpy_module(name);
    result = expect(dtype_named(name == "bool_" ? "bool" : name), "an element type such as float32", text);
  }
}

void parse_attribute(std::string_view text, Dims& result) {
  result = parse_tuple<Dims>(
      text, [&](std::string_view item) { return expect(as_integer(item), "a tuple of integers", text); });
}

void parse_attribute(std::string_view text, Reals& result) {
  result = parse_tuple<Reals>(
      text, [&](std::string_view item) { return expect(as_real(item), "a tuple of numbers", text); });
}

void parse_attribute(std::string_view text, OptionalDims& result) {
  result = parse_tuple<OptionalDims>(text, [&](std::string_view item) -> std::optional<int64_t> {
    if (is_none(item)) return std::nullopt;
    return expect(as_integer(item), "a tuple of integers or None", text);
  });
}

}  // namespace ebb
