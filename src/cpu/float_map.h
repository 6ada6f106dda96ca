// The tuned Map for float32 and the 16-bit floats.
#pragma once

#include "cpu/walk.h"

namespace ebb::cpu {

// The output is operand 0, and input i is operand i + 1.
Walk map_walk(std::span<const View> inputs, const View& output);

// `code` is that of an Expression. The output may be the very memory of an input with its layout.
void map_floats(std::span<const Instruction> code, std::span<const View> inputs, const View& output);

// The same for `count` floats that lie one after the other in every array, except that input i is a single
// float if bit i of `single_inputs` is set.
void map_dense_floats(std::span<const Instruction> code, std::span<const View> inputs, uint32_t single_inputs,
                      float* output, int64_t count);

}  // namespace ebb::cpu
