// The names of MXNet 1.9.1's forward operators, whether this library has them or not.
#pragma once

#include <string_view>

namespace ebb {

// One word for each operator, "name=alias=alias:count", with white space between words. The count is of its
// inputs and parameters together, or "*" if it takes any number of inputs.
std::string_view mxnet_operator_names();

}  // namespace ebb
