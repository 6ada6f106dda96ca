// The socket on which probes hand over their tables.
#pragma once

#include <optional>
#include <string>

#include "io/file.h"

namespace ebb::watch {

class Listener {
 public:
  struct Arrival {
    int pid;
    Descriptor tables;
  };

  Listener();

  // The value of shared::address_variable.
  const std::string& address() const { return address_; }
  int descriptor() const { return socket_.number(); }

  // Does not wait. Whatever comes without the secret is dropped.
  std::optional<Arrival> receive();

 private:
  std::string address_;
  Descriptor socket_;
};

}  // namespace ebb::watch
