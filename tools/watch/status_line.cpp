#include "status_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/text.h"

namespace ebb::watch {
namespace {

winsize terminal_size() {
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size;
}

bool is_capable_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && kind != nullptr && std::string_view(kind) != "dumb";
}

// In one write, so that the program's output cannot come between saving the cursor and restoring it.
void send(const std::string& codes) { std::fwrite(codes.data(), 1, codes.size(), stderr); }

}  // namespace

int terminal_columns() {
  const int columns = terminal_size().ws_col;
  return columns > 0 ? columns : 100;
}

bool terminal_has_colour() { return is_capable_terminal() && std::getenv("NO_COLOR") == nullptr; }

bool StatusLine::can_show() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return is_capable_terminal() && (foreground < 0 || foreground == getpgrp());
}

void StatusLine::show(std::string_view line) {
  const int rows = terminal_size().ws_row > 2 ? terminal_size().ws_row : 24;
  // Going down a row and up again scrolls the cursor off the last one.
  const std::string make_room = rows == rows_ ? "" : "\033[J\033D\033M";
  send(text("{}\0337\033[1;{}r\033[{};1H\033[2K{}\0338", make_room, rows - 1, rows, line));
  rows_ = rows;
}

void StatusLine::hide() {
  if (rows_ != 0) send(text("\0337\033[r\033[{};1H\033[2K\0338", rows_));
  rows_ = 0;
}

}  // namespace ebb::watch
