// Examples from a text file in LibSVM's format: a label, and then "index:value" for each feature that is not
// zero.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/input_stream.h"

namespace ebb {

struct LibSvmRow {
  float label = 0;
  std::vector<std::pair<int64_t, float>> features;  // by rising index
};

// Indices count from zero, and may come in any order. Blank lines, comments after '#', a weight after the
// label and a "qid" are passed over. Anything else that does not fit is an error that names the line.
class LibSvmReader {
 public:
  LibSvmReader(std::string path, int64_t features) : lines_(std::move(path)), features_(features) {}

  // Returns false at the end of the file.
  bool read_row(LibSvmRow& row);

 private:
  // Returns false if the line is blank.
  bool parse(std::string_view line, LibSvmRow& row) const;

  LineReader lines_;
  int64_t features_;
};

}  // namespace ebb
