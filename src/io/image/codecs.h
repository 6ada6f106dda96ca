// The decoders behind decode_image().
#pragma once

#include "io/image/image.h"

namespace ebb {

Image decode_jpeg(std::span<const std::byte> file, const Decoding& options);
Image decode_png(std::span<const std::byte> file, const Decoding& options);
Image decode_bmp(std::span<const std::byte> file);

// Fails for a size that no Image may have.
void check_image_size(int64_t width, int64_t height);

// Applies the orientation in `exif`, which starts at its TIFF header. Cameras write much faulty EXIF data,
// so whatever cannot be read counts as upright.
Image turn_upright(Image image, std::span<const uint8_t> exif);

}  // namespace ebb
