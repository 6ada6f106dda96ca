// Changes of colour, on float samples that run from 0 to 255. Nothing here rounds or clamps.
#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace ebb {

using Colour = std::array<float, 3>;

inline constexpr Colour luma_weights = {0.299F, 0.587F, 0.114F};

// Pixels of one channel, or of red, green, blue and perhaps more, which only brightness and contrast change.
struct ColourSamples {
  std::span<float> samples;
  size_t channels = 3;
};

void scale_brightness(const ColourSamples& image, float factor);
// These move each sample away from grey: that of the whole image, or that of its pixel. `weights` make grey.
void scale_contrast(const ColourSamples& image, float factor, const Colour& weights);
void scale_saturation(const ColourSamples& image, float factor, const Colour& weights);

// Hue in degrees, and the others from 0 to 1.
struct Hls {
  float hue = 0;
  float lightness = 0;
  float saturation = 0;
};
Hls to_hls(const float* rgb);
void from_hls(const Hls& colour, float* rgb);

// ImageNet's principal components of colour, each times its eigenvalue, as in AlexNet's augmentation.
inline constexpr std::array<Colour, 3> lighting_components = {{
    {55.46F * -0.5675F, 55.46F * -0.5808F, 55.46F * -0.5836F},
    {4.794F * 0.7192F, 4.794F * -0.0045F, 4.794F * -0.6948F},
    {1.148F * 0.4009F, 1.148F * -0.8140F, 1.148F * 0.4203F},
}};
void add_lighting(const ColourSamples& image, const Colour& amounts);

}  // namespace ebb
