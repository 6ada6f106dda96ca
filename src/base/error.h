// The one exception type. The C boundary turns it into a return code and a message.
#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "base/text.h"

namespace ebb {

// Front ends choose their exception class from this.
enum class ErrorKind : uint8_t { general, value, type, index, not_implemented, out_of_memory };

// "MXNetError", "ValueError" and so on: the word that starts an error's text.
std::string_view to_string(ErrorKind kind);

class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

  ErrorKind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // For a catch block that knows where the error happened: the message becomes "place: message".
  void locate(std::string_view place);
  // Adds a sentence on what to do.
  void advise(std::string_view advice);

 private:
  ErrorKind kind_;
  std::string message_;
};

[[noreturn]] void throw_error(ErrorKind kind, std::string_view format,
                              std::initializer_list<TextArgument> arguments);

// Messages start in lower case and have no final stop, since callers put a place before them.
template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, std::string_view format,
                                                 const Arguments&... arguments) {
  throw_error(kind, format, {TextArgument(arguments)...});
}

template <class... Arguments>
[[noreturn]] void fail(std::string_view format, const Arguments&... arguments) {
  fail(ErrorKind::general, format, arguments...);
}

// The arguments are evaluated even when the condition holds; on a hot path, pass only cheap ones.
template <class... Arguments>
void require(bool condition, std::string_view format, const Arguments&... arguments) {
  if (!condition) fail(ErrorKind::general, format, arguments...);
}

}  // namespace ebb
