#include "base/text.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <array>

namespace ebb {

std::string format_text(std::string_view format, std::initializer_list<TextArgument> arguments) {
  fmt::dynamic_format_arg_store<fmt::format_context> store;
  for (const TextArgument& argument : arguments) {
    switch (argument.kind) {
      case TextArgument::Kind::integer:
        store.push_back(argument.integer);
        break;
      case TextArgument::Kind::natural:
        store.push_back(static_cast<uint64_t>(argument.integer));
        break;
      case TextArgument::Kind::real:
        store.push_back(argument.real);
        break;
      case TextArgument::Kind::string:
        store.push_back(fmt::string_view(argument.string));
        break;
    }
  }
  return fmt::vformat(format, store);
}

std::string byte_size(uint64_t bytes) {
  if (bytes < 1024) return text("{} B", bytes);
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return text("{:.1f} {}", amount, units[unit]);
}

namespace {

// The length of the UTF-8 character that starts `rest`, or 0 if none does.
size_t character_length(std::string_view rest) {
  const auto lead = static_cast<unsigned char>(rest[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (rest.size() < length) return 0;
  for (size_t i = 1; i < length; ++i) {
    if ((static_cast<unsigned char>(rest[i]) & 0xC0) != 0x80) return 0;
  }
  const auto second = static_cast<unsigned char>(rest[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool outside_unicode = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || outside_unicode ? 0 : length;
}

}  // namespace

std::string quote(std::string_view untrusted) {
  constexpr size_t longest = 200;
  std::string result = "'";
  while (!untrusted.empty() && result.size() < longest) {
    const auto lead = static_cast<unsigned char>(untrusted[0]);
    const size_t length = lead < 0x20 || lead == 0x7F ? 0 : character_length(untrusted);
    result += length == 0 ? text("\\x{:02x}", lead) : std::string(untrusted.substr(0, length));
    untrusted.remove_prefix(std::max<size_t>(length, 1));
  }
  return result + (untrusted.empty() ? "'" : "...'");
}

std::string quote_list(std::span<const std::string> names, size_t most) {
  std::string result;
  for (size_t i = 0; i < std::min(names.size(), most); ++i) result += (i > 0 ? ", " : "") + quote(names[i]);
  if (names.size() > most) result += text(" and {} more", names.size() - most);
  return result;
}

}  // namespace ebb
