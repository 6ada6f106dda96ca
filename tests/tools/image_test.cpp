// clang-format off
#include <cstdio>  // jpeglib.h needs FILE
#include <jpeglib.h>
// clang-format on
#include <png.h>

#include "ebb/image_input.h"
#include "io/bytes.h"
#include "workspace.h"

namespace ebb::cli {
namespace {

using Samples = std::vector<uint8_t>;
using testing::ElementsAre;

Samples samples_of(const Image& image) { return {image.pixel(0, 0), image.pixel(0, image.height())}; }

Image image_of(int width, int height, const Samples& samples) {
  Image image(width, height, static_cast<int>(samples.size()) / width / height);
  std::ranges::copy(samples, image.pixel(0, 0));
  return image;
}

Samples exif_for(uint8_t orientation) {
  return {'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0};
}

struct Png {
  uint32_t width = 1;
  uint32_t height = 1;
  int colour = PNG_COLOR_TYPE_GRAY;
  int depth = 8;
  bool interlaced = false;
  Samples rows;
  Samples exif;
};

std::string encode(Png png) {
  std::string file;
  png_structp state = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(state);
  const auto append = [](png_structp from, png_bytep bytes, size_t count) {
    static_cast<std::string*>(png_get_io_ptr(from))->append(bytes, bytes + count);
  };
  png_set_write_fn(state, &file, append, nullptr);
  png_set_IHDR(state, info, png.width, png.height, png.depth, png.colour, png.interlaced ? 1 : 0, 0, 0);
  const png_color palette[] = {{10, 20, 30}, {40, 50, 60}};
  if (png.colour == PNG_COLOR_TYPE_PALETTE) png_set_PLTE(state, info, palette, 2);
  if (!png.exif.empty()) png_set_eXIf_1(state, info, static_cast<uint32_t>(png.exif.size()), png.exif.data());
  png_write_info(state, info);
  if (png.rows.empty()) {
    png_write_chunk(state, reinterpret_cast<png_const_bytep>("IDAT"), nullptr, 0);
  } else {
    std::vector<png_bytep> rows(png.height);
    for (size_t y = 0; y < rows.size(); ++y) rows[y] = &png.rows[y * png.rows.size() / png.height];
    png_write_image(state, rows.data());
    png_write_end(state, nullptr);
  }
  png_destroy_write_struct(&state, &info);
  return file;
}

// 32 x 16 pixels of one colour.
std::string encode_jpeg(J_COLOR_SPACE space, const Samples& colour, bool progressive = false,
                        uint8_t orientation = 1) {
  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  unsigned char* bytes = nullptr;
  unsigned long count = 0;
  jpeg_mem_dest(&state, &bytes, &count);
  state.image_width = 32;
  state.image_height = 16;
  state.input_components = static_cast<int>(colour.size());
  state.in_color_space = space;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, 100, TRUE);
  if (progressive) jpeg_simple_progression(&state);
  jpeg_start_compress(&state, TRUE);
  Samples marker = exif_for(orientation);
  marker.insert(marker.begin(), {'E', 'x', 'i', 'f', 0, 0});
  jpeg_write_marker(&state, JPEG_APP0 + 1, marker.data(), static_cast<unsigned>(marker.size()));
  Samples row;
  for (unsigned x = 0; x < state.image_width; ++x) row.insert(row.end(), colour.begin(), colour.end());
  for (JSAMPROW start = row.data(); state.next_scanline < state.image_height;)
    jpeg_write_scanlines(&state, &start, 1);
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  std::string file(bytes, bytes + count);
  std::free(bytes);
  return file;
}

Image decode(const std::string& file) { return decode_image(bytes_of(file)); }

void expect_colour(const Image& image, const Samples& colour) {
  ASSERT_EQ(image.channels(), std::ssize(colour));
  for (size_t c = 0; c < colour.size(); ++c) EXPECT_NEAR(image.pixel(7, 7)[c], colour[c], 2);
}

TEST(Image, DecodesEachKindOfPng) {
  EXPECT_THAT(samples_of(decode(encode({.colour = PNG_COLOR_TYPE_RGB, .rows = {1, 2, 3}}))),
              ElementsAre(1, 2, 3));
  EXPECT_THAT(samples_of(decode(encode({.colour = PNG_COLOR_TYPE_GA, .rows = {7, 9}}))),
              ElementsAre(7, 7, 7, 9));
  EXPECT_THAT(samples_of(decode(encode({.colour = PNG_COLOR_TYPE_PALETTE, .rows = {1}}))),
              ElementsAre(40, 50, 60));
  EXPECT_THAT(samples_of(decode(encode({.depth = 16, .rows = {0x80, 0x80}}))), ElementsAre(0x80));
  EXPECT_THAT(samples_of(decode(encode({.width = 2, .depth = 1, .rows = {0x80}}))), ElementsAre(255, 0));
  EXPECT_THAT(samples_of(decode(encode({.width = 2, .height = 2, .interlaced = true, .rows = {1, 2, 3, 4}}))),
              ElementsAre(1, 2, 3, 4));
}

TEST(Image, DecodesEachKindOfJpeg) {
  expect_colour(decode(encode_jpeg(JCS_GRAYSCALE, {90})), {90});
  expect_colour(decode(encode_jpeg(JCS_RGB, {200, 100, 30})), {200, 100, 30});
  expect_colour(decode(encode_jpeg(JCS_RGB, {200, 100, 30}, true)), {200, 100, 30});
  expect_colour(decode(encode_jpeg(JCS_CMYK, {255, 128, 0, 128})), {128, 64, 0});
}

TEST(Image, TurnsUprightForEachOrientation) {
  const Samples upright[] = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
                             {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (uint8_t orientation = 1; orientation <= 8; ++orientation) {
    const Image image =
        decode(encode({.width = 3, .height = 2, .rows = upright[0], .exif = exif_for(orientation)}));
    EXPECT_EQ(samples_of(image), upright[orientation - 1]);
  }
  EXPECT_EQ(decode(encode_jpeg(JCS_GRAYSCALE, {90}, false, 6)).width(), 16);
  EXPECT_EQ(decode(encode_jpeg(JCS_GRAYSCALE, {90}, false, 77)).width(), 32);
}

TEST(Image, RefusesEveryTruncation) {
  for (const std::string& file : {encode({.rows = {1}}), encode_jpeg(JCS_RGB, {1, 2, 3}, true)}) {
    for (size_t size = 4; size < file.size(); ++size) {
      ASSERT_THAT([&] { decode(file.substr(0, size)); }, fails_with("truncated")) << size;
    }
  }
}

TEST(Image, RefusesAHugeSizeFromItsHeader) {
  EXPECT_THAT([] { decode(encode({.width = 900'000, .height = 900'000})); }, fails_with("past the limit"));
}

TEST(Image, ResizesBilinearlyAndAveragesInShrinking) {
  EXPECT_THAT(samples_of(resize(image_of(2, 1, {0, 100}), {0, 0, 2, 1}, 4, 1)), ElementsAre(0, 25, 75, 100));
  EXPECT_THAT(samples_of(resize(image_of(1, 4, {240, 0, 0, 240}), {0, 0, 1, 4}, 1, 1)), ElementsAre(100));
  EXPECT_THAT([] { resize(image_of(1, 1, {0}), {0, 0, 2, 1}, 1, 1); }, fails_with("not inside"));
}

std::vector<float> prepare(const ImageOptions& options, Image image, const Shape& usual) {
  std::vector<std::string> notes;
  const ImageRecipe recipe(options, notes);
  const Shape shape = recipe.shape_for(image, usual);
  const Tensor tensor = recipe.prepare(std::move(image), shape);
  return {tensor.as<float>(), tensor.as<float>() + shape.elements()};
}

TEST(ImageRecipe, FollowsTheModelsChannelsAndLayout) {
  const auto image = [] { return image_of(1, 2, {10, 20, 30, 40, 50, 60}); };
  EXPECT_THAT(prepare({}, image(), {1, 3, 2, 1}), ElementsAre(10, 40, 20, 50, 30, 60));
  EXPECT_THAT(prepare({.bgr = true}, image(), {1, 2, 1, 3}), ElementsAre(30, 20, 10, 60, 50, 40));
  EXPECT_THAT(prepare({}, image(), {2, 1, 2, 1}), ElementsAre(18, 48, 18, 48));
  EXPECT_THAT([&] { prepare({}, image(), {1, 784}); }, fails_with("does not fit"));
}

TEST(ImageRecipe, CropsTheMiddleAndNormalizes) {
  const auto image = [] { return image_of(4, 1, {0, 51, 102, 255}); };
  EXPECT_THAT(prepare({.scale = "2", .mean = "2", .deviation = "4"}, image(), {1, 1, 1, 2}),
              ElementsAre(25, 50.5));
  EXPECT_THAT(prepare({.mean = "0.5"}, image_of(1, 1, {255}), {1, 1, 1, 1}), ElementsAre(0.5));
  EXPECT_THAT(prepare({.own_size = true}, image(), {1, 1, 9, 9}), ElementsAre(0, 51, 102, 255));
  EXPECT_THAT([&] { prepare({.mean = "1,2,3"}, image(), {1, 1, 1, 2}); }, fails_with("--mean has 3 values"));
  EXPECT_THAT([&] { prepare({.resize = "2", .crop = "4"}, image(), {1, 1, 4, 4}); },
              fails_with("cannot crop"));
}

}  // namespace
}  // namespace ebb::cli
