// Rows of numbers from a CSV file, as programs and spreadsheets save it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"
#include "io/input_stream.h"

namespace ebb {

// The first row with numbers decides the separator. Titles and headers above it, blank rows and comments are
// passed over. Anything else that is not a row of `columns` numbers is an error that names the line.
class CsvReader {
 public:
  CsvReader(std::string path, size_t columns, DType dtype);

  // Writes `columns` elements. Returns false at the end of the file.
  bool read_row(std::byte* row);
  std::string place() const { return lines_.place(); }

 private:
  void split(std::string_view line, char separator);
  bool choose_separator(std::string_view line);
  void store(std::string_view field, std::byte* element);

  LineReader lines_;
  size_t columns_;
  DType dtype_;
  char separator_ = '\0';
  char decimal_mark_ = '\0';
  std::vector<std::string_view> fields_;
};

}  // namespace ebb
