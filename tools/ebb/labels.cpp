#include "ebb/labels.h"

#include <algorithm>

#include "ebb/unicode.h"

namespace ebb::cli {
namespace {

std::string_view trimmed(std::string_view line) {
  // The last three are a no-break space, a byte-order mark left by joining files, and DOS's end of file.
  constexpr std::string_view blanks[] = {" ", "\t", "\u00A0", "\uFEFF", "\x1A"};
  for (size_t before = 0; before != line.size();) {
    before = line.size();
    for (const std::string_view blank : blanks) {
      if (line.starts_with(blank)) line.remove_prefix(blank.size());
      if (line.ends_with(blank)) line.remove_suffix(blank.size());
    }
  }
  return line;
}

}  // namespace

Labels::Labels(std::string_view file) {
  const std::string contents = decode_text(file);
  for (std::string_view rest = contents; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    lines_.emplace_back(trimmed(rest.substr(0, end)));
    rest.remove_prefix(end);
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest.size()));
  }
  while (!lines_.empty() && lines_.back().empty()) lines_.pop_back();
}

size_t Labels::count() const { return lines_.size() - static_cast<size_t>(std::ranges::count(lines_, "")); }

std::vector<std::string> Labels::for_classes(size_t classes) const {
  std::vector<std::string> names = lines_;
  if (names.size() != classes) std::erase(names, "");
  if (names.size() != classes) names.clear();
  return names;
}

}  // namespace ebb::cli
