// Covers a block of a matrix product with register tiles.
#include "cpu/kernels/outer_product.h"

namespace ebb::cpu::EBB_ISA {
namespace {

template <int Rows, int Vectors>
EBB_INLINE void add_gathered_products(Floats (&sums)[Rows][Vectors], const float* const (&rows)[Rows],
                                      const int32_t* offsets, int64_t depth, const float* weights) {
  const int32_t* end = offsets + depth;
  for (; end - offsets >= 2; offsets += 2, weights += 2 * panel_width) {
    add_outer_product(sums, rows, offsets[0], weights);
    add_outer_product(sums, rows, offsets[1], weights + panel_width);
  }
  if (offsets != end) add_outer_product(sums, rows, *offsets, weights);
}

enum class Source : uint8_t { plain, offsets, taps };

// Covers the tile's rows from `column` to `end`, a panel at a time.
template <Source From, int Rows, int Vectors>
void multiply_tile(const Product& product, int64_t tile, int64_t row, int64_t column, int64_t end,
                   const float* weights, Lookahead& lookahead) {
  Lookahead ahead = lookahead;
  const float* rows[Rows];
  if constexpr (From != Source::taps) {
    EBB_UNROLL for (int r = 0; r < Rows; ++r) rows[r] = product.input + (row + r) * product.input_pitch;
  }
  for (; column < end; column += panel_width, weights += product.panel_stride) {
    Floats sums[Rows][Vectors];
    clear(sums);
    if constexpr (From == Source::taps) {
      const TileTaps& taps = product.tiles[tile];
      for (const Tap* tap = taps.begin; tap != taps.end; ++tap) {
        EBB_UNROLL for (int r = 0; r < Rows; ++r) rows[r] = tap->pixels[r];
        add_products(sums, rows, product.channel, product.channel + product.depth,
                     weights + tap->index * product.depth * panel_width, ahead);
      }
    } else if constexpr (From == Source::offsets) {
      add_gathered_products(sums, rows, product.offsets, product.depth, weights);
    } else {
      prefetch_output(product.output, row + Rows, column, Rows);
      add_products(sums, rows, 0, product.depth, weights, ahead);
      if (product.partial != nullptr) {
        EBB_UNROLL for (int r = 0; r < Rows; ++r) {
          const float* partial = product.partial + (row + r) * product.partial_pitch + column;
          EBB_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] += load(partial + v * lanes);
        }
      }
    }
    finish_some(sums, Rows, product.columns - column, product.output, row, column);
  }
  lookahead.address = ahead.address;
}

template <Source From, int Vectors>
constexpr decltype(&multiply_tile<From, 1, 1>) tile_functions[tile_rows] = {
    multiply_tile<From, 1, Vectors>, multiply_tile<From, 2, Vectors>, multiply_tile<From, 3, Vectors>,
    multiply_tile<From, 4, Vectors>, multiply_tile<From, 5, Vectors>, multiply_tile<From, 6, Vectors>,
};

template <Source From>
void multiply_from(const Product& product) {
  const Tiling tiling(product.rows);
  // Each tile fetches one line from each of several upcoming runs.
  const Runs& upcoming = product.upcoming;
  int64_t upcoming_run = 0;
  int64_t upcoming_at = 0;
  const auto for_each_tile = [&](int64_t column, int64_t end, Lookahead fetched) {
    const auto* functions = end - column > lanes ? tile_functions<From, 2> : tile_functions<From, 1>;
    const float* weights = product.weights + column / panel_width * product.panel_stride;
    for (int64_t tile = 0, row = 0; tile < tiling.tiles; ++tile) {
      const int64_t rows = From == Source::taps ? product.tiles[tile].rows : tiling.rows_of(tile);
      if (From == Source::plain && !product.streams_weights) {
        fetched = Lookahead::over(product.input, (row + 2 * int64_t{tile_rows}) * product.input_pitch,
                                  fetched.step);
      }
      if (From == Source::plain && upcoming.count > 0) {
        fetched = upcoming_at < upcoming.length
                      ? Lookahead::over(upcoming.data, upcoming_run * upcoming.pitch + upcoming_at,
                                        upcoming.pitch * sizeof(float))
                      : Lookahead::over(weights, 0, 0);
        upcoming_run += (product.depth + 1) / 2;
        if (upcoming_run >= upcoming.count) {
          upcoming_run = 0;
          upcoming_at += 16;
        }
      }
      functions[rows - 1](product, tile, row, column, end, weights, fetched);
      row += rows;
    }
  };
  if (product.streams_weights) {
    auto next = reinterpret_cast<uintptr_t>(product.weights);
    for (int64_t column = 0; column < product.columns; column += panel_width) {
      next += product.panel_stride * sizeof(float);
      for_each_tile(column, at_most(column + panel_width, product.columns), {next, tiling.lookahead_step()});
    }
    return;
  }
  // The weights are at hand, so a plain product fetches a later tile's input instead, if its rows are close.
  Lookahead ahead = Lookahead::over(product.weights, 0, 0);
  if (From == Source::plain && product.input_pitch > 0 && product.input_pitch <= product.depth) {
    const int64_t panels = (product.columns + panel_width - 1) / panel_width;
    ahead.step = (2 * sizeof(float) * tile_rows + panels - 1) / panels;
  }
  const int64_t wide = at_most((product.columns + lanes - 1) / panel_width * panel_width, product.columns);
  if (wide > 0) for_each_tile(0, wide, ahead);
  if (wide < product.columns) for_each_tile(wide, product.columns, ahead);
}

void multiply(const Product& product) {
  if (product.tiles != nullptr) return multiply_from<Source::taps>(product);
  if (product.offsets != nullptr) return multiply_from<Source::offsets>(product);
  multiply_from<Source::plain>(product);
}

}  // namespace

constinit const GemmKernels gemm_kernels = {panel_width, pack_panel, copy_rows, multiply};

}  // namespace ebb::cpu::EBB_ISA
