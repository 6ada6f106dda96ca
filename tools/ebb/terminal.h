// Output for people. All text passes through printable() here, so no file can steer the terminal.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ebb/json.h"

namespace ebb::cli {

// Shown only on a terminal, and not when NO_COLOR is set.
enum class Style : uint8_t { plain, bold, faint, good, bad };

void print_line(std::string_view line = "", Style style = Style::plain);
void print_heading(std::string_view heading);
void print_json(const Json& document);

// These go to standard error.
void print_notes(std::span<const std::string> notes);
void print_error(std::string_view message);
// Rewrites one line in place, on a terminal only. An empty one erases it.
void show_progress(std::string_view line);

class Table {
 public:
  // `alignment` has 'l' or 'r' for each column.
  explicit Table(std::string alignment, std::vector<std::string> headings = {});

  void add(std::vector<std::string> cells, Style style = Style::plain);
  void print() const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Style style;
  };
  std::string alignment_;
  std::vector<Row> rows_;
};

// A bar that is `columns` long for a fraction of 1.
std::string bar(double fraction, int columns);

// "1,234,567".
std::string grouped(int64_t number);

// "1 thread", "2 threads".
std::string counted(int64_t number, std::string_view noun);

// Lines of a column chart, from 0 to `ceiling`. A column shows the highest of the values that fall in it.
std::vector<std::string> chart(std::span<const double> values, double ceiling, size_t columns, int rows);

}  // namespace ebb::cli
