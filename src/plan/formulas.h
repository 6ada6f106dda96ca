// Moves a Map's formula into the steps that read its result.
#pragma once

#include "plan/program.h"

namespace ebb {

// The Map that computes the slot, or null. Other types than float32 and float64 round or wrap each time they
// are stored, so their maps do not count.
Program::Step* producing_map(Program& program, int slot);

// Whether evaluating the map again costs less than a trip through memory.
bool is_cheap(const Program::Step& map);
// Whether an operand is about as large as `result`, rather than a vector that is broadcast to it.
bool is_large(const Program& program, int slot, int result);

// Whether `reader` evaluates a formula once for each element of the slot.
bool can_inline(const Program& program, const Program::Step& reader, int slot);
// Replaces the slot with its map's formula, if the whole stays short enough. The map goes with its last
// reader.
bool inline_map(Program& program, Program::Step& reader, int slot);

}  // namespace ebb
