// The inner loop of every tiled product.
#pragma once

#include "cpu/kernels/tile.h"

namespace ebb::cpu::EBB_ISA {

// Tiles differ by at most a row, since a very short one cannot hide the latency of its sums.
struct Tiling {
  int64_t tiles;
  int64_t short_rows;
  int64_t tall_tiles;  // these come first

  explicit Tiling(int64_t rows)
      : tiles((rows + tile_rows - 1) / tile_rows), short_rows(rows / tiles), tall_tiles(rows % tiles) {}

  int64_t rows_of(int64_t tile) const { return short_rows + (tile < tall_tiles ? 1 : 0); }
  // With this step, the tiles that share a panel fetch the next one between them.
  uintptr_t lookahead_step() const { return (2 * panel_width * sizeof(float) + tiles - 1) / tiles; }
};

template <int Rows, int Vectors>
EBB_INLINE void add_outer_product(Floats (&sums)[Rows][Vectors], const float* const (&rows)[Rows], int64_t k,
                                  const float* weights) {
  Floats columns[Vectors];
  EBB_UNROLL for (int v = 0; v < Vectors; ++v) columns[v] = load(weights + v * lanes);
  EBB_UNROLL for (int r = 0; r < Rows; ++r) {
    const Floats value = splat(rows[r][k]);
    EBB_UNROLL for (int v = 0; v < Vectors; ++v) add_product(sums[r][v], value, columns[v]);
  }
}

#if defined(__aarch64__)
// NEON multiplies by any lane of a register, so one load serves a row for four steps in depth. The sums,
// the rows and the four steps' weights take 26 of the 32 registers.
template <int Rows, int Vectors>
EBB_INLINE void add_four_outer_products(Floats (&sums)[Rows][Vectors], const float* const (&rows)[Rows],
                                        int64_t k, const float* weights) {
  static_assert(lanes == 4);
  Floats values[Rows];
  EBB_UNROLL for (int r = 0; r < Rows; ++r) values[r] = in_register(load(rows[r] + k));
  EBB_UNROLL for (int i = 0; i < lanes; ++i) {
    EBB_UNROLL for (int v = 0; v < Vectors; ++v) {
      const Floats column = load(weights + i * panel_width + v * lanes);
      EBB_UNROLL for (int r = 0; r < Rows; ++r) add_product(sums[r][v], splat(values[r][i]), column);
    }
  }
}
#endif

template <class T>
EBB_INLINE void obscure(T& value) {
  asm("" : "+r"(value));
}

// Each lookahead fetches a line for every two steps in depth.
template <int Rows, int Vectors, class... Lookaheads>
EBB_INLINE void add_products(Floats (&sums)[Rows][Vectors], const float* const (&rows)[Rows], int64_t k,
                             int64_t end, const float* weights, Lookaheads&... ahead) {
  for (; k + 4 <= end; k += 4, weights += 4 * panel_width) {
#if defined(__aarch64__)
    EBB_UNROLL for (int i = 0; i < 2; ++i)(ahead.fetch(), ...);
    add_four_outer_products(sums, rows, k, weights);
#else
    EBB_UNROLL for (int i = 0; i < 4; ++i) {
      if (i % 2 == 0) (ahead.fetch(), ...);
      add_outer_product(sums, rows, k + i, weights + i * panel_width);
    }
#endif
    // Otherwise the compiler works out their final values in advance, which costs a short loop dearly.
    obscure(k);
    obscure(weights);
    (obscure(ahead.address), ...);
  }
  for (; k < end; ++k, weights += panel_width) add_outer_product(sums, rows, k, weights);
}

}  // namespace ebb::cpu::EBB_ISA
