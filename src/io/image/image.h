// Images of 8-bit samples: decoding them from memory, and changing their size and channels.
#pragma once

#include <cstdint>
#include <span>

#include "memory/block.h"

namespace ebb {

// Rows from the top, with each pixel's samples together: grey (1 channel), RGB (3) or RGBA (4).
class Image {
 public:
  static constexpr int64_t most_pixels = int64_t{1} << 28;

  // The contents are undefined. Fails for an empty image, or past most_pixels.
  Image(int64_t width, int64_t height, int channels);

  int64_t width() const { return width_; }
  int64_t height() const { return height_; }
  int channels() const { return channels_; }
  std::span<uint8_t> samples() const { return {pixel(0, 0), pixel(0, height_)}; }
  uint8_t* pixel(int64_t x, int64_t y) const {
    return reinterpret_cast<uint8_t*>(samples_.data()) + (y * width_ + x) * channels_;
  }

 private:
  int64_t width_;
  int64_t height_;
  int channels_;
  Block samples_;
};

// Whether the bytes start as a JPEG, PNG or BMP file does.
bool is_image(std::span<const std::byte> file);

struct Decoding {
  bool upright = true;  // turns the image as its EXIF data asks
  bool grey = false;    // gives one channel, which for a JPEG file is its own luma
};

// Decodes a JPEG, PNG or BMP file. Fails if pixels are missing.
Image decode_image(std::span<const std::byte> file, const Decoding& options = {});

// Grey is BT.601 luma. Alpha is dropped, not blended, as OpenCV drops it; added alpha is opaque.
Image with_channels(Image image, int channels);

// A part of an image, in pixels from its top left corner. Its edges may fall inside pixels.
struct Region {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
};

// Scales a region to a new size, bilinearly. In shrinking, the filter widens so that every pixel counts.
Image resize(const Image& image, const Region& region, int64_t width, int64_t height);

}  // namespace ebb
