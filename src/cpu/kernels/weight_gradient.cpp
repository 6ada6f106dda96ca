// Products that are summed over pixels, which both operands have as their outer axis.
#include "cpu/contraction/gradient_kernels.h"
#include "cpu/kernels/fetcher.h"
#include "cpu/kernels/outer_product.h"
#include "cpu/kernels/transpose.h"

namespace ebb::cpu::EBB_ISA {
namespace {

// Up to a panel of the right operand's columns.
struct Panel {
  const float* data;
  int64_t pitch;
  float* sums;
  // The next panel's lines, for the tiles to fetch between them.
  Lookahead ahead;
  int64_t fetches;
};

template <int Rows, int Vectors>
EBB_INLINE void add_tile(const OuterProducts& products, const Panel& panel, int64_t row) {
  const int64_t left_pitch = products.left.pitch;
  const int64_t pitch = products.sums_pitch;
  const float* left = products.left.data + row;
  const float* right = panel.data;
  float* results = panel.sums + row * pitch;
  EBB_UNROLL for (int r = 0; r < Rows; ++r) {
    EBB_UNROLL for (int c = 0; c < Vectors * lanes; c += line_floats)
        __builtin_prefetch(results + r * pitch + c);
  }
  Floats sums[Rows][Vectors];
  clear(sums);
  for (int64_t k = products.left.count; k > 0; --k, left += left_pitch, right += panel.pitch) {
    Floats columns[Vectors];
    EBB_UNROLL for (int v = 0; v < Vectors; ++v) columns[v] = load(right + v * lanes);
    EBB_UNROLL for (int r = 0; r < Rows; ++r) {
      const Floats value = splat(left[r]);
      EBB_UNROLL for (int v = 0; v < Vectors; ++v) add_product(sums[r][v], value, columns[v]);
    }
  }
  // Each call starts from zero and is added afterwards, which keeps a long sum accurate.
  if (products.adds) {
    EBB_UNROLL for (int r = 0; r < Rows; ++r) {
      EBB_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] += load(results + r * pitch + v * lanes);
    }
  }
  store_tile(sums, results, pitch);
}

template <int Rows, int Vectors>
void add_tiles(const OuterProducts& products, Panel& shared, int64_t row, int64_t tiles,
               Fetcher (&fetchers)[2]) {
  Panel panel = shared;
  for (; tiles > 0; --tiles, row += Rows) {
    EBB_UNROLL for (Fetcher& fetcher : fetchers) fetcher.step();
    for (int64_t i = 0; i < panel.fetches; ++i) {
      EBB_UNROLL for (int c = 0; c < panel_width; c += line_floats)
          Lookahead{panel.ahead.address + c * sizeof(float)}
              .fetch();
      panel.ahead.address += panel.ahead.step;
    }
    add_tile<Rows, Vectors>(products, panel, row);
  }
  shared.ahead = panel.ahead;
}

template <int Vectors>
constexpr decltype(&add_tiles<1, 1>) tile_functions[tile_rows] = {
    add_tiles<1, Vectors>, add_tiles<2, Vectors>, add_tiles<3, Vectors>,
    add_tiles<4, Vectors>, add_tiles<5, Vectors>, add_tiles<6, Vectors>};

void copy_runs(const Runs& runs, float* destination, int64_t pitch) {
  const auto [data, count, length, source_pitch] = runs;
  if (data != nullptr && length == panel_width) {
    for (int64_t run = 0; run < count; ++run, destination += pitch) {
      store(destination, load(data + run * source_pitch));
      store(destination + lanes, load(data + run * source_pitch + lanes));
    }
    return;
  }
  for (int64_t run = 0; run < count; ++run, destination += pitch) {
    int64_t at = 0;
    if (data == nullptr) {
      for (; at < length; at += lanes) store(destination + at, in_register(Floats{}));
      continue;
    }
    const float* source = data + run * source_pitch;
    for (; at + lanes <= length; at += lanes) store(destination + at, in_register(load(source + at)));
    if (at < length) store(destination + at, load_part(source + at, length - at));
  }
}

// A panel of `right` stays in the first-level cache while `left` passes by.
void add_outer_products(const OuterProducts& products) {
  const Tiling tiling(products.left.length);
  const Runs& right = products.right;
  const int64_t steps = tiling.tiles * ((right.length + panel_width - 1) / panel_width);
  Fetcher fetchers[2] = {{products.upcoming[0], steps}, {products.upcoming[1], steps}};
  for (int64_t column = 0; column < right.length; column += panel_width) {
    const int64_t columns = at_most(right.length - column, panel_width);
    Panel panel{right.data + column, right.pitch, products.sums + column, {}, 0};
    if (products.panel != nullptr) {
      copy_runs({panel.data, right.count, columns, right.pitch}, products.panel, panel_width);
      const int64_t next = column + columns < right.length ? column + panel_width : right.count * right.pitch;
      panel = {products.panel, panel_width, panel.sums,
               Lookahead::over(right.data, next, right.pitch * sizeof(float)),
               (right.count + tiling.tiles - 1) / tiling.tiles};
    }
    const auto* functions = columns > lanes ? tile_functions<2> : tile_functions<1>;
    if (tiling.tall_tiles > 0) functions[tiling.short_rows](products, panel, 0, tiling.tall_tiles, fetchers);
    functions[tiling.short_rows - 1](products, panel, tiling.tall_tiles * (tiling.short_rows + 1),
                                     tiling.tiles - tiling.tall_tiles, fetchers);
  }
}

template <int Taps, bool Part>
EBB_INLINE void add_channel_vector(const ChannelProducts& products, int64_t channel, int64_t count) {
  const Runs& gradient = products.gradient;
  Floats sums[Taps][1];
  clear(sums);
  for (int64_t pixel = 0, at = channel; pixel < gradient.count; ++pixel, at += products.input_step) {
    const Floats factor = load_channels<Part>(gradient.data + pixel * gradient.pitch + channel, count);
    EBB_UNROLL for (int tap = 0; tap < Taps; ++tap) {
      add_product(sums[tap][0], factor, load_channels<Part>(products.inputs[tap] + at, count));
    }
  }
  EBB_UNROLL for (int tap = 0; tap < Taps; ++tap) {
    float* result = products.sums[tap] + channel;
    store(result, load(result) + sums[tap][0]);
  }
}

template <int Taps>
void add_channels(const ChannelProducts& products) {
  const Runs& gradient = products.gradient;
  const int64_t channels = gradient.length;
  // Each vector of channels jumps along the pixels, so the hardware does not foresee those that come next.
  Fetcher fetchers[2] = {
      {{gradient.data + gradient.count * gradient.pitch, gradient.count, channels, gradient.pitch},
       (channels + lanes - 1) / lanes},
      {{products.inputs[Taps - 1] + gradient.count * products.input_step, gradient.count, channels,
        products.input_step},
       (channels + lanes - 1) / lanes}};
  int64_t channel = 0;
  for (; channel + lanes <= channels; channel += lanes) {
    EBB_UNROLL for (Fetcher& fetcher : fetchers) fetcher.step();
    add_channel_vector<Taps, false>(products, channel, lanes);
  }
  if (channel < channels) add_channel_vector<Taps, true>(products, channel, channels - channel);
}

void add_channel_products(const ChannelProducts& products) {
  static constexpr decltype(&add_channels<1>) functions[ChannelProducts::most_taps] = {
      add_channels<1>, add_channels<2>, add_channels<3>, add_channels<4>, add_channels<5>,
      add_channels<6>, add_channels<7>, add_channels<8>, add_channels<9>};
  functions[products.taps - 1](products);
}

void interleave(const Runs& runs, float* destination) {
  const int64_t count = runs.count;
  if (count == 1) {
    __builtin_memcpy(destination, runs.data, runs.length * sizeof(float));
    return;
  }
  for (int64_t at = 0; at < runs.length; at += lanes, destination += lanes * count) {
    const int64_t elements = at_most(runs.length - at, lanes);
    int64_t run = 0;
    for (; elements == lanes && count - run > lanes / 4; run += lanes) {
      Floats square[lanes];
      EBB_UNROLL for (int i = 0; i < lanes; ++i) {
        square[i] = load(runs.data + at_most(run + i, count - 1) * runs.pitch + at);
      }
      transpose(square);
      if (count - run >= lanes) {
        EBB_UNROLL for (int i = 0; i < lanes; ++i) store(destination + i * count + run, square[i]);
      } else {
        for (int i = 0; i < lanes; ++i) store_part(destination + i * count + run, square[i], count - run);
      }
    }
    for (; run < count; ++run) {
      const float* source = runs.data + run * runs.pitch + at;
      for (int64_t i = 0; i < elements; ++i) destination[i * count + run] = source[i];
    }
  }
}

void add(const float* terms, int64_t count, float* sums) {
  int64_t at = 0;
  for (; at + lanes <= count; at += lanes) store(sums + at, load(sums + at) + load(terms + at));
  for (; at < count; ++at) sums[at] += terms[at];
}

}  // namespace

constinit const GradientKernels gradient_kernels = {add_outer_products, add_channel_products, copy_runs,
                                                    interleave, add};

}  // namespace ebb::cpu::EBB_ISA
