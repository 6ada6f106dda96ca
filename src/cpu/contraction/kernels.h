// What the contractions ask of the vector kernels. It is plain data, because every instruction set's build
// includes it. Pitches, strides and offsets count floats.
#pragma once

#include <cstdint>

#include "cpu/isa.h"

namespace ebb::cpu {

// A tile of sums stays in registers. It has up to this many rows, and the columns of one panel.
inline constexpr int tile_rows = 6;

// Where sums go: a row for each pixel, a column for each channel. Absent epilogue operands are null.
struct Output {
  float* data = nullptr;
  int64_t pitch = 0;
  const float* scale = nullptr;
  const float* bias = nullptr;
  const float* residual = nullptr;
  int64_t residual_pitch = 0;
  const float* slope = nullptr;
  bool has_low = false;
  bool has_high = false;
  float low = 0;
  float high = 0;
};

// Evenly spaced runs of floats.
struct Runs {
  const float* data = nullptr;
  int64_t count = 0;
  int64_t length = 0;
  int64_t pitch = 0;
};

// Weights as they are given.
struct RawWeights {
  const float* data = nullptr;
  int64_t taps = 1;
  int64_t depth = 0;
  int64_t columns = 0;
  int64_t tap_stride = 0;
  int64_t depth_stride = 0;
  int64_t column_stride = 0;
};

// One tap of a window, and the pixel that it reads for each row of a tile.
struct Tap {
  int64_t index;
  const float* pixels[tile_rows];
};

// A tile's rows, and the taps that reach the input for at least one of them.
struct TileTaps {
  int64_t rows;
  const Tap* begin;
  const Tap* end;
};

// Rows of input times packed panels. Element k of row r is
//   input[r * input_pitch + k]             by default,
//   input[r * input_pitch + offsets[k]]    with `offsets`,
//   tap.pixels[r][channel + k]             for each tap, with `tiles`.
struct Product {
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  const float* input = nullptr;
  int64_t input_pitch = 0;
  const int32_t* offsets = nullptr;
  const TileTaps* tiles = nullptr;
  int64_t channel = 0;
  const float* weights = nullptr;
  int64_t panel_stride = 0;
  // Whether the weights are too large to stay in cache. Then each panel serves all the rows in turn, while
  // what follows it in memory is fetched.
  bool streams_weights = false;
  // Sums to start from, padded to whole panels.
  const float* partial = nullptr;
  int64_t partial_pitch = 0;
  Output output;
  // If there are any, `streams_weights` fetches these instead of the next panel.
  Runs upcoming;
};

struct GemmKernels {
  int64_t panel_width;
  // Writes [tap][depth][panel_width] from at most panel_width columns, padded with zeros.
  void (*pack_panel)(const RawWeights& weights, float* panel);
  // Writes [column][depth], from one tap.
  void (*copy_rows)(const RawWeights& matrix, float* rows);
  void (*multiply)(const Product& product);
};
EBB_KERNEL_TABLE(GemmKernels, gemm_kernels)

// Products that read each weight too few times to pay for packing it. The depth of `input` is contiguous.
struct ThinKernels {
  static constexpr int64_t axpy_rows = 4;
  static constexpr int64_t axpy_columns = 512;

