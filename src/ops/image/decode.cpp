// Operators that decode images.
#include <algorithm>

#include "io/bytes.h"
#include "io/file.h"
#include "io/image/image.h"
#include "ops/family.h"

namespace ebb {
namespace {

struct DecodeParams {
  std::string filename;
  int flag;
  bool to_rgb;
};

Value decode(const DecodeParams& p, Bytes file) {
  require(p.flag >= 0, "parameter 'flag' is {}, but must be 0 for grey or 1 for colour", p.flag);
  require(!file.empty(), "the image has no bytes");
  // MXNet quirk: it honours the EXIF orientation only of a JPEG file with no JFIF header, as cameras write
  // it.
  const bool upright =
      text_of(file).starts_with("\xFF\xD8\xFF") && !text_of(file).starts_with("\xFF\xD8\xFF\xE0");
  const Image image =
      with_channels(decode_image(file, {.upright = upright, .grey = p.flag == 0}), p.flag == 0 ? 1 : 3);
  Tensor tensor = Tensor::empty({{image.height(), image.width(), image.channels()}, DType::uint8});
  std::ranges::copy(image.samples(), tensor.as<uint8_t>());
  const Value rgb(std::move(tensor));
  return p.to_rgb ? rgb : flip(rgb, 2);
}

const Registered imdecode =
    define<DecodeParams>("_cvimdecode _npi_cvimdecode",
                         "Decodes the bytes of a JPEG, PNG or BMP file into (height, width, channels).")
        .inputs("buf")
        .param("flag", &DecodeParams::flag, "1")
        .param("to_rgb", &DecodeParams::to_rgb, "1")
        .types(output_type_is<DType::uint8>)
        .eager()
        .lower([](const DecodeParams& p, const Value& buffer) {
          require(buffer.dtype() == DType::uint8, "the buffer must be uint8, but is {}", buffer.dtype());
          const Tensor file = host_tensor(buffer);
          return decode(p, {file.data(), file.bytes()});
        });

const Registered imread =
    define<DecodeParams>("_cvimread _npi_cvimread",
                         "Reads a JPEG, PNG or BMP file into (height, width, channels).")
        .param("filename", &DecodeParams::filename)
        .param("flag", &DecodeParams::flag, "1")
        .param("to_rgb", &DecodeParams::to_rgb, "1")
        .types(output_type_is<DType::uint8>)
        .eager()
        .lower([](const DecodeParams& p, const Call& /*call*/) {
          const std::string file = read_file(p.filename, size_t{4} << 30);
          return about_file(p.filename, [&] { return decode(p, bytes_of(file)); });
        });

}  // namespace
}  // namespace ebb
