// Turns shapes and strides into what kernels take, whose indices have 32 bits.
#pragma once

#include <span>

#include "gpu/kernels/arguments.h"
#include "tensor/layout.h"

namespace ebb::gpu {

using AxisSet = uint64_t;
inline constexpr AxisSet all_axes = ~AxisSet{0};
constexpr AxisSet only(int64_t axis) { return AxisSet{1} << axis; }
AxisSet axis_set(const Dims& axes);

// Fails for a count or a stride that a kernel cannot index with.
int narrow(int64_t number);
// The same, for every element of an array.
void require_indexable(const Layout& layout);
// A stride that means nothing is 0.
int stride_of(const Layout& layout, int axis);

// Appends some axes of `shape`, to which the operands broadcast, and returns how many positions they have.
// They are nested as operand `leader` has them, and joined where all operands allow.
int append_axes(Walk& walk, const Shape& shape, std::span<const Layout* const> operands, AxisSet axes,
                size_t leader);

// A walk over those axes alone, which the first operand leads.
Walk walk_over(const Shape& shape, std::span<const Layout* const> operands, AxisSet axes = all_axes);

inline int64_t groups_for(int64_t threads) { return divide_up(narrow(threads), group_size); }

}  // namespace ebb::gpu
