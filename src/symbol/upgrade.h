// Brings a node that another version of MXNet saved to the spelling of 1.9.1.
#pragma once

#include "symbol/graph_file.h"
#include "symbol/symbol.h"

namespace ebb {

// Rewrites the operator's name and the attributes whose spelling or meaning has changed.
void upgrade_record(GraphFile::Record& record, int saved_by);

// Makes a variable for each trailing input that the file leaves out, as those before 0.9 do with auxiliary
// states, and hands attributes such as "weight_lr_mult" to the inputs that they name.
void upgrade_inputs(Node& node, const Operation& operation);

}  // namespace ebb
