#include <algorithm>

#include "io/image/codecs.h"

namespace ebb {
namespace {

// From 1, which is upright, to 8.
size_t read_orientation(std::span<const uint8_t> exif) {
  constexpr size_t orientation_tag = 0x0112;
  constexpr size_t entry_bytes = 12;
  // Bytes past the end read as zero, which matches no tag.
  const auto number = [&](size_t offset, size_t bytes) {
    size_t value = 0;
    if (offset + bytes > exif.size()) return value;
    const bool big_endian = exif[0] == 'M';
    for (size_t i = 0; i < bytes; ++i) value = value << 8 | exif[offset + (big_endian ? i : bytes - 1 - i)];
    return value;
  };
  if (number(2, 2) != 42) return 1;
  const size_t directory = number(4, 4);
  for (size_t index = 0; index < number(directory, 2); ++index) {
    const size_t entry = directory + 2 + index * entry_bytes;
    if (number(entry, 2) != orientation_tag) continue;
    const size_t value = number(entry + 8, 2);
    return value >= 1 && value <= 8 ? value : 1;
  }
  return 1;
}

}  // namespace

Image turn_upright(Image image, std::span<const uint8_t> exif) {
  const size_t orientation = read_orientation(exif);
  if (orientation == 1) return image;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image result(transposed ? image.height() : image.width(), transposed ? image.width() : image.height(),
               image.channels());
  for (int64_t y = 0; y < image.height(); ++y) {
    const int64_t row = from_bottom ? image.height() - 1 - y : y;
    for (int64_t x = 0; x < image.width(); ++x) {
      const int64_t column = from_right ? image.width() - 1 - x : x;
      std::copy_n(image.pixel(column, row), image.channels(),
                  transposed ? result.pixel(y, x) : result.pixel(x, y));
    }
  }
  return result;
}

}  // namespace ebb
