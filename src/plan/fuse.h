// Merges steps, so that fewer values make the trip through memory.
#pragma once

#include "plan/recorder.h"

namespace ebb {

// Moves pointwise work into the epilogue of the contraction before it, and joins the remaining maps
// with the formulas that read them. `program` is the recorder's finished one.
void fuse(Program& program, Recorder& recorder);

}  // namespace ebb
