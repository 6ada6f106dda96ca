// The transforms that a weight's gradient adds to those of winograd.cpp.
#include <utility>

#include "cpu/contraction/gradient_kernels.h"
#include "cpu/kernels/tile.h"
#include "cpu/kernels/toom_cook.h"

namespace ebb::cpu::EBB_ISA {
namespace {

template <int Index>
struct GradientForm {
  static constexpr WinogradForm form = winograd_forms[Index];
  static constexpr int height = form.tile_height + form.kernel_height - 1;
  static constexpr int width = form.tile_width + form.kernel_width - 1;

  static void gradient(const Image& image, int64_t top, int64_t left, float* points, int64_t point_stride) {
    const float* pixels[form.tile_height][form.tile_width];
    find_pixels(image, top, left, pixels);
    const int64_t channels = image.channels;
    for (int64_t done = 0; done < channels; done += lanes) {
      // The last vector overlaps the one before it.
      const int64_t channel = at_most(done, channels - lanes);
      Floats lines[height][form.tile_width];
      EBB_UNROLL for (int x = 0; x < form.tile_width; ++x) {
        Floats column[form.tile_height];
        EBB_UNROLL for (int y = 0; y < form.tile_height; ++y) {
          column[y] = load(pixels[y][x] + channel);
          Lookahead::over(pixels[y][x], channel + form.tile_width * image.pitch, 0).fetch();
        }
        Floats result[height];
        transform_output_gradient(column, result);
        EBB_UNROLL for (int y = 0; y < height; ++y) lines[y][x] = result[y];
      }
      float* destination = points + channel;
      for (int y = 0; y < height; ++y) {
        Floats result[width];
        transform_output_gradient(lines[y], result);
        EBB_UNROLL for (int x = 0; x < width; ++x, destination += point_stride) store(destination, result[x]);
      }
    }
  }

  static void taps(float* sums, int64_t channels, int64_t pitch) {
    for (const float* end = sums + channels; sums < end; sums += lanes) {
      Floats lines[height][form.kernel_width];
      for (int y = 0; y < height; ++y) {
        Floats line[width];
        EBB_UNROLL for (int x = 0; x < width; ++x) line[x] = load(sums + (y * width + x) * pitch);
        transform_filter_gradient(line, lines[y]);
      }
      for (int x = 0; x < form.kernel_width; ++x) {
        Floats column[height];
        EBB_UNROLL for (int y = 0; y < height; ++y) column[y] = lines[y][x];
        Floats result[form.kernel_height];
        transform_filter_gradient(column, result);
        EBB_UNROLL for (int y = 0; y < form.kernel_height; ++y) {
          store(sums + (y * form.kernel_width + x) * pitch, result[y]);
        }
      }
    }
  }
};

template <int... Index>
constexpr WinogradGradientKernels every_form(std::integer_sequence<int, Index...> /*indices*/) {
  return {{{GradientForm<Index>::gradient, GradientForm<Index>::taps}...}};
}

}  // namespace

constinit const WinogradGradientKernels winograd_gradient_kernels =
    every_form(std::make_integer_sequence<int, winograd_form_count>());

}  // namespace ebb::cpu::EBB_ISA
