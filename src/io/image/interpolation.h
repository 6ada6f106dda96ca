// Resizing and warping by OpenCV's rules, which models were trained with. Unlike resize(), only the area mode
// widens its filter when it shrinks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/dtype.h"
#include "io/image/image.h"

namespace ebb {

// Numbered as in OpenCV.
enum class Interpolation : uint8_t { nearest, linear, cubic, area, lanczos };

Interpolation interpolation_from_code(int code);

// A rectangle of pixels in memory that belongs to something else.
struct Pixels {
  std::byte* data = nullptr;
  int64_t width = 0;
  int64_t height = 0;
  int64_t channels = 0;
  int64_t pitch = 0;  // samples from one row to the next

  static Pixels of(const Image& image);
};

// The samples are uint8, float32 or float64; for the nearest mode, of any type.
void interpolate(const Pixels& source, const Pixels& destination, DType dtype, Interpolation mode);

// A point (x, y) moves to (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]).
using Affine = std::array<double, 6>;

// Fills `destination` from where the map puts the source, and with `fill` elsewhere.
void warp(const Image& source, const Image& destination, const Affine& map, Interpolation mode, uint8_t fill);

}  // namespace ebb
