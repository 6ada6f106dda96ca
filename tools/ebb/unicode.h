// Makes bytes from files safe to show, whatever they hold.
#pragma once

#include <string>
#include <string_view>

namespace ebb::cli {

// Replaces each byte that is not part of a UTF-8 character with U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Spells out stray bytes, control characters and changes of direction, so that a terminal only shows them.
std::string printable(std::string_view bytes);

// The columns that a terminal gives to printable text.
size_t display_width(std::string_view utf8);

// A text file as UTF-8. It may be in UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark.
std::string decode_text(std::string_view bytes);

}  // namespace ebb::cli
