#include "ebb/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"
#include "ebb/unicode.h"

namespace ebb::cli {
namespace {

bool is_terminal(FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && kind != nullptr && std::string_view(kind) != "dumb";
}

void write_line(FILE* stream, std::string_view line, Style style) {
  constexpr const char* codes[] = {"", "1", "2", "1;32", "1;31"};
  const char* no_colour = std::getenv("NO_COLOR");
  const bool styled =
      style != Style::plain && is_terminal(stream) && (no_colour == nullptr || *no_colour == 0);
  const std::string shown = printable(line);
  if (stream != stdout) std::fflush(stdout);
  if (styled) {
    std::fprintf(stream, "\x1b[%sm%s\x1b[0m\n", codes[static_cast<int>(style)], shown.c_str());
  } else {
    std::fprintf(stream, "%s\n", shown.c_str());
  }
}

}  // namespace

void print_line(std::string_view line, Style style) { write_line(stdout, line, style); }

void print_heading(std::string_view heading) {
  print_line();
  print_line(heading, Style::bold);
}

void print_json(const Json& document) { std::puts(document.str().c_str()); }

void print_notes(std::span<const std::string> notes) {
  for (const std::string& note : notes) write_line(stderr, text("note: {}", note), Style::faint);
}

void print_error(std::string_view message) { write_line(stderr, text("ebb: {}", message), Style::bad); }

void show_progress(std::string_view line) {
  std::fflush(stdout);
  if (is_terminal(stderr)) std::fprintf(stderr, "\r%s\x1b[K", printable(line).c_str());
}

Table::Table(std::string alignment, std::vector<std::string> headings) : alignment_(std::move(alignment)) {
  if (!headings.empty()) add(std::move(headings), Style::faint);
}

void Table::add(std::vector<std::string> cells, Style style) {
  cells.resize(alignment_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back({std::move(cells), style});
}

void Table::print() const {
  // One very long name should push only its own row out of line.
  constexpr size_t widest_column = 64;
  std::vector<size_t> widths(alignment_.size());
  for (const Row& row : rows_) {
    for (size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::clamp(display_width(row.cells[i]), widths[i], widest_column);
    }
  }
  for (const Row& row : rows_) {
    std::string line;
    for (size_t i = 0; i < widths.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], display_width(row.cells[i])), ' ');
      line += "  ";
      line += alignment_[i] == 'r' ? padding + row.cells[i] : row.cells[i] + padding;
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print_line(line, row.style);
  }
}

std::string bar(double fraction, int columns) {
  constexpr const char* parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  long eighths = fraction > 0 ? std::lround(std::min(fraction, 1.0) * columns * 8) : 0;
  std::string result;
  for (; eighths >= 8; eighths -= 8) result += "█";
  return result + parts[eighths];
}

std::string grouped(int64_t number) {
  std::string digits = std::to_string(number);
  for (auto end = std::ssize(digits) - 3; end > (number < 0 ? 1 : 0); end -= 3)
    digits.insert(digits.begin() + end, ',');
  return digits;
}

std::string counted(int64_t number, std::string_view noun) {
  return text("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::vector<std::string> chart(std::span<const double> values, double ceiling, size_t columns, int rows) {
  constexpr const char* parts[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::vector<std::string> lines(static_cast<size_t>(rows));
  for (size_t column = 0; column < columns && !values.empty(); ++column) {
    const size_t first = column * values.size() / columns;
    const size_t count = std::max<size_t>((column + 1) * values.size() / columns - first, 1);
    long eighths =
        std::max(1L, std::lround(std::ranges::max(values.subspan(first, count)) / ceiling * rows * 8));
    for (size_t row = lines.size(); row-- > 0; eighths -= 8) lines[row] += parts[std::clamp(eighths, 0L, 8L)];
  }
  return lines;
}

}  // namespace ebb::cli
