// Reads the values of options. Each function throws UsageError, naming the option, for a malformed one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/shape.h"

namespace ebb::cli {

struct Assignment {
  std::string name;  // empty if there is no "name="
  std::string value;
};

Assignment split_assignment(std::string_view argument);

// "1,3,224,224", "1x3x224x224" or "(1, 3, 224, 224)".
Shape parse_shape(std::string_view option, std::string_view value);

// Finite numbers or fractions, between commas: "0.5,0.4", "1/255".
std::vector<double> parse_numbers(std::string_view option, std::string_view value);

// "gpu", "gpu:1" or "gpu(1)" gives the GPU's number, and "cpu" gives none.
std::optional<int> parse_device(std::string_view name);

}  // namespace ebb::cli
