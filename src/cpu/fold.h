// The tuned reduction over any axes of a float array, which Reduce, Norm and global pooling share.
#pragma once

#include "cpu/float_kernels.h"
#include "cpu/walk.h"

namespace ebb::cpu {

// Receives the totals for one row of neighbouring groups. For Fold::moments they are the means, and
// `variances` the biased variances.
using FoldResult = FunctionRef<void(const Walk::Tile& groups, double* totals, double* variances)>;

size_t fold_scratch_bytes(const Layout& input);

// Folds `axes` of an input that is not empty and is float32 or a 16-bit float. `kept` walks the other axes,
// with the input as operand 0. `result` may be called from several threads. No bit depends on how many there
// are.
void fold_groups(Fold fold, const View& input, AxisSet axes, const Walk& kept, std::byte* scratch,
                 FoldResult result);

}  // namespace ebb::cpu
