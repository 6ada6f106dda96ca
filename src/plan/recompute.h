// Computes values again after a program's pause, so that they need not be kept through it.
#pragma once

#include "plan/program.h"

namespace ebb {

// For the results of cheap maps whose large operands are kept anyway, such as a normalised and rectified
// activation. This costs next to no time, and mostly saves some.
void recompute_cheap_values(Program& program);

// Cuts the first part into `count` segments that keep about as much as each other. Of all but the last, only
// what passes from one segment to another is then kept. This costs up to one more run of the first part.
void recompute_segments(Program& program, int count);

}  // namespace ebb
