// The ways in which long-lived services use a predictor.
#pragma once

#include <span>
#include <string_view>

namespace ebb::cli {

class Trial;

struct Scenario {
  std::string_view name;
  std::string_view summary;
  bool needs_other_shapes;
  // Frees every handle that it makes.
  void (*run)(Trial& trial);
};

std::span<const Scenario> scenarios();

}  // namespace ebb::cli
