// Windows bitmaps that are not compressed.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "io/bytes.h"
#include "io/image/codecs.h"

namespace ebb {
namespace {

constexpr uint64_t file_header_bytes = 14;
constexpr uint32_t least_info_bytes = 40;
constexpr uint32_t info_bytes_with_alpha = 56;
constexpr uint32_t plain_pixels = 0;
constexpr uint32_t masked_pixels = 3;

struct Bitmap {
  explicit Bitmap(Bytes file);

  void convert_row(Bytes row, uint8_t* to) const;
  int channels() const { return masks[3] != 0 ? 4 : 3; }
  uint64_t row_bytes() const { return (static_cast<uint64_t>(width) * bits + 31) / 32 * 4; }

  uint32_t pixels_offset = 0;
  int64_t width = 0;
  int64_t height = 0;  // negative if the first row is the top one
  unsigned bits = 0;
  std::array<uint32_t, 4> masks{};  // red, green, blue and alpha
  Bytes palette;                    // blue, green, red and a spare byte, for each colour
};

Bitmap::Bitmap(Bytes file) {
  constexpr const char* header = "the BMP header";
  ByteReader reader(file, file_header_bytes - sizeof pixels_offset);
  pixels_offset = reader.read<uint32_t>(header);
  const auto info_bytes = reader.read<uint32_t>(header);
  require(info_bytes >= least_info_bytes, "BMP images with OS/2's header are not supported");
  width = reader.read<int32_t>(header);
  height = reader.read<int32_t>(header);
  reader.take(sizeof(uint16_t), header);  // planes
  bits = reader.read<uint16_t>(header);
  const auto compression = reader.read<uint32_t>(header);
  reader.take(3 * sizeof(uint32_t), header);  // the size in bytes, and the resolution
  const auto colours = reader.read<uint32_t>(header);
  reader.take(sizeof(uint32_t), header);
  require(compression == plain_pixels || compression == masked_pixels,
          "compressed BMP images are not supported");
  require(bits == 24 || (std::has_single_bit(bits) && bits <= 32),
          "the BMP image is corrupt: it has {} bits a pixel", bits);
  if (bits <= 8) {
    const uint64_t count = colours == 0 ? 1U << bits : std::min(colours, 1U << bits);
    palette = ByteReader(file, file_header_bytes + info_bytes).take(4 * count, "the BMP palette");
  } else if (compression == masked_pixels) {
    for (size_t i = 0; i < (info_bytes >= info_bytes_with_alpha ? 4U : 3U); ++i)
      masks[i] = reader.read<uint32_t>(header);
  } else {
    masks = bits == 16 ? std::array<uint32_t, 4>{0x7C00, 0x3E0, 0x1F}
                       : std::array<uint32_t, 4>{0xFF0000, 0xFF00, 0xFF};
  }
}

// A field of fewer than eight bits is filled up with zeros, as OpenCV does.
uint8_t field_of(uint32_t pixel, uint32_t mask) {
  return mask == 0 ? 0 : static_cast<uint8_t>(((pixel & mask) << std::countl_zero(mask)) >> 24);
}

void Bitmap::convert_row(Bytes row, uint8_t* to) const {
  const auto count = static_cast<size_t>(channels());
  for (uint64_t bit = 0; bit < static_cast<uint64_t>(width) * bits; bit += bits) {
    uint32_t pixel = 0;
    std::memcpy(&pixel, &row[bit / 8], (bits + 7) / 8);
    if (bits > 8) {
      for (size_t channel = 0; channel < count; ++channel) *to++ = field_of(pixel, masks[channel]);
      continue;
    }
    const size_t colour = (pixel >> (8 - bits - bit % 8)) & ((1U << bits) - 1);
    if (4 * colour >= palette.size())
      fail("the BMP image is corrupt: colour {} is not in its palette", colour);
    for (size_t channel = 0; channel < count; ++channel)
      *to++ = std::to_integer<uint8_t>(palette[4 * colour + 2 - channel]);
  }
}

}  // namespace

Image decode_bmp(std::span<const std::byte> file) {
  const Bitmap bitmap(file);
  const int64_t height = std::abs(bitmap.height);
  check_image_size(bitmap.width, height);
  ByteReader rows(ByteReader(file, bitmap.pixels_offset)
                      .take(bitmap.row_bytes() * static_cast<uint64_t>(height), "the BMP pixels"));
  Image image(bitmap.width, height, bitmap.channels());
  for (int64_t y = 0; y < height; ++y) {
    bitmap.convert_row(rows.take(bitmap.row_bytes(), "a row"),
                       image.pixel(0, bitmap.height < 0 ? y : height - 1 - y));
  }
  return image;
}

}  // namespace ebb
