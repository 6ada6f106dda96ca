// Works out what each of a graph's variables is for.
#pragma once

#include "runtime/model.h"

namespace ebb {

// One for each name, in the order of first use. Each is a label or an input: weights are known from the file.
std::vector<VariableInfo> survey_variables(const Symbol& symbol);

}  // namespace ebb
