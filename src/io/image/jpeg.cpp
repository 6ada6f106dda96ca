// clang-format off
#include <cstdio>  // jpeglib.h needs FILE, and jerror.h needs jpeglib.h's settings
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <csetjmp>
#include <cstring>

#include "base/error.h"
#include "base/function_ref.h"
#include "io/image/codec_library.h"
#include "io/image/codecs.h"

namespace ebb {
namespace {

// Each scan of a progressive file passes over the whole image. Encoders write about ten.
constexpr int most_scans = 500;

constinit CodecLibrary libjpeg(EBB_JPEG_LIBRARY);

class JpegReader {
 public:
  JpegReader() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = stop;
    errors_.emit_message = stop_if_pixels_are_lost;
    progress_.progress_monitor = stop_past_scan_limit;
  }
  ~JpegReader() { jpeg_destroy_decompress(&state_); }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  Image read(std::span<const std::byte> file, const Decoding& options) {
    guarded([&] {
      jpeg_create_decompress(&state_);
      state_.progress = &progress_;
      jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_save_markers(&state_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_read_header(&state_, TRUE);
    });
    const int channels = options.grey && state_.jpeg_color_space == JCS_YCbCr ? 1 : state_.num_components;
    state_.out_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 4 ? JCS_CMYK : JCS_RGB;
    Image image(state_.image_width, state_.image_height, channels);
    guarded([&] {
      jpeg_start_decompress(&state_);
      while (state_.output_scanline < state_.output_height) {
        JSAMPROW row = image.pixel(0, state_.output_scanline);
        jpeg_read_scanlines(&state_, &row, 1);
      }
    });
    if (channels == 4) image = inks_to_rgb(std::move(image));
    return options.upright ? turn_upright(std::move(image), exif()) : std::move(image);
  }

 private:
  // An exception may not pass through libjpeg, so it leaves by longjmp. `calls` must own nothing.
  void guarded(FunctionRef<void()> calls) {
    if (setjmp(escape_) == 0) return calls();
    require(state_.input_scan_number <= most_scans, "the JPEG image has more than {} scans", most_scans);
    require(errors_.msg_code != JWRN_JPEG_EOF, "the JPEG image is truncated");
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), message);
    fail("the JPEG image cannot be decoded: {}", message);
  }

  [[noreturn]] static void stop(j_common_ptr state) {
    std::longjmp(static_cast<JpegReader*>(state->client_data)->escape_, 1);
  }

  // After these warnings libjpeg would make up the pixels. The others are harmless, and common in real files.
  static void stop_if_pixels_are_lost(j_common_ptr state, int /*level*/) {
    const int code = state->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC) {
      stop(state);
    }
  }

  static void stop_past_scan_limit(j_common_ptr state) {
    if (static_cast<JpegReader*>(state->client_data)->state_.input_scan_number > most_scans) stop(state);
  }

  Image inks_to_rgb(Image image) const {
    // Adobe's programs store 255 for no ink, and mark their files.
    const int flip = state_.saw_Adobe_marker != 0 ? 0 : 255;
    const uint8_t* end = image.pixel(0, image.height());
    for (uint8_t* pixel = image.pixel(0, 0); pixel != end; pixel += 4) {
      for (int c = 0; c < 3; ++c)
        pixel[c] = static_cast<uint8_t>(((pixel[c] ^ flip) * (pixel[3] ^ flip) + 127) / 255);
    }
    return with_channels(std::move(image), 3);
  }

  std::span<const uint8_t> exif() const {
    constexpr size_t heading = 6;
    for (const auto* marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      if (marker->data_length > heading && std::memcmp(marker->data, "Exif", 4) == 0) {
        return {marker->data + heading, marker->data_length - heading};
      }
    }
    return {};
  }

  CodecLibrary::Session session_{libjpeg};
  // NOLINTBEGIN(readability-identifier-naming): the names are the codec's
  EBB_CODEC_FUNCTION(jpeg_std_error);
  EBB_CODEC_FUNCTION(jpeg_CreateDecompress);
  EBB_CODEC_FUNCTION(jpeg_destroy_decompress);
  EBB_CODEC_FUNCTION(jpeg_mem_src);
  EBB_CODEC_FUNCTION(jpeg_save_markers);
  EBB_CODEC_FUNCTION(jpeg_read_header);
  EBB_CODEC_FUNCTION(jpeg_start_decompress);
  EBB_CODEC_FUNCTION(jpeg_read_scanlines);
  // NOLINTEND(readability-identifier-naming)

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_{};
};

}  // namespace

Image decode_jpeg(std::span<const std::byte> file, const Decoding& options) {
  return JpegReader().read(file, options);
}

}  // namespace ebb
