#include "io/image/interpolation.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/error.h"

namespace ebb {
namespace {

// For uint8, OpenCV rounds each weight to this many bits.
constexpr int weight_bits = 11;
constexpr int most_taps = 8;

int tap_count(Interpolation mode) {
  return mode == Interpolation::nearest   ? 1
         : mode == Interpolation::cubic   ? 4
         : mode == Interpolation::lanczos ? most_taps
                                          : 2;
}

// The weights of the pixels around a point that lies `fraction` past the last one of the first half.
std::array<float, most_taps> weights_at(Interpolation mode, float fraction) {
  if (mode == Interpolation::nearest) return {1};
  if (tap_count(mode) == 2) return {1 - fraction, fraction};
  std::array<float, most_taps> weights{};
  if (mode == Interpolation::cubic) {
    // Keys' kernel.
    constexpr float a = -0.75F;
    const auto near = [](float d) { return ((a + 2) * d - (a + 3)) * d * d + 1; };
    const float far = fraction + 1;
    weights = {((a * far - 5 * a) * far + 8 * a) * far - 4 * a, near(fraction), near(1 - fraction)};
    weights[3] = 1 - weights[0] - weights[1] - weights[2];
    return weights;
  }
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
  };
  float total = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    const double distance = fraction + 3.0 - static_cast<double>(i);
    weights[i] = static_cast<float>(sinc(distance) * sinc(distance / 4));
    total += weights[i];
  }
  for (float& weight : weights) weight /= total;
  return weights;
}

// Along one axis, each result pixel is a weighted sum of `count` source pixels.
struct Taps {
  int64_t count = 0;
  std::vector<int64_t> sources;
  std::vector<float> weights;
};

double step_between(int64_t source_extent, int64_t extent) {
  return 1 / (static_cast<double>(extent) / static_cast<double>(source_extent));
}

Taps area_taps(int64_t source_extent, int64_t extent) {
  constexpr double negligible = 1e-3;
  const double step = step_between(source_extent, extent);
  Taps taps{static_cast<int64_t>(std::ceil(step)) + 1, {}, {}};
  for (int64_t index = 0; index < extent; ++index) {
    const double start = static_cast<double>(index) * step;
    const double end = std::min(start + step, static_cast<double>(source_extent));
    for (int64_t tap = 0; tap < taps.count; ++tap) {
      const double left = std::floor(start) + static_cast<double>(tap);
      const double covered = std::min(left + 1, end) - std::max(left, start);
      taps.sources.push_back(std::min(static_cast<int64_t>(left), source_extent - 1));
      taps.weights.push_back(covered > negligible ? static_cast<float>(covered / (end - start)) : 0);
    }
  }
  return taps;
}

Taps filter_taps(int64_t source_extent, int64_t extent, Interpolation mode, bool is_horizontal) {
  const double step = step_between(source_extent, extent);
  Taps taps{tap_count(mode), {}, {}};
  for (int64_t index = 0; index < extent; ++index) {
    const auto position = static_cast<double>(index);
    const auto centre = static_cast<float>((position + 0.5) * step - 0.5);
    auto base = static_cast<int64_t>(std::floor(centre));
    float fraction = centre - std::floor(centre);
    if (mode == Interpolation::nearest || mode == Interpolation::area) {
      // In enlarging, the area mode blends only the pixels that straddle an edge between two of the source's.
      base = static_cast<int64_t>(position * step);
      const double zoom = static_cast<double>(extent) / static_cast<double>(source_extent);
      const auto past = static_cast<float>(position + 1 - static_cast<double>(base + 1) * zoom);
      fraction = past <= 0 ? 0 : past - std::floor(past);
    }
    if (is_horizontal && taps.count == 2 && (base < 0 || base >= source_extent - 1)) fraction = 0;
    const auto weights = weights_at(mode, fraction);
    for (int64_t tap = 0; tap < taps.count; ++tap) {
      taps.sources.push_back(std::clamp<int64_t>(base + tap - (taps.count - 1) / 2, 0, source_extent - 1));
      taps.weights.push_back(weights[static_cast<size_t>(tap)]);
    }
  }
  return taps;
}

void pick_nearest(const Pixels& source, const Pixels& destination, int64_t sample_bytes) {
  const Taps columns = filter_taps(source.width, destination.width, Interpolation::nearest, true);
  const Taps rows = filter_taps(source.height, destination.height, Interpolation::nearest, false);
  const int64_t pixel_bytes = source.channels * sample_bytes;
  for (int64_t y = 0; y < destination.height; ++y) {
    const std::byte* from = source.data + rows.sources[static_cast<size_t>(y)] * source.pitch * sample_bytes;
    std::byte* to = destination.data + y * destination.pitch * sample_bytes;
    if (source.width == destination.width) {
      std::copy_n(from, source.width * pixel_bytes, to);
    } else {
      for (const int64_t x : columns.sources) to = std::copy_n(from + x * pixel_bytes, pixel_bytes, to);
    }
  }
}

