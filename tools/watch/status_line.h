// The live line. It has the terminal's last row to itself, and the program's output scrolls above it.
#pragma once

#include <string_view>

namespace ebb::watch {

// Of the terminal on standard error; 100 if there is none.
int terminal_columns();
bool terminal_has_colour();

class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { hide(); }

  // False if standard error is no terminal, or the watcher is a background job.
  static bool can_show();
  void show(std::string_view line);
  void hide();

 private:
  int rows_ = 0;  // while it is shown
};

}  // namespace ebb::watch
