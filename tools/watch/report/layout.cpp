#include "report/layout.h"

#include <algorithm>

#include "ebb/unicode.h"

namespace ebb::watch {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

size_t first_character_length(std::string_view utf8) {
  size_t length = 1;
  while (length < utf8.size() && continues_character(utf8[length])) ++length;
  return length;
}

std::string_view head(std::string_view utf8, size_t columns) {
  size_t end = 0;
  for (size_t width = 0; end < utf8.size();) {
    const size_t length = first_character_length(utf8.substr(end));
    width += cli::display_width(utf8.substr(end, length));
    if (width > columns) break;
    end += length;
  }
  return utf8.substr(0, end);
}

std::string_view tail(std::string_view utf8, size_t columns) {
  size_t start = utf8.size();
  for (size_t width = 0; start > 0;) {
    size_t before = start - 1;
    while (before > 0 && continues_character(utf8[before])) --before;
    width += cli::display_width(utf8.substr(before, start - before));
    if (width > columns) break;
    start = before;
  }
  return utf8.substr(start);
}

std::string shorten(std::string_view text, size_t columns, size_t tail_columns) {
  std::string shown = cli::printable(text);
  if (cli::display_width(shown) <= columns) return shown;
  if (columns == 0) return "";
  return std::string(head(shown, columns - 1 - tail_columns)).append("…").append(tail(shown, tail_columns));
}

}  // namespace

size_t width_of(std::string_view text) { return cli::display_width(cli::printable(text)); }

std::string cut(std::string_view text, size_t columns) { return shorten(text, columns, 0); }

std::string cut_middle(std::string_view text, size_t columns) {
  return shorten(text, columns, columns < 3 ? 0 : columns * 3 / 5);
}

std::vector<std::string> wrap(std::string_view text, size_t columns) {
  const std::string shown = cli::printable(text);
  std::vector<std::string> lines;
  for (std::string_view rest = shown; !rest.empty();) {
    size_t end = std::max(head(rest, columns).size(), first_character_length(rest));
    if (end < rest.size()) {
      if (const size_t space = rest.rfind(' ', end); space != std::string_view::npos && space > 0)
        end = space;
    }
    lines.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', end), rest.size()));
  }
  return lines;
}

std::vector<std::string> wrap_phrases(const std::vector<std::string>& phrases, size_t columns) {
  std::vector<std::string> lines;
  for (const std::string& phrase : phrases) {
    if (!lines.empty() && width_of(lines.back()) + 1 + width_of(phrase) <= columns) {
      lines.back() += ' ' + cli::printable(phrase);
    } else {
      for (std::string& line : wrap(phrase, columns)) lines.push_back(std::move(line));
    }
  }
  return lines;
}

}  // namespace ebb::watch
