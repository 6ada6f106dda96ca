// Builds messages with fmt's syntax, without making every file compile fmt.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace ebb {

// A number, a string, or any value that has a to_string() beside its type.
struct TextArgument {
  enum class Kind : uint8_t { integer, natural, real, string };

  template <class T>
  TextArgument(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      kind = Kind::real;
      real = value;
    } else if constexpr (std::is_integral_v<T>) {
      kind = std::is_signed_v<T> ? Kind::integer : Kind::natural;
      integer = static_cast<int64_t>(value);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      string = std::string_view(value);
    } else {
      string = to_string(value);
    }
  }

  Kind kind = Kind::string;
  int64_t integer = 0;
  double real = 0;
  std::string string;
};

std::string format_text(std::string_view format, std::initializer_list<TextArgument> arguments);

template <class... Arguments>
std::string text(std::string_view format, const Arguments&... arguments) {
  return format_text(format, {TextArgument(arguments)...});
}

// A size for people: "512 B", "1.5 MiB".
std::string byte_size(uint64_t bytes);

// Text from a file or a caller in single quotes, cut to a readable length, with control characters escaped.
std::string quote(std::string_view untrusted);

// "'a', 'b', 'c' and 4 more".
std::string quote_list(std::span<const std::string> names, size_t most = 8);

}  // namespace ebb
