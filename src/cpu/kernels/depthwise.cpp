// Convolutions in which each channel, or each few, has its own filter.
#include <utility>

#include "cpu/kernels/tile.h"

namespace ebb::cpu::EBB_ISA {
namespace {

// The first tap of the vector of channels from `channel`. The other taps follow a panel's width apart.
EBB_INLINE const float* filter_of(const float* weights, int64_t panel_stride, uint64_t channel) {
  return weights + channel / panel_width * panel_stride + channel % panel_width;
}

// Neighbouring outputs share their loads. This many also hide the latency of their sums.
constexpr int run_pixels = 7;

template <int Size, int Stride, bool Part, int Span>
EBB_INLINE void filter_run(const float* const (&pixels)[Size][Span], const float* weights, int64_t channel,
                           int64_t count, const Output& output, int64_t first, int64_t wanted) {
  const float* filter = filter_of(weights, Size * Size * panel_width, channel);
  Floats sums[run_pixels][1];
  clear(sums);
  for (int y = 0; y < Size; ++y) {
    Floats taps[Size];
    EBB_UNROLL for (int x = 0; x < Size; ++x) taps[x] = load(filter + (y * Size + x) * panel_width);
    EBB_UNROLL for (int x = 0; x < Span; ++x) {
      const Floats value = load_channels<Part>(pixels[y][x] + channel, count);
      EBB_UNROLL for (int pixel = 0; pixel < run_pixels; ++pixel) {
        const int tap = x - pixel * Stride;
        if (tap >= 0 && tap < Size) add_product(sums[pixel][0], value, taps[tap]);
      }
    }
  }
  finish_some(sums, wanted, count, output, first, channel);
}

template <int Size, int Stride>
void filter_line(const Image& image, int64_t top, int64_t left, int64_t count, const float* weights,
                 const Output& output) {
  const int64_t channels = image.channels;
  for (int64_t first = 0; first < count; first += run_pixels) {
    constexpr int span = (run_pixels - 1) * Stride + Size;
    const float* pixels[Size][span];
    find_pixels(image, top, left + first * Stride, pixels);
    int64_t channel = 0;
    // The last lines are new to this line of output. The hardware does not foresee that the next run needs
    // them, because each vector of channels jumps along the pixels.
    Lookahead ahead[Stride];
    for (int y = 0; y < Stride; ++y) {
      ahead[y] = Lookahead::over(
          image.data, ((top + Size - 1 - y) * image.width + left + first * Stride + span) * image.pitch, 64);
    }
    for (; channel + lanes <= channels; channel += lanes) {
      EBB_UNROLL for (Lookahead& line : ahead) {
        EBB_UNROLL for (int i = 0; i < (run_pixels * Stride * lanes + 15) / 16; ++i) line.fetch();
      }
      filter_run<Size, Stride, false>(pixels, weights, channel, lanes, output, first, count - first);
    }
    if (channel < channels) {
      filter_run<Size, Stride, true>(pixels, weights, channel, channels - channel, output, first,
                                     count - first);
    }
  }
}

constexpr int spread_run_pixels = 8;

// Of the taps, only those that meet a pixel of the input count: every other line from `first_line`, and in
// each line those that have their output's parity. It stores outputs [begin, end) of the run from `first`.
template <int Size, bool Part, int Lines, int Span>
EBB_INLINE void spread_run(const float* const (&pixels)[Lines][Span], int64_t first_line,
                           const float* weights, int64_t channel, int64_t count, const Output& output,
                           int64_t first, int64_t begin, int64_t end) {
  const float* filter = filter_of(weights, Size * Size * panel_width, channel);
  Floats sums[spread_run_pixels][1];
  clear(sums);
  for (int64_t y = first_line; y < Size; y += 2) {
    Floats taps[Size];
    EBB_UNROLL for (int x = 0; x < Size; ++x) taps[x] = load(filter + (y * Size + x) * panel_width);
    EBB_UNROLL for (int x = 0; x < Span; ++x) {
      const Floats value = load_channels<Part>(pixels[y / 2][x] + channel, count);
      EBB_UNROLL for (int pixel = 0; pixel < spread_run_pixels; ++pixel) {
        const int tap = 2 * x - pixel;
        if (tap >= 0 && tap < Size) add_product(sums[pixel][0], value, taps[tap]);
      }
    }
  }
  EBB_UNROLL for (int pixel = 0; pixel < spread_run_pixels; ++pixel) {
    if (pixel < begin || pixel >= end) continue;
    store_part(output.data + (first + pixel) * output.pitch + channel, sums[pixel][0], Part ? count : lanes);
  }
}

template <int Size>
void spread_line(const Image& image, int64_t top, int64_t left, int64_t count, const float* weights,
                 const Output& output) {
  const int64_t first_line = top & 1;
  // Runs start where the first tap meets a pixel, which may be one before the line does.
  for (int64_t first = -(left & 1); first < count; first += spread_run_pixels) {
    const float* pixels[(Size + 1) / 2][(spread_run_pixels + Size) / 2];
    find_pixels(image, (top + first_line) / 2, (left + first) / 2, pixels);
    Lookahead ahead = Lookahead::over(output.data, (first + spread_run_pixels) * output.pitch, 64);
    int64_t channel = 0;
    for (; channel + lanes <= image.channels; channel += lanes) {
      EBB_UNROLL for (int i = 0; i < spread_run_pixels * lanes / 16; ++i) ahead.fetch();
      spread_run<Size, false>(pixels, first_line, weights, channel, lanes, output, first, -first,
                              count - first);
    }
    if (channel < image.channels) {
      spread_run<Size, true>(pixels, first_line, weights, channel, image.channels - channel, output, first,
                             -first, count - first);
    }
  }
}

// Adds the products of input K of each lane's group, and of those after it.
template <int GroupColumns, int Depth, int K, int... Lane>
EBB_INLINE void add_inputs(Floats& sum, Floats values, const Floats (&weights)[Depth],
                           std::integer_sequence<int, Lane...> all_lanes) {
  add_product(sum, weights[K], __builtin_shufflevector(values, values, (Lane / GroupColumns * Depth + K)...));
  if constexpr (K + 1 < Depth) add_inputs<GroupColumns, Depth, K + 1>(sum, values, weights, all_lanes);
}

// One vector of columns, whose inputs all lie in the vector from `channel`, of which `count` exist.
template <int GroupColumns, int Depth, bool Part>
EBB_INLINE void filter_tile(const Product& product, const TileTaps& taps, int64_t row, int64_t column,
                            int64_t channel, int64_t count) {
  const float* filter = filter_of(product.weights, product.panel_stride, column);
  Floats sums[tile_rows][1];
  clear(sums);
  for (const Tap* tap = taps.begin; tap != taps.end; ++tap) {
    Floats weights[Depth];
    EBB_UNROLL for (int k = 0; k < Depth; ++k) weights[k] =
        load(filter + (tap->index * Depth + k) * panel_width);
    EBB_UNROLL for (int r = 0; r < tile_rows; ++r) {
      const Floats values = load_channels<Part>(tap->pixels[r] + product.channel + channel, count);
      add_inputs<GroupColumns, Depth, 0>(sums[r][0], values, weights,
                                         std::make_integer_sequence<int, lanes>());
    }
  }
  finish_some(sums, taps.rows, product.columns - column, product.output, row, column);
}

template <int GroupColumns, int Depth>
void filter_tiles(const Product& product) {
  const int64_t channels = product.columns / GroupColumns * Depth;
  const TileTaps* taps = product.tiles;
  for (int64_t row = 0; row < product.rows; row += taps++->rows) {
    for (int64_t column = 0; column < product.columns; column += lanes) {
      const int64_t channel = column / GroupColumns * Depth;
      if (channel + lanes <= channels) {
        filter_tile<GroupColumns, Depth, false>(product, *taps, row, column, channel, lanes);
      } else {
        filter_tile<GroupColumns, Depth, true>(product, *taps, row, column, channel, channels - channel);
      }
    }
  }
}

void multiply_depthwise(const Product& product, int group_columns) {
  static constexpr decltype(&filter_tiles<1, 1>) functions[3][4] = {
      {filter_tiles<1, 1>},
      {filter_tiles<2, 1>, filter_tiles<2, 2>},
      {filter_tiles<4, 1>, filter_tiles<4, 2>, filter_tiles<4, 3>, filter_tiles<4, 4>}};
  functions[group_columns / 2][product.depth - 1](product);
}

}  // namespace

constinit const DepthwiseKernels depthwise_kernels = {
    {{filter_line<3, 1>, filter_line<3, 2>}, {filter_line<5, 1>, filter_line<5, 2>}},
    {spread_line<3>, spread_line<5>},
    multiply_depthwise};

}  // namespace ebb::cpu::EBB_ISA
