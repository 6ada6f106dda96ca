// Pooling over channels-last pixels, and its gradient.
#include "cpu/float_kernels.h"
#include "cpu/kernels/vector.h"

namespace ebb::cpu::EBB_ISA {
namespace {

// Pools `Vectors` vectors of channels, or with `Partial` the first `count` lanes of one.
template <bool Maximum, int Vectors, bool Partial = false>
EBB_INLINE void pool_channels(const PoolRun& run, const float* source, float* target, int64_t count = 0) {
  Floats totals[Vectors];
#pragma GCC unroll 8
  for (Floats& total : totals) total = splat(Maximum ? -__FLT_MAX__ : 0);
  for (int64_t z = 0; z < run.depth; ++z) {
    for (int64_t y = 0; y < run.height; ++y) {
      const float* line = source + z * run.depth_stride + y * run.height_stride;
      for (int64_t x = 0; x < run.width; ++x) {
        const float* pixel = line + x * run.width_stride;
#pragma GCC unroll 8
        for (int64_t i = 0; i < Vectors; ++i) {
          const Floats value = Partial ? load_part(pixel, count) : load(pixel + i * lanes);
          totals[i] = Maximum ? larger(value, totals[i]) : totals[i] + value;
        }
      }
    }
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < Vectors; ++i) {
    const Floats result = Maximum ? totals[i] : totals[i] / run.divisor;
    Partial ? store_part(target, result, count) : store(target + i * lanes, result);
  }
}

template <bool Maximum>
void pool(const PoolRun& shared) {
  constexpr int64_t width = lanes;
  const PoolRun run = shared;  // a copy that no store can alias
  for (int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    const float* source = run.source + pixel * run.source_step;
    float* target = run.target + pixel * run.target_step;
    int64_t done = 0;
    for (; done + 8 * width <= run.channels; done += 8 * width)
      pool_channels<Maximum, 8>(run, source + done, target + done);
    for (; done + 4 * width <= run.channels; done += 4 * width)
      pool_channels<Maximum, 4>(run, source + done, target + done);
    for (; done + width <= run.channels; done += width)
      pool_channels<Maximum, 1>(run, source + done, target + done);
    if (done < run.channels)
      pool_channels<Maximum, 1, true>(run, source + done, target + done, run.channels - done);
  }
}

// Hands out the gradients of `Vectors` vectors of channels, or with `Partial` of the first `count` lanes of
// one.
template <bool Maximum, int Vectors, bool Partial = false>
EBB_INLINE void spread_channels(const PoolGradientRun& run, int64_t pixel, int64_t channel,
                                int64_t count = 0) {
  const PoolRun& forward = run.forward;
  const auto read = [count](const float* data, int64_t i) __attribute__((always_inline)) {
    return Partial ? load_part(data, count) : load(data + i * lanes);
  };
  const float* source = Maximum ? forward.source + pixel * forward.source_step + channel : nullptr;
  float largest[Vectors * lanes] = {};
  if constexpr (Maximum) pool_channels<true, Vectors, Partial>(forward, source, largest, count);
  Floats shares[Vectors];
  EBB_UNROLL for (int64_t i = 0; i < Vectors; ++i) {
    shares[i] = read(forward.target + pixel * forward.target_step + channel, i);
    if constexpr (!Maximum) shares[i] /= forward.divisor;
  }
  for (int64_t z = 0; z < forward.depth; ++z) {
    for (int64_t y = 0; y < forward.height; ++y) {
      float* line = run.gradient + pixel * run.step + channel + z * run.depth_stride + y * run.height_stride;
      for (int64_t x = 0; x < forward.width; ++x) {
        float* total = line + x * run.width_stride;
        EBB_UNROLL for (int64_t i = 0; i < Vectors; ++i) {
          Floats share = shares[i];
          if constexpr (Maximum) {
            const int64_t offset =
                z * forward.depth_stride + y * forward.height_stride + x * forward.width_stride;
            // The first maximum leaves nothing for the others.
            const Ints takes = read(source + offset, i) == load(largest + i * lanes);
            shares[i] = takes ? Floats{} : share;
            share = takes ? share : Floats{};
          }
          const Floats sum = read(total, i) + share;
          Partial ? store_part(total, sum, count) : store(total + i * lanes, sum);
        }
      }
    }
  }
}

template <bool Maximum>
void spread(const PoolGradientRun& shared) {
  constexpr int64_t width = lanes;
  const PoolGradientRun run = shared;  // a copy that no store can alias
  const int64_t channels = run.forward.channels;
  for (int64_t pixel = 0; pixel < run.forward.pixels; ++pixel) {
    int64_t done = 0;
    for (; done + 4 * width <= channels; done += 4 * width) spread_channels<Maximum, 4>(run, pixel, done);
    for (; done + width <= channels; done += width) spread_channels<Maximum, 1>(run, pixel, done);
    if (done < channels) spread_channels<Maximum, 1, true>(run, pixel, done, channels - done);
  }
}

}  // namespace

constinit const PoolKernels pool_kernels = {.maximum = pool<true>,
                                            .average = pool<false>,
                                            .maximum_gradient = spread<true>,
                                            .average_gradient = spread<false>};

}  // namespace ebb::cpu::EBB_ISA
