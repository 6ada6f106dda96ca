// Names for a classifier's classes, from a text file with one to a line.
#pragma once

#include <string>
#include <vector>

namespace ebb::cli {

class Labels {
 public:
  // Takes any encoding that decode_text() does, and any style of line break.
  explicit Labels(std::string_view file);

  // Not counting blank lines.
  size_t count() const;

  // One name for each class, or nothing if the file has another number. Blank lines are skipped, unless
  // counting them as classes without names is what makes the number right.
  std::vector<std::string> for_classes(size_t classes) const;

 private:
  std::vector<std::string> lines_;
};

}  // namespace ebb::cli
