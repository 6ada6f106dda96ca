#include <png.h>

#include <csetjmp>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/function_ref.h"
#include "io/image/codec_library.h"
#include "io/image/codecs.h"

namespace ebb {
namespace {

constinit CodecLibrary libpng(EBB_PNG_LIBRARY);

class PngReader {
 public:
  explicit PngReader(std::span<const std::byte> file) : unread_(file) {}
  ~PngReader() { png_destroy_read_struct(&state_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  Image read(const Decoding& options) {
    current = this;
    guarded([&] {
      state_ =
          png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, stop, [](png_structp, png_const_charp) {});
      info_ = png_create_info_struct(state_);
    });
    if (info_ == nullptr) fail(ErrorKind::out_of_memory, "there is no memory for a PNG decoder");
    guarded([&] {
      png_set_read_fn(state_, this, take);
      png_set_user_limits(state_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_read_info(state_, info_);
    });
    const int64_t width = png_get_image_width(state_, info_);
    const int64_t height = png_get_image_height(state_, info_);
    check_image_size(width, height);
    int passes = 1;
    guarded([&] { passes = ask_for_eight_bits(options.grey); });
    Image image(width, height, png_get_channels(state_, info_));
    guarded([&] {
      for (int pass = 0; pass < passes; ++pass) {
        for (int64_t y = 0; y < height; ++y) png_read_row(state_, image.pixel(0, y), nullptr);
      }
      png_read_end(state_, info_);
    });
    if (!options.upright) return image;
    png_uint_32 exif_bytes = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(state_, info_, &exif_bytes, &exif);
    return turn_upright(std::move(image), {exif, exif_bytes});
  }

 private:
  // Returns the number of interlacing passes.
  int ask_for_eight_bits(bool grey) {
    png_set_expand(state_);
    png_set_scale_16(state_);
    const bool has_alpha = (png_get_color_type(state_, info_) & PNG_COLOR_MASK_ALPHA) != 0 ||
                           png_get_valid(state_, info_, PNG_INFO_tRNS) != 0;
    if (grey) {
      // BT.601's weights of red and green, in units of 1e-5. OpenCV leaves the conversion to libpng too.
      png_set_rgb_to_gray_fixed(state_, PNG_ERROR_ACTION_NONE, 29900, 58700);
      png_set_strip_alpha(state_);
    } else if (has_alpha) {
      png_set_gray_to_rgb(state_);
    }
    const int passes = png_set_interlace_handling(state_);
    png_read_update_info(state_, info_);
    return passes;
  }

  // An exception may not pass through libpng, so it leaves by longjmp. `calls` must own nothing.
  void guarded(FunctionRef<void()> calls) {
    if (setjmp(escape_) == 0) return calls();
    fail("the PNG image cannot be decoded: {}", message_);
  }

  [[noreturn]] static void stop(png_structp /*state*/, png_const_charp message) {
    PngReader& reader = *current;
    std::snprintf(reader.message_, sizeof reader.message_, "%s", message);
    std::longjmp(reader.escape_, 1);
  }

  static void take(png_structp state, png_bytep to, size_t bytes) {
    auto& unread = current->unread_;
    if (bytes > unread.size()) stop(state, "it is truncated");
    std::memcpy(to, unread.data(), bytes);
    unread = unread.subspan(bytes);
  }

  // For the callbacks, which could find it in libpng's state only through a function that it holds.
  static inline constinit thread_local PngReader* current = nullptr;

  CodecLibrary::Session session_{libpng};
  // NOLINTBEGIN(readability-identifier-naming): the names are the codec's
  EBB_CODEC_FUNCTION(png_create_info_struct);
  EBB_CODEC_FUNCTION(png_create_read_struct);
  EBB_CODEC_FUNCTION(png_destroy_read_struct);
  EBB_CODEC_FUNCTION(png_get_channels);
  EBB_CODEC_FUNCTION(png_get_color_type);
  EBB_CODEC_FUNCTION(png_get_eXIf_1);
  EBB_CODEC_FUNCTION(png_get_image_height);
  EBB_CODEC_FUNCTION(png_get_image_width);
  EBB_CODEC_FUNCTION(png_get_valid);
  EBB_CODEC_FUNCTION(png_read_end);
  EBB_CODEC_FUNCTION(png_read_info);
  EBB_CODEC_FUNCTION(png_read_row);
  EBB_CODEC_FUNCTION(png_read_update_info);
  EBB_CODEC_FUNCTION(png_set_expand);
  EBB_CODEC_FUNCTION(png_set_gray_to_rgb);
  EBB_CODEC_FUNCTION(png_set_interlace_handling);
  EBB_CODEC_FUNCTION(png_set_read_fn);
  EBB_CODEC_FUNCTION(png_set_rgb_to_gray_fixed);
  EBB_CODEC_FUNCTION(png_set_scale_16);
  EBB_CODEC_FUNCTION(png_set_strip_alpha);
  EBB_CODEC_FUNCTION(png_set_user_limits);
  // NOLINTEND(readability-identifier-naming)

  std::span<const std::byte> unread_;
  std::jmp_buf escape_{};
  char message_[200] = "";
  png_structp state_ = nullptr;
  png_infop info_ = nullptr;
};

}  // namespace

Image decode_png(std::span<const std::byte> file, const Decoding& options) {
  return PngReader(file).read(options);
}

}  // namespace ebb
