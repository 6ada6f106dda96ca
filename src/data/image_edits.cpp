#include "data/image_edits.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace ebb::data {
namespace {

constexpr int automatic_method = 9;
constexpr int random_method = 10;
constexpr int last_method = static_cast<int>(Interpolation::lanczos);

}  // namespace

Size with_shorter_side(Size size, int64_t side) {
  const int64_t shorter = std::min(size.width, size.height);
  return {size.width * side / shorter, size.height * side / shorter};
}

void check_resizing(int resize, int method) {
  require(method == automatic_method || method == random_method || (method >= 0 && method <= last_method),
          "parameter 'inter_method' is {}, but must be from 0 to 4, 9 (by size) or 10 (at random)", method);
  require(resize == -1 || resize > 0, "parameter 'resize' is {}, but must be positive, or -1", resize);
}

Interpolation mode_for(int method, Size from, Size to, Draws& draws) {
  if (method == random_method) return static_cast<Interpolation>(draws.integer(0, last_method));
  if (method != automatic_method) return interpolation_from_code(method);
  if (to.width > from.width && to.height > from.height) return Interpolation::cubic;
  return to.width < from.width && to.height < from.height ? Interpolation::area : Interpolation::linear;
}

Image resized(const Pixels& pixels, Size size, int method, Draws& draws) {
  Image result(size.width, size.height, static_cast<int>(pixels.channels));
  interpolate(pixels, Pixels::of(result), DType::uint8,
              mode_for(method, {pixels.width, pixels.height}, size, draws));
  return result;
}

Pixels part_of(const Image& image, int64_t left, int64_t top, Size size) {
  return {reinterpret_cast<std::byte*>(image.pixel(left, top)), size.width, size.height, image.channels(),
          image.width() * image.channels()};
}

Image framed(const Image& image, int64_t left, int64_t top, Size size, int fill) {
  Image result(size.width, size.height, image.channels());
  std::ranges::fill(result.samples(), static_cast<uint8_t>(std::clamp(fill, 0, 255)));
  for (int64_t y = 0; y < image.height(); ++y)
    std::copy(image.pixel(0, y), image.pixel(0, y + 1), result.pixel(left, top + y));
  return result;
}

void round_to_bytes(const ColourSamples& image) {
  for (float& sample : image.samples) sample = std::nearbyint(std::clamp(sample, 0.F, 255.F));
}

void shift_hls(const ColourSamples& image, float hue, float lightness, float saturation) {
  for (size_t at = 0; at < image.samples.size(); at += image.channels) {
    const Hls old = to_hls(&image.samples[at]);
    // MXNet quirk: hue stops at the ends of its range.
    from_hls(
        {std::clamp(old.hue + 2 * hue, 0.F, 360.F), std::clamp(old.lightness + lightness / 255, 0.F, 1.F),
         std::clamp(old.saturation + saturation / 255, 0.F, 1.F)},
        &image.samples[at]);
  }
  round_to_bytes(image);
}

}  // namespace ebb::data
