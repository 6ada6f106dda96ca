// What the contraction kernels share: the width of a panel, and the epilogue.
#pragma once

#include "cpu/contraction/kernels.h"
#include "cpu/kernels/vector.h"

namespace ebb::cpu::EBB_ISA {

inline constexpr int panel_width = 2 * lanes;

// Memory to fetch before it is needed, a line at a time and `step` bytes apart. The address is an integer
// because it runs past the ends of arrays, where a prefetch is harmless.
struct Lookahead {
  uintptr_t address = 0;
  uintptr_t step = 0;

  EBB_INLINE static Lookahead over(const float* data, int64_t offset, uintptr_t step) {
    return {reinterpret_cast<uintptr_t>(data) + offset * sizeof(float), step};
  }

  EBB_INLINE void fetch() {
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    address += step;
  }
};

// Fetches a line in each of `rows` rows of the output and its residual. Otherwise stores that miss the cache
// stall a shallow product.
EBB_INLINE void prefetch_output(const Output& output, int64_t row, int64_t column, int rows) {
  const auto fetch = [&](const float* data, int64_t pitch) __attribute__((always_inline)) {
    Lookahead ahead = Lookahead::over(data, row * pitch + column, pitch * sizeof(float));
    EBB_UNROLL for (int r = 0; r < rows; ++r) ahead.fetch();
  };
  fetch(output.data, output.pitch);
  if (output.residual != nullptr && output.residual != output.data)
    fetch(output.residual, output.residual_pitch);
}

// With `Part`, a vector holds only `count` channels.
template <bool Part>
EBB_INLINE Floats load_channels(const float* source, int64_t count) {
  return Part ? load_part(source, count) : load(source);
}

template <int Rows, int Vectors>
EBB_INLINE void clear(Floats (&sums)[Rows][Vectors]) {
  EBB_UNROLL for (auto& line : sums) { EBB_UNROLL for (Floats& sum : line) sum = Floats{}; }
}

// Stores the sums as they are.
template <int Rows, int Vectors>
EBB_INLINE void store_tile(const Floats (&sums)[Rows][Vectors], float* destination, int64_t pitch) {
  EBB_UNROLL for (int r = 0; r < Rows; ++r, destination += pitch) {
    EBB_UNROLL for (int v = 0; v < Vectors; ++v) store(destination + v * lanes, sums[r][v]);
  }
}

// Applies the epilogue to a tile whose first sum belongs at (row, column), and stores it. The residual may
// be the output's own memory.
template <bool Part = false, int Rows, int Vectors>
EBB_INLINE void finish(Floats (&sums)[Rows][Vectors], const Output& output, int64_t row, int64_t column,
                       int64_t count = lanes) {
  const auto update = [&](const float* operand, int64_t pitch, auto function) __attribute__((always_inline)) {
    EBB_UNROLL for (int r = 0; r < Rows; ++r) {
      EBB_UNROLL for (int v = 0; v < Vectors; ++v) {
        sums[r][v] =
            function(sums[r][v], load_channels<Part>(operand + column + r * pitch + v * lanes, count));
      }
    }
  };
  const auto add = [](Floats y, Floats term) { return y + term; };
  if (output.scale != nullptr) update(output.scale, 0, [](Floats y, Floats scale) { return y * scale; });
  if (output.bias != nullptr) update(output.bias, 0, add);
  if (output.residual != nullptr) {
    update(output.residual + row * output.residual_pitch, output.residual_pitch, add);
  }
  if (output.slope != nullptr) {
    update(output.slope, 0, [](Floats y, Floats slope) { return y > 0 ? y : y * slope; });
  }
  const auto limit = [&](Floats bound, auto function) __attribute__((always_inline)) {
    EBB_UNROLL for (auto& line : sums) { EBB_UNROLL for (Floats& y : line) y = function(bound, y); }
  };
  if (output.has_low) limit(splat(output.low), [](Floats low, Floats y) { return larger(low, y); });
  if (output.has_high) limit(splat(output.high), [](Floats high, Floats y) { return smaller(high, y); });
  float* destination = output.data + row * output.pitch + column;
  if constexpr (Part) {
    static_assert(Rows == 1 && Vectors == 1);
    store_part(destination, sums[0][0], count);
  } else {
    store_tile(sums, destination, output.pitch);
  }
}

// The same for any block of sums in memory, whose rows are padded to whole vectors.
void finish_block(const float* sums, int64_t pitch, int64_t rows, int64_t columns, const Output& output,
                  int64_t row, int64_t column);

// The same for a tile of which only `rows` by `columns` may be wanted.
template <int Rows, int Vectors>
EBB_INLINE void finish_some(Floats (&sums)[Rows][Vectors], int64_t rows, int64_t columns,
                            const Output& output, int64_t row, int64_t column) {
  constexpr int width = Vectors * lanes;
  if (rows >= Rows && columns >= width) [[likely]] {
    finish(sums, output, row, column);
    return;
  }
  // A copy, because sums whose address escapes would not stay in registers.
  float copy[Rows * width];
  store_tile(sums, copy, width);
  finish_block(copy, width, at_most(rows, Rows), at_most(columns, width), output, row, column);
}

// A pixel of the image, or its zeros.
EBB_INLINE const float* pixel_at(const Image& image, int64_t y, int64_t x) {
  const bool inside = y >= 0 && y < image.height && x >= 0 && x < image.width;
  return inside ? image.data + (y * image.width + x) * image.pitch : image.zeros;
}

template <int Height, int Width>
EBB_INLINE void find_pixels(const Image& image, int64_t top, int64_t left,
                            const float* (&pixels)[Height][Width]) {
  const int64_t step = image.dilation;
  const bool whole_lines = left >= 0 && left + (Width - 1) * step < image.width;
  for (int y = 0; y < Height; ++y, top += step) {
    if (whole_lines && top >= 0 && top < image.height) {
      const float* pixel = pixel_at(image, top, left);
      EBB_UNROLL for (int x = 0; x < Width; ++x) pixels[y][x] = pixel + x * step * image.pitch;
    } else {
      for (int x = 0; x < Width; ++x) pixels[y][x] = pixel_at(image, top, left + x * step);
    }
  }
}

void pack_panel(const RawWeights& weights, float* panel);
void copy_rows(const RawWeights& matrix, float* rows);

}  // namespace ebb::cpu::EBB_ISA
