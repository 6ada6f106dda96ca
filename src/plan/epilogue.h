// Recognises the pointwise formulas that a contraction can apply as it stores its sums.
#pragma once

#include "plan/recorder.h"

namespace ebb {

bool has_epilogue(const Primitive& primitive);

// `map` is the only reader of `contraction`, and has its shape. If the whole formula fits the epilogue, the
// contraction takes the map's place in the program. This is how BatchNorm is folded: its scale and shift
// join the epilogue, and the packed weight stays a plain rearrangement of the checkpoint's.
bool absorb_into_epilogue(Program& program, Recorder& recorder, Program::Step& contraction,
                          Program::Step& map);

}  // namespace ebb