  using Function = void (*)(const float* input, int64_t input_pitch, int64_t rows, const RawWeights& weights,
                            const Output& output);
  Function dot;   // needs a depth stride of 1
  Function axpy;  // needs a column stride of 1, and keeps to the limits above
};
EBB_KERNEL_TABLE(ThinKernels, thin_kernels)

// sums[r][panel_width] takes on input[r * row_stride + k * depth_stride] * panel[k][panel_width] for every k.
struct DoubleProduct {
  int64_t rows = 0;
  int64_t depth = 0;
  const double* input = nullptr;
  int64_t row_stride = 0;
  int64_t depth_stride = 0;
  const double* panel = nullptr;
  double* sums = nullptr;
};

struct DoubleKernels {
  int64_t panel_width;
  void (*multiply)(const DoubleProduct& product);
};
EBB_KERNEL_TABLE(DoubleKernels, double_kernels)

// One channels-last image. `zeros` stands for every pixel outside it.
struct Image {
  const float* data = nullptr;
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
  int64_t pitch = 0;
  const float* zeros = nullptr;
  int64_t dilation = 1;  // between the pixels of a window
};

// Groups too narrow to fill a vector. They share panels, which have a column for each output channel.
struct DepthwiseKernels {
  // Writes `count` pixels of a line, the first of which has its window's corner at (top, left).
  using Line = void (*)(const Image& image, int64_t top, int64_t left, int64_t count, const float* weights,
                        const Output& output);
  Line lines[2][2];  // [3x3, 5x5][stride - 1]
  // For an input whose pixels lie two apart, as the gradient of a stride of 2 has. There is no epilogue.
  Line spread_lines[2];
  // Any window, through `tiles`. The columns are groups of 1, 2 or 4, each with at most as many channels of
  // input, and `channel` is that of the first group.
  void (*multiply)(const Product& product, int group_columns);
};
EBB_KERNEL_TABLE(DepthwiseKernels, depthwise_kernels)

// Winograd's minimal filtering makes a tile of outputs from one product at each of
// (tile_height + kernel_height - 1) * (tile_width + kernel_width - 1) points.
struct WinogradForm {
  const char* name;
  int kernel_height;
  int kernel_width;
  int tile_height;
  int tile_width;
};

// A kernel size has at most two forms. Where it has two, they replace the direct format of a constant weight.
inline constexpr WinogradForm winograd_forms[] = {
    {"winograd_2x2_3x3", 3, 3, 2, 2}, {"winograd_4x4_3x3", 3, 3, 4, 4}, {"winograd_4x4_5x5", 5, 5, 4, 4},
    {"winograd_1x4_1x3", 1, 3, 1, 4}, {"winograd_4x1_3x1", 3, 1, 4, 1}, {"winograd_1x6_1x7", 1, 7, 1, 6},
    {"winograd_6x1_7x1", 7, 1, 6, 1}, {"winograd_5x5_4x4", 4, 4, 5, 5},
};
inline constexpr int winograd_form_count = sizeof winograd_forms / sizeof winograd_forms[0];

struct WinogradTransforms {
  // Writes [point][depth][panel_width] from at most panel_width columns.
  void (*weights)(const RawWeights& weights, float* panel);
  // The same into memory that is in cache, with the points `point_stride` apart.
  void (*cached_weights)(const RawWeights& weights, float* panel, int64_t point_stride);
  // Writes the channels of each point, for the tile whose corner is at (top, left). It needs at least a
  // vector of channels.
  void (*input)(const Image& image, int64_t top, int64_t left, float* points, int64_t point_stride);
  // Reads [point][panel_width], and writes `height` lines of `width` pixels, which start `line_pixels` rows
  // apart.
  void (*output)(const float* points, int64_t columns, const Output& output, int64_t line_pixels,
                 int64_t height, int64_t width);
};

// At each point, [tile][depth] inputs times a panel give [tile][point][panel_width] sums.
struct PointProducts {
  int64_t points = 0;
  int64_t tiles = 0;
  int64_t depth = 0;
  const float* inputs = nullptr;
  int64_t input_pitch = 0;
  int64_t point_stride = 0;
  const float* weights = nullptr;
  int64_t weight_stride = 0;  // between points
  float* sums = nullptr;
  int64_t sums_pitch = 0;
  bool adds = false;  // to what the sums hold
  Runs upcoming;      // memory to fetch meanwhile
};

struct WinogradKernels {
  void (*multiply)(const PointProducts& products);
  WinogradTransforms forms[winograd_form_count];
};
EBB_KERNEL_TABLE(WinogradKernels, winograd_kernels)

}  // namespace ebb::cpu
