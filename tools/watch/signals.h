// The signals that the watcher takes in its own time, to pass them on or to end a watch.
#pragma once

#include <csignal>
#include <optional>

#include "io/file.h"

namespace ebb::watch {

class Signals {
 public:
  struct Arrival {
    int number;
    bool from_terminal;  // which sends it to the program too
  };

  // Blocks them for good.
  Signals();

  const sigset_t& earlier_mask() const { return earlier_mask_; }
  int descriptor() const { return file_.number(); }
  // Does not wait.
  std::optional<Arrival> receive();

 private:
  sigset_t earlier_mask_{};
  Descriptor file_;
};

}  // namespace ebb::watch
