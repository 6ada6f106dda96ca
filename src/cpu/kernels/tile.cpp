#include "cpu/kernels/tile.h"

#include "cpu/kernels/transpose.h"

namespace ebb::cpu::EBB_ISA {
namespace {

// For full panels whose columns each lie in one run, as [depth][tap].
void pack_transposing(const RawWeights weights, float* panel) {
  const int64_t length = weights.depth * weights.taps;
  int64_t tap = 0;
  int64_t k = 0;
  for (int64_t done = 0; done < length;) {
    // The last square overlaps the one before it.
    const int64_t first = at_most(done, length - lanes);
    Floats squares[2][lanes];
    EBB_UNROLL for (int half = 0; half < 2; ++half) {
      EBB_UNROLL for (int i = 0; i < lanes; ++i) {
        Lookahead::over(weights.data, (half * lanes + i) * weights.column_stride + first + 64, 0).fetch();
        squares[half][i] = load(weights.data + (half * lanes + i) * weights.column_stride + first);
      }
      transpose(squares[half]);
    }
    for (; done < first + lanes; ++done) {
      float* row = panel + (tap * weights.depth + k) * panel_width;
      store(row, squares[0][done - first]);
      store(row + lanes, squares[1][done - first]);
      if (++tap == weights.taps) {
        tap = 0;
        ++k;
      }
    }
  }
}

// For full panels whose rows each lie in one run, as [column][tap], with the taps in either direction.
void pack_interleaved(const RawWeights weights, float* panel) {
  const int64_t taps = weights.taps;
  const bool reversed = weights.tap_stride < 0;
  const float* first = reversed ? weights.data - (taps - 1) : weights.data;
  float* rows = reversed ? panel + (taps - 1) * weights.depth * panel_width : panel;
  const int64_t step = weights.tap_stride * weights.depth * panel_width;
  for (int64_t k = 0; k < weights.depth; ++k) {
    // Rows lie too far apart for the hardware to foresee.
    Lookahead ahead = Lookahead::over(first, (k + 4) * weights.depth_stride, 64);
    for (int64_t at = 0; at <= taps * panel_width; at += 16) ahead.fetch();
    for (int column = 0; column < panel_width; column += lanes) {
      const float* source = first + k * weights.depth_stride + column * taps;
      float* row = rows + k * panel_width + column;
      int64_t tap = 0;
      for (; taps - tap > lanes / 4; tap += lanes) {
        Floats square[lanes];
        if (taps - tap >= lanes) {
          EBB_UNROLL for (int i = 0; i < lanes; ++i) square[i] = load(source + i * taps + tap);
        } else {
          EBB_UNROLL for (int i = 0; i < lanes; ++i) square[i] =
              load_part(source + i * taps + tap, taps - tap);
        }
        transpose(square);
        EBB_UNROLL for (int i = 0; i < lanes; ++i) {
          if (tap + i < taps) store(row + (tap + i) * step, square[i]);
        }
      }
      for (; tap < taps; ++tap) {
        Floats values{};
        EBB_UNROLL for (int i = 0; i < lanes; ++i) values[i] = source[i * taps + tap];
        store(row + tap * step, values);
      }
    }
  }
}

void pack_row_by_row(const RawWeights weights, float* panel) {
  const bool whole_rows = weights.columns == panel_width && weights.column_stride == 1;
  // Rows lie too far apart for the hardware to foresee.
  Lookahead ahead =
      Lookahead::over(weights.data, 16 * weights.depth_stride, weights.depth_stride * sizeof(float));
  for (int64_t k = 0; k < weights.depth; ++k) {
    ahead.fetch();
    for (int64_t tap = 0; tap < weights.taps; ++tap) {
      const float* source = weights.data + k * weights.depth_stride + tap * weights.tap_stride;
      float* row = panel + (tap * weights.depth + k) * panel_width;
      store(row, whole_rows ? load(source) : Floats{});
      store(row + lanes, whole_rows ? load(source + lanes) : Floats{});
      if (whole_rows) continue;
      for (int64_t column = 0; column < weights.columns; ++column) {
        row[column] = source[column * weights.column_stride];
      }
    }
  }
}

}  // namespace

void pack_panel(const RawWeights& weights, float* panel) {
  const bool in_runs = (weights.taps == 1 || weights.tap_stride == 1) && weights.depth_stride == weights.taps;
  if (in_runs && weights.columns == panel_width && weights.depth * weights.taps >= lanes) {
    pack_transposing(weights, panel);
  } else if (weights.columns == panel_width && weights.taps > 1 && weights.column_stride == weights.taps &&
             (weights.tap_stride == 1 || weights.tap_stride == -1)) {
    pack_interleaved(weights, panel);
  } else {
    pack_row_by_row(weights, panel);
  }
}

void copy_rows(const RawWeights& matrix, float* rows) {
  const int64_t depth = matrix.depth;
  const int64_t stride = matrix.depth_stride;
  if (matrix.column_stride != 1 || at_most(matrix.columns, depth) < lanes) {
    for (int64_t row = 0; row < matrix.columns; ++row) {
      for (int64_t k = 0; k < depth; ++k)
        rows[row * depth + k] = matrix.data[row * matrix.column_stride + k * stride];
    }
    return;
  }
  // The last squares overlap those before them.
  for (int64_t k = 0; k < depth; k += lanes) {
    const int64_t first = at_most(k, depth - lanes);
    for (int64_t done = 0; done < matrix.columns; done += lanes) {
      const int64_t row = at_most(done, matrix.columns - lanes);
      const float* source = matrix.data + first * stride + row;
      Floats square[lanes];
      EBB_UNROLL for (int i = 0; i < lanes; ++i) square[i] = load(source + i * stride);
      transpose(square);
      EBB_UNROLL for (int i = 0; i < lanes; ++i) store(rows + (row + i) * depth + first, square[i]);
    }
  }
}

void finish_block(const float* sums, int64_t pitch, int64_t rows, int64_t columns, const Output& output,
                  int64_t row, int64_t column) {
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t c = 0; c < columns; c += lanes) {
      Floats sum[1][1] = {{load(sums + r * pitch + c)}};
      if (c + lanes <= columns) {
        finish(sum, output, row + r, column + c);
      } else {
        finish<true>(sum, output, row + r, column + c, columns - c);
      }
    }
  }
}

}  // namespace ebb::cpu::EBB_ISA
