#include "io/image/colour.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ebb {
namespace {

float grey_of(const float* rgb, const Colour& weights) {
  return rgb[0] * weights[0] + rgb[1] * weights[1] + rgb[2] * weights[2];
}

}  // namespace

void scale_brightness(const ColourSamples& image, float factor) {
  for (float& sample : image.samples) sample *= factor;
}

void scale_contrast(const ColourSamples& image, float factor, const Colour& weights) {
  double total = 0;
  for (size_t at = 0; at < image.samples.size(); at += image.channels) {
    total += image.channels == 1 ? image.samples[at] : grey_of(&image.samples[at], weights);
  }
  const double mean = total * static_cast<double>(image.channels) / static_cast<double>(image.samples.size());
  const float shift = (1 - factor) * static_cast<float>(mean);
  for (float& sample : image.samples) sample = sample * factor + shift;
}

void scale_saturation(const ColourSamples& image, float factor, const Colour& weights) {
  if (image.channels == 1) return;
  for (size_t at = 0; at < image.samples.size(); at += image.channels) {
    const float shift = (1 - factor) * grey_of(&image.samples[at], weights);
    for (float& sample : image.samples.subspan(at, 3)) sample = sample * factor + shift;
  }
}

Hls to_hls(const float* rgb) {
  const float red = rgb[0] / 255;
  const float green = rgb[1] / 255;
  const float blue = rgb[2] / 255;
  const auto [least, most] = std::minmax({red, green, blue});
  const float chroma = most - least;
  const float lightness = (most + least) / 2;
  if (chroma <= std::numeric_limits<float>::epsilon()) return {0, lightness, 0};
  const float sixths = most == red     ? (green - blue) / chroma
                       : most == green ? 2 + (blue - red) / chroma
                                       : 4 + (red - green) / chroma;
  return {60 * (sixths < 0 ? sixths + 6 : sixths), lightness,
          chroma / (lightness < 0.5F ? most + least : 2 - most - least)};
}

void from_hls(const Hls& colour, float* rgb) {
  const float half_chroma = colour.saturation * std::min(colour.lightness, 1 - colour.lightness);
  // Each channel follows the same trapezoid around the circle of hues, a third of a turn apart.
  for (int channel = 0; channel < 3; ++channel) {
    const float turns = colour.hue / 360 - static_cast<float>(channel) / 3;
    const float twelfths = 12 * (turns - std::floor(turns));
    rgb[channel] =
        255 * (colour.lightness - half_chroma * std::clamp(std::min(twelfths - 3, 9 - twelfths), -1.F, 1.F));
  }
}

void add_lighting(const ColourSamples& image, const Colour& amounts) {
  if (image.channels == 1) return;
  for (size_t channel = 0; channel < 3; ++channel) {
    float shift = 0;
    for (size_t i = 0; i < amounts.size(); ++i) shift += lighting_components[i][channel] * amounts[i];
    for (size_t at = channel; at < image.samples.size(); at += image.channels) image.samples[at] += shift;
  }
}

}  // namespace ebb