template <class Sum>
std::vector<Sum> weights_as(const Taps& taps) {
  std::vector<Sum> weights;
  weights.reserve(taps.weights.size());
  for (const float weight : taps.weights) {
    weights.push_back(
        static_cast<Sum>(std::is_integral_v<Sum> ? std::nearbyint(weight * (1 << weight_bits)) : weight));
  }
  return weights;
}

template <int64_t Number>
using Constant = std::integral_constant<int64_t, Number>;

// The last two are numbers or Constants, with which the inner loops unroll.
template <class Sample, class Sum>
void filter_row(const Sample* from, Sum* to, const Taps& columns, const Sum* weights, auto channels,
                auto count) {
  const int64_t* end = columns.sources.data() + columns.sources.size();
  for (const int64_t* sources = columns.sources.data(); sources != end; sources += count, weights += count) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      Sum sum = 0;
      for (int64_t tap = 0; tap < count; ++tap)
        sum += weights[tap] * static_cast<Sum>(from[sources[tap] * channels + channel]);
      *to++ = sum;
    }
  }
}

// Filters each source row once, and keeps the last few. A result is finish(the sum of product(weight,
// sample)).
template <class Sample, class Sum, class Product, class Finish>
void filter(const Pixels& source, const Pixels& destination, const Taps& columns, const Taps& rows,
            Product product, Finish finish) {
  const int64_t channels = source.channels;
  const int64_t length = destination.width * channels;
  const std::vector<Sum> across = weights_as<Sum>(columns);
  const std::vector<Sum> down = weights_as<Sum>(rows);
  const int64_t kept = std::min<int64_t>(rows.count, most_taps);
  std::vector<Sum> lines(static_cast<size_t>(kept * length));
  std::vector<int64_t> held(static_cast<size_t>(kept), -1);
  const auto filtered_row = [&](int64_t y) {
    Sum* line = lines.data() + y % kept * length;
    if (std::exchange(held[static_cast<size_t>(y % kept)], y) == y) return line;
    const Sample* from = reinterpret_cast<const Sample*>(source.data) + y * source.pitch;
    if (channels == 3 && columns.count == 2) {
      filter_row(from, line, columns, across.data(), Constant<3>(), Constant<2>());
    } else {
      filter_row(from, line, columns, across.data(), channels, columns.count);
    }
    return line;
  };
  using Total = decltype(product(Sum(), Sum()));
  std::vector<Total> totals(static_cast<size_t>(length));
  for (int64_t y = 0; y < destination.height; ++y) {
    std::ranges::fill(totals, Total());
    Total* total = totals.data();
    for (auto tap = static_cast<size_t>(y * rows.count); std::cmp_less(tap, (y + 1) * rows.count); ++tap) {
      const Sum weight = down[tap];
      const Sum* line = filtered_row(rows.sources[tap]);
      for (int64_t i = 0; i < length; ++i) total[i] += product(weight, line[i]);
    }
    std::ranges::transform(totals, reinterpret_cast<Sample*>(destination.data) + y * destination.pitch,
                           finish);
  }
}

template <class Integer>
uint8_t saturate(Integer value) {
  return static_cast<uint8_t>(std::clamp<Integer>(value, 0, 255));
}

// Reads an image anywhere on a grid of 32 positions between pixels, as in OpenCV.
class WarpSampler {
 public:
  WarpSampler(const Image& source, Interpolation mode, uint8_t fill)
      : source_(source), taps_(tap_count(mode)), fill_(fill) {
    for (size_t i = 0; i < table_.size(); ++i) table_[i] = weights_at(mode, static_cast<float>(i) / steps);
  }

  void sample(double x, double y, uint8_t* to) const {
    const auto [left, across] = locate(x);
    const auto [top, down] = locate(y);
    std::array<float, 4> sums{};
    const auto channels = static_cast<size_t>(source_.channels());
    for (int row = 0; row < taps_; ++row) {
      for (int column = 0; column < taps_; ++column) {
        const bool inside = left + column >= 0 && left + column < source_.width() && top + row >= 0 &&
                            top + row < source_.height();
        const uint8_t* from = inside ? source_.pixel(left + column, top + row) : nullptr;
        const float weight = down[row] * across[column];
        for (size_t c = 0; c < channels; ++c)
          sums[c] += weight * static_cast<float>(inside ? from[c] : fill_);
      }
    }
    for (size_t c = 0; c < channels; ++c) to[c] = saturate(std::lround(sums[c]));
  }

