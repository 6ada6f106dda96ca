// Applies one operator to arrays, at once.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ops/operator.h"
#include "runtime/array.h"

namespace ebb {

// With no `outputs`, it is filled with the visible ones. Otherwise the results are written into those given,
// whose history is replaced. While autograd records, so does this. A bad parameter or shape is raised here;
// an error that depends on the elements sticks to the outputs.
void invoke(const Operator& op, const Attributes& attributes, std::span<const Array> inputs,
            std::vector<Array>& outputs);

// The first output of the operator with this name, for the library's own use. It is never recorded.
Array compute(std::string_view name, std::span<const Array> inputs, const Attributes& attributes = {});

}  // namespace ebb
