// Finds other input shapes that a model takes, for the scenarios to move among.
#pragma once

#include "ebb/binding.h"
#include "ebb/soak/protocol.h"

namespace ebb::cli {

// Sets the job's inputs and shapes. The image size varies too, if the model takes a range of them.
void choose_shapes(const Model& model, const Binding& binding, Job& job);

}  // namespace ebb::cli