 private:
  static constexpr int step_bits = 5;
  static constexpr int steps = 1 << step_bits;

  // The first pixel under the filter, and the weights from there on.
  std::pair<int64_t, const float*> locate(double position) const {
    constexpr double far_outside = 1e12;
    position = std::clamp(position, -far_outside, far_outside);
    if (taps_ == 1) return {static_cast<int64_t>(std::floor(position + 0.5)), table_[0].data()};
    const auto fine = static_cast<int64_t>(std::floor(position * steps + 0.5));
    return {(fine >> step_bits) - (taps_ - 1) / 2, table_[static_cast<size_t>(fine & (steps - 1))].data()};
  }

  const Image& source_;
  int taps_;
  uint8_t fill_;
  std::array<std::array<float, most_taps>, steps> table_{};
};

}  // namespace

Interpolation interpolation_from_code(int code) {
  require(
      code >= 0 && code <= static_cast<int>(Interpolation::lanczos),
      "{} is not an interpolation method. Use 0 (nearest), 1 (linear), 2 (cubic), 3 (area) or 4 (Lanczos)",
      code);
  return static_cast<Interpolation>(code);
}

Pixels Pixels::of(const Image& image) {
  return {reinterpret_cast<std::byte*>(image.pixel(0, 0)), image.width(), image.height(), image.channels(),
          image.width() * image.channels()};
}

void interpolate(const Pixels& source, const Pixels& destination, DType dtype, Interpolation mode) {
  if (mode == Interpolation::nearest ||
      (source.width == destination.width && source.height == destination.height)) {
    return pick_nearest(source, destination, static_cast<int64_t>(size_of(dtype)));
  }
  const bool halves = source.width == 2 * destination.width && source.height == 2 * destination.height;
  const bool averages = mode == Interpolation::area && !halves && source.width >= destination.width &&
                        source.height >= destination.height;
  if (mode == Interpolation::area && halves) mode = Interpolation::linear;
  const Taps columns = averages ? area_taps(source.width, destination.width)
                                : filter_taps(source.width, destination.width, mode, true);
  const Taps rows = averages ? area_taps(source.height, destination.height)
                             : filter_taps(source.height, destination.height, mode, false);
  const auto times = [](auto weight, auto sample) { return weight * sample; };
  const auto same = [](auto total) { return total; };
  if (dtype == DType::float32) return filter<float, float>(source, destination, columns, rows, times, same);
  if (dtype == DType::float64) return filter<double, double>(source, destination, columns, rows, times, same);
  require(dtype == DType::uint8, "an image of type {} cannot be interpolated", dtype);
  if (averages) {
    return filter<uint8_t, float>(source, destination, columns, rows, times,
                                  [](float total) { return saturate(std::lrint(total)); });
  }
  if (rows.count == 2) {
    // OpenCV drops these bits so that its products fit vector lanes.
    return filter<uint8_t, int>(
        source, destination, columns, rows,
        [](int weight, int sample) { return (weight * (sample >> 4)) >> 16; },
        [](int total) { return saturate((total + 2) >> 2); });
  }
  filter<uint8_t, int>(
      source, destination, columns, rows, [](int64_t weight, int64_t sample) { return weight * sample; },
      [to_even = mode == Interpolation::cubic](int64_t total) {
        // OpenCV's cubic rounds halves to even, except in a row's last few samples.
        constexpr int bits = 2 * weight_bits;
        return saturate((total + (1 << (bits - 1)) - (to_even ? ~total >> bits & 1 : 0)) >> bits);
      });
}

void warp(const Image& source, const Image& destination, const Affine& map, Interpolation mode,
          uint8_t fill) {
  const double determinant = map[0] * map[4] - map[1] * map[3];
  require(std::isnormal(determinant), "the scale and aspect ratio flatten the image to a line");
  const WarpSampler sampler(source, mode, fill);
  for (int64_t y = 0; y < destination.height(); ++y) {
    const double v = (static_cast<double>(y) - map[5]) / determinant;
    for (int64_t x = 0; x < destination.width(); ++x) {
      const double u = (static_cast<double>(x) - map[2]) / determinant;
      sampler.sample(map[4] * u - map[1] * v, map[0] * v - map[3] * u, destination.pixel(x, y));
    }
  }
}

}  // namespace ebb
