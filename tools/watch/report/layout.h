// Fits text to a terminal's width. It takes arbitrary bytes, and returns only printable ones.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ebb::watch {

// One line, which ends in "…" if the text is too long.
std::string cut(std::string_view text, size_t columns);
// One line, with "…" in the middle if the text is too long. The two ends of a name or a command say most.
std::string cut_middle(std::string_view text, size_t columns);
// Loses nothing. Lines break at spaces, and inside a word only if it is longer than a line.
std::vector<std::string> wrap(std::string_view text, size_t columns);
// Like wrap(), but it keeps each of the phrases on one line where it can.
std::vector<std::string> wrap_phrases(const std::vector<std::string>& phrases, size_t columns);

// The columns that the text takes once it is printable.
size_t width_of(std::string_view text);

}  // namespace ebb::watch
