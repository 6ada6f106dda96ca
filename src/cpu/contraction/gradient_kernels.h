// What a weight's gradient asks of the vector kernels. As in kernels.h, it is plain data that counts floats.
#pragma once

#include "cpu/contraction/kernels.h"

namespace ebb::cpu {

// sums[r * sums_pitch + c] takes on left[k][r] * right[k][c] for every k. Both operands have a run for each
// k. The runs of `right` and the rows of `sums` are padded to whole vectors.
struct OuterProducts {
  Runs left;
  Runs right;
  float* sums = nullptr;
  int64_t sums_pitch = 0;
  bool adds = false;  // to what the sums hold
  // If present, `right` needs no padding and may have any pitch: each panel of it is copied here in turn.
  float* panel = nullptr;
  Runs upcoming[2];  // memory to fetch meanwhile
};

// For each tap, its sums take on input[pixel * input_step + c] * gradient[pixel][c] for every pixel.
struct ChannelProducts {
  static constexpr int most_taps = 9;

  Runs gradient;
  int64_t input_step = 0;
  int taps = 0;
  const float* inputs[most_taps] = {};
  float* sums[most_taps] = {};  // padded to whole vectors
};

struct GradientKernels {
  void (*add_outer_products)(const OuterProducts& products);
  void (*add_channel_products)(const ChannelProducts& products);
  // Pads each run with zeros to whole vectors. Runs with no data are all zeros.
  void (*copy_runs)(const Runs& runs, float* destination, int64_t pitch);
  // Writes [element][run], with no gaps, from runs that are padded to whole vectors.
  void (*interleave)(const Runs& runs, float* destination);
  void (*add)(const float* terms, int64_t count, float* sums);
};
EBB_KERNEL_TABLE(GradientKernels, gradient_kernels)

// The transposes of WinogradTransforms::output and WinogradTransforms::weights.
struct WinogradGradientTransforms {
  // As WinogradTransforms::input, for a tile of the output's gradient.
  void (*gradient)(const Image& image, int64_t top, int64_t left, float* points, int64_t point_stride);
  // Turns [point][pitch] into [tap][pitch] in place, for whole vectors of channels.
  void (*taps)(float* sums, int64_t channels, int64_t pitch);
};

struct WinogradGradientKernels {
  WinogradGradientTransforms forms[winograd_form_count];
};
EBB_KERNEL_TABLE(WinogradGradientKernels, winograd_gradient_kernels)

}  // namespace ebb::cpu
