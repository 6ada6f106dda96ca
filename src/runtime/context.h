// MXNet's name for a device.
#pragma once

#include <string>
#include <string_view>

#include "memory/location.h"

namespace ebb {

// Numbered as in MXNet. All but a GPU are the host's memory; there the numbers only keep a program's copies
// apart.
struct Context {
  enum class Kind : int { cpu = 1, gpu = 2, pinned = 3, shared = 5 };

  Kind kind = Kind::cpu;
  int id = 0;

  // Both fail for a device that does not exist. The second reads "cpu(0)", "gpu(1)" or "cpu_pinned(0)".
  static Context from_code(int kind, int id);
  static Context parse(std::string_view name);
  static Context at(Location location) {
    return location.is_host() ? Context() : Context{Kind::gpu, location.gpu};
  }

  Location location() const { return kind == Kind::gpu ? Location{static_cast<int8_t>(id)} : Location(); }
  // The number of its random generator.
  int generator() const;
  bool operator==(const Context&) const = default;
};

std::string to_string(const Context& context);

}  // namespace ebb
