#include "io/image/image.h"

#include <algorithm>

#include "base/error.h"
#include "io/image/codecs.h"

namespace ebb {
namespace {

bool starts_with(std::span<const std::byte> file, std::string_view signature) {
  return std::string_view(reinterpret_cast<const char*>(file.data()), file.size()).starts_with(signature);
}

bool is_jpeg(std::span<const std::byte> file) { return starts_with(file, "\xFF\xD8\xFF"); }
bool is_png(std::span<const std::byte> file) { return starts_with(file, "\x89PNG"); }

// Two letters could start any text, so the last bytes of the header's length, which are zero, count too.
bool is_bmp(std::span<const std::byte> file) {
  constexpr size_t high_bytes_at = 15;
  return starts_with(file, "BM") && file.size() > high_bytes_at &&
         starts_with(file.subspan(high_bytes_at), std::string_view("\0\0\0", 3));
}

// With OpenCV's weights, of 14 bits.
uint8_t luma(const uint8_t* rgb) {
  return static_cast<uint8_t>((4899 * rgb[0] + 9617 * rgb[1] + 1868 * rgb[2] + (1 << 13)) >> 14);
}

}  // namespace

void check_image_size(int64_t width, int64_t height) {
  require(width > 0 && height > 0, "an image of {} x {} pixels is empty", width, height);
  require(width <= Image::most_pixels / height, "an image of {} x {} pixels is past the limit of {} pixels",
          width, height, Image::most_pixels);
}

Image::Image(int64_t width, int64_t height, int channels)
    : width_(width), height_(height), channels_(channels) {
  check_image_size(width, height);
  require(channels == 1 || channels == 3 || channels == 4, "an image has 1, 3 or 4 channels, not {}",
          channels);
  samples_ = Block(static_cast<size_t>(width * height * channels), Use::arrays);
}

bool is_image(std::span<const std::byte> file) { return is_jpeg(file) || is_png(file) || is_bmp(file); }

Image decode_image(std::span<const std::byte> file, const Decoding& options) {
  require(is_image(file), "this is not a JPEG, PNG or BMP image");
  Image image = is_jpeg(file)  ? decode_jpeg(file, options)
                : is_png(file) ? decode_png(file, options)
                               : decode_bmp(file);
  return options.grey ? with_channels(std::move(image), 1) : std::move(image);
}

Image with_channels(Image image, int channels) {
  if (image.channels() == channels) return image;
  Image result(image.width(), image.height(), channels);
  const uint8_t* from = image.pixel(0, 0);
  uint8_t* to = result.pixel(0, 0);
  for (int64_t left = image.width() * image.height(); left > 0; --left) {
    if (channels == 1) {
      to[0] = luma(from);
    } else if (image.channels() == 1) {
      std::fill_n(to, 3, from[0]);
    } else {
      std::copy_n(from, 3, to);
    }
    if (channels == 4) to[3] = 255;
    from += image.channels();
    to += channels;
  }
  return result;
}

}  // namespace ebb
