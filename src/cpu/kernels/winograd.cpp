// Winograd's transforms of whole tiles: down the columns, then along the lines.
#include <utility>

#include "cpu/kernels/fetcher.h"
#include "cpu/kernels/outer_product.h"
#include "cpu/kernels/toom_cook.h"

namespace ebb::cpu::EBB_ISA {
namespace {

template <int Index>
struct Form {
  static constexpr WinogradForm form = winograd_forms[Index];
  static constexpr int height = form.tile_height + form.kernel_height - 1;
  static constexpr int width = form.tile_width + form.kernel_width - 1;

  static void transform_filters(const float* taps, int64_t tap_stride, float* points, int64_t point_stride) {
    Floats lines[height][form.kernel_width];
    EBB_UNROLL for (int x = 0; x < form.kernel_width; ++x) {
      Floats column[form.kernel_height];
      EBB_UNROLL for (int y = 0; y < form.kernel_height; ++y) {
        column[y] = load(taps + (y * form.kernel_width + x) * tap_stride);
      }
      Floats result[height];
      transform_filter(column, result);
      EBB_UNROLL for (int y = 0; y < height; ++y) lines[y][x] = result[y];
    }
    for (int y = 0; y < height; ++y) {
      Floats result[width];
      transform_filter(lines[y], result);
      EBB_UNROLL for (int x = 0; x < width; ++x) store(points + (y * width + x) * point_stride, result[x]);
    }
  }

  static void weights(const RawWeights& raw, float* panel) {
    // Points lie a power of two apart in the panel, so they are gathered here and then written in runs.
    constexpr int chunk = 64 / lanes;
    constexpr int run = chunk * panel_width;
    alignas(Floats) float taps[form.kernel_height * form.kernel_width * run];
    alignas(Floats) float points[height * width * run];
    for (int64_t k = 0; k < raw.depth; k += chunk) {
      RawWeights part = raw;
      part.data += k * raw.depth_stride;
      part.depth = at_most(raw.depth - k, chunk);
      pack_panel(part, taps);
      const int64_t count = part.depth * panel_width;
      for (int64_t i = 0; i < count; i += lanes) transform_filters(taps + i, count, points + i, run);
      for (int point = 0; point < height * width; ++point) {
        float* destination = panel + (point * raw.depth + k) * panel_width;
        for (int64_t i = 0; i < count; i += lanes)
          store(destination + i, in_register(load(points + point * run + i)));
      }
    }
  }

  static void cached_weights(const RawWeights& raw, float* panel, int64_t point_stride) {
    constexpr int chunk = 16;
    alignas(Floats) float taps[form.kernel_height * form.kernel_width * chunk * panel_width];
    for (int64_t k = 0; k < raw.depth; k += chunk) {
      RawWeights part = raw;
      part.data += k * raw.depth_stride;
      part.depth = at_most(raw.depth - k, chunk);
      pack_panel(part, taps);
      const int64_t count = part.depth * panel_width;
      for (int64_t i = 0; i < count; i += lanes)
        transform_filters(taps + i, count, panel + k * panel_width + i, point_stride);
    }
  }

  static void input(const Image& image, int64_t top, int64_t left, float* points, int64_t point_stride) {
    const float* pixels[height][width];
    find_pixels(image, top, left, pixels);
    const int64_t channels = image.channels;
    for (int64_t done = 0; done < channels; done += lanes) {
      // The last vector overlaps the one before it.
      const int64_t channel = at_most(done, channels - lanes);
      Floats lines[height][width];
      EBB_UNROLL for (int x = 0; x < width; ++x) {
        Floats column[height];
        EBB_UNROLL for (int y = 0; y < height; ++y) column[y] = load(pixels[y][x] + channel);
        Floats result[height];
        transform_input(column, result);
        EBB_UNROLL for (int y = 0; y < height; ++y) lines[y][x] = result[y];
      }
      float* destination = points + channel;
      for (int y = 0; y < height; ++y) {
        Floats result[width];
        transform_input(lines[y], result);
        EBB_UNROLL for (int x = 0; x < width; ++x, destination += point_stride) store(destination, result[x]);
      }
    }
  }

