#include "base/error.h"

namespace ebb {

std::string_view to_string(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::value:
      return "ValueError";
    case ErrorKind::type:
      return "TypeError";
    case ErrorKind::index:
      return "IndexError";
    case ErrorKind::not_implemented:
      return "NotImplementedError";
    case ErrorKind::general:
    case ErrorKind::out_of_memory:
      break;
  }
  return "MXNetError";
}

void Error::locate(std::string_view place) { message_ = text("{}: {}", place, message_); }

void Error::advise(std::string_view advice) {
  message_ = text("{}{} {}", message_, message_.ends_with('.') ? "" : ".", advice);
}

void throw_error(ErrorKind kind, std::string_view format, std::initializer_list<TextArgument> arguments) {
  throw Error(kind, format_text(format, arguments));
}

}  // namespace ebb
