// The edits that the augmentations for classification and for detection share.
#pragma once

#include "data/draws.h"
#include "io/image/colour.h"
#include "io/image/interpolation.h"

namespace ebb::data {

struct Size {
  int64_t width;
  int64_t height;
};

inline Size size_of(const Image& image) { return {image.width(), image.height()}; }
Size with_shorter_side(Size size, int64_t side);

// A method is one of OpenCV's codes, or 9 to choose by size, or 10 at random.
void check_resizing(int resize, int method);
Interpolation mode_for(int method, Size from, Size to, Draws& draws);
Image resized(const Pixels& pixels, Size size, int method, Draws& draws);

Pixels part_of(const Image& image, int64_t left, int64_t top, Size size);
// The image on a larger one of a single shade.
Image framed(const Image& image, int64_t left, int64_t top, Size size, int fill);

void round_to_bytes(const ColourSamples& image);
// In OpenCV's 8-bit units, in which a turn of hue is 180.
void shift_hls(const ColourSamples& image, float hue, float lightness, float saturation);

}  // namespace ebb::data
