// Transposes a square of vectors in registers.
#pragma once

#include <utility>

#include "cpu/kernels/vector.h"

namespace ebb::cpu::EBB_ISA {

// Interleaves runs of `Run` lanes from the lower or upper half of each four, as x86's unpacking does.
template <int Run, int Half, int... Lane>
EBB_INLINE Floats unpack(Floats a, Floats b, std::integer_sequence<int, Lane...> /*all_lanes*/) {
  return __builtin_shufflevector(
      a, b, (Lane / 4 * 4 + 2 * Half + (Run == 1 ? Lane % 4 / 2 : Lane % 2) + Lane / Run % 2 * lanes)...);
}

// Swaps the two off-diagonal blocks of every square of side 2 * Block, down to blocks of four.
template <int Block, int... Lane>
EBB_INLINE void swap_blocks(Floats (&square)[lanes], std::integer_sequence<int, Lane...> all_lanes) {
  EBB_UNROLL for (int row = 0; row < lanes; ++row) {
    if ((row & Block) != 0) continue;
    const Floats a = square[row];
    const Floats b = square[row + Block];
    square[row] = __builtin_shufflevector(a, b, ((Lane & Block) != 0 ? lanes + Lane - Block : Lane)...);
    square[row + Block] =
        __builtin_shufflevector(a, b, ((Lane & Block) != 0 ? lanes + Lane : Lane + Block)...);
  }
  if constexpr (Block > 4) swap_blocks<Block / 2>(square, all_lanes);
}

template <int Side>
EBB_INLINE void transpose(Floats (&square)[Side]) {
  constexpr auto all = std::make_integer_sequence<int, Side>();
  if constexpr (Side > 4) swap_blocks<Side / 2>(square, all);
  EBB_UNROLL for (int row = 0; row < Side; row += 4) {
    const Floats low[2] = {unpack<1, 0>(square[row], square[row + 1], all),
                           unpack<1, 0>(square[row + 2], square[row + 3], all)};
    const Floats high[2] = {unpack<1, 1>(square[row], square[row + 1], all),
                            unpack<1, 1>(square[row + 2], square[row + 3], all)};
    square[row] = unpack<2, 0>(low[0], low[1], all);
    square[row + 1] = unpack<2, 1>(low[0], low[1], all);
    square[row + 2] = unpack<2, 0>(high[0], high[1], all);
    square[row + 3] = unpack<2, 1>(high[0], high[1], all);
  }
}

}  // namespace ebb::cpu::EBB_ISA