  static void output(const float* points, int64_t columns, const Output& output, int64_t line_pixels,
                     int64_t wanted_height, int64_t wanted_width) {
    // For the tile after the next, unless the line ends first.
    for (int y = 0; y < form.tile_height; ++y)
      prefetch_output(output, y * line_pixels + 2 * form.tile_width, 0, form.tile_width);
    Floats lines[2][form.tile_height][width];
    for (int half = 0; half < 2; ++half) {
      EBB_UNROLL for (int x = 0; x < width; ++x) {
        Floats column[height];
        EBB_UNROLL for (int y = 0; y < height; ++y) {
          column[y] = load(points + (y * width + x) * panel_width + half * lanes);
        }
        Floats result[form.tile_height];
        transform_output(column, result);
        EBB_UNROLL for (int y = 0; y < form.tile_height; ++y) lines[half][y][x] = result[y];
      }
    }
    for (int64_t y = 0; y < wanted_height; ++y) {
      Floats sums[form.tile_width][2];
      EBB_UNROLL for (int half = 0; half < 2; ++half) {
        Floats result[form.tile_width];
        transform_output(lines[half][y], result);
        EBB_UNROLL for (int x = 0; x < form.tile_width; ++x) sums[x][half] = result[x];
      }
      finish_some(sums, wanted_width, columns, output, y * line_pixels, 0);
    }
  }
};

template <int Rows>
EBB_INLINE void multiply_tiles(int64_t count, const PointProducts& products, const float*& inputs,
                               const float* weights, float*& results, Lookahead& ahead, Fetcher& fetcher) {
  for (; count > 0; --count, results += Rows * products.sums_pitch) {
    // Where a block outgrows the cache, the hardware is slow to follow six short runs.
    Lookahead later_inputs =
        Lookahead::over(inputs, 2 * tile_rows * products.input_pitch, 2 * sizeof(float) * Rows);
    const float* rows[Rows];
    EBB_UNROLL for (int r = 0; r < Rows; ++r, inputs += products.input_pitch) rows[r] = inputs;
    fetcher.step();
    if (products.adds) {
      EBB_UNROLL for (int r = 0; r < Rows; ++r) __builtin_prefetch(results + r * products.sums_pitch);
    }
    Floats sums[Rows][2];
    clear(sums);
    add_products(sums, rows, 0, products.depth, weights, ahead, later_inputs);
    if (products.adds) {
      EBB_UNROLL for (int r = 0; r < Rows; ++r) {
        EBB_UNROLL for (int v = 0; v < 2; ++v) sums[r][v] +=
            load(results + r * products.sums_pitch + v * lanes);
      }
    }
    store_tile(sums, results, products.sums_pitch);
  }
}

// The depth is often small, so the loops over points and tiles are inlined here, with no epilogue.
template <int ShortRows>
void multiply_points(const PointProducts& products, const Tiling& tiling) {
  // Far enough ahead to hide main memory, however small a panel is.
  constexpr int64_t least_distance = 1024;
  const int64_t panel = products.weight_stride;
  const uintptr_t distance = (panel > least_distance ? panel : least_distance) * sizeof(float);
  const uintptr_t step = tiling.lookahead_step();
  Fetcher fetcher(products.upcoming, products.points * tiling.tiles);
  for (int64_t point = 0; point < products.points; ++point) {
    const float* inputs = products.inputs + point * products.point_stride;
    const float* weights = products.weights + point * panel;
    float* results = products.sums + point * panel_width;
    Lookahead ahead{reinterpret_cast<uintptr_t>(weights) + distance, step};
    if constexpr (ShortRows < tile_rows) {
      multiply_tiles<ShortRows + 1>(tiling.tall_tiles, products, inputs, weights, results, ahead, fetcher);
    }
    multiply_tiles<ShortRows>(tiling.tiles - tiling.tall_tiles, products, inputs, weights, results, ahead,
                              fetcher);
  }
}

void multiply_at_points(const PointProducts& products) {
  static constexpr decltype(&multiply_points<1>) functions[tile_rows] = {
      multiply_points<1>, multiply_points<2>, multiply_points<3>,
      multiply_points<4>, multiply_points<5>, multiply_points<6>};
  const Tiling tiling(products.tiles);
  functions[tiling.short_rows - 1](products, tiling);
}

template <int... Index>
constexpr WinogradKernels every_form(std::integer_sequence<int, Index...> /*indices*/) {
  return {multiply_at_points,
          {{Form<Index>::weights, Form<Index>::cached_weights, Form<Index>::input, Form<Index>::output}...}};
}

}  // namespace

constinit const WinogradKernels winograd_kernels =
    every_form(std::make_integer_sequence<int, winograd_form_count>());

}  // namespace ebb::cpu::EBB_ISA
