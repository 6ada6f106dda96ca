#include "ebb/image_input.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ebb/parse.h"

namespace ebb::cli {
namespace {

// ImageNet's classifiers are evaluated on the middle 224 pixels of 256.
constexpr double imagenet_crop = 224.0 / 256;

Shape parse_size(std::string_view option, const std::string& value) {
  Shape size = parse_shape(option, value);
  if (size.rank() > 2)
    throw UsageError(text("{} takes a size such as 224 or 320x240, not {}", option, quote(value)));
  return size;
}

double for_channel(std::string_view option, const std::vector<double>& values, int channel, int channels) {
  require(values.size() == 1 || std::ssize(values) == channels,
          "{} has {} values, but the model takes {}-channel images", option, values.size(), channels);
  return values[values.size() == 1 ? 0 : static_cast<size_t>(channel)];
}

bool are_fractions(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return value > 0 && value < 1; });
}

}  // namespace

ImageRecipe::ImageRecipe(const ImageOptions& options, std::vector<std::string>& notes)
    : own_size_(options.own_size), imagenet_(options.imagenet), bgr_(options.bgr) {
  if (!options.resize.empty()) {
    const Shape size = parse_size("--resize", options.resize);
    if (size.rank() == 1) shorter_side_ = size[0];
    if (size.rank() == 2) stretched_ = {size[0], size[1]};
  }
  if (!options.crop.empty()) {
    const Shape size = parse_size("--crop", options.crop);
    crop_ = {size.front(), size.back()};
  }
  if (!options.layout.empty()) axes_ = options.layout == "NHWC" ? channels_last : channels_first;
  if (imagenet_) {
    scale_ = 1.0 / 255;
    mean_ = {0.485, 0.456, 0.406};
    deviation_ = {0.229, 0.224, 0.225};
    if (bgr_) std::ranges::reverse(mean_);
    if (bgr_) std::ranges::reverse(deviation_);
  }
  if (!options.mean.empty()) mean_ = parse_numbers("--mean", options.mean);
  if (!options.deviation.empty()) deviation_ = parse_numbers("--std", options.deviation);
  if (std::ranges::count(deviation_, 0.0) > 0) throw UsageError("--std cannot be zero");
  if (!options.scale.empty()) {
    const std::vector<double> scales = parse_numbers("--scale", options.scale);
    if (scales.size() != 1) throw UsageError("--scale takes one number");
    scale_ = scales[0];
  } else if (!imagenet_ && are_fractions(mean_)) {
    scale_ = 1.0 / 255;
    notes.emplace_back("assumed --scale 1/255, as the mean is between 0 and 1");
  }
}

std::optional<ImageSize> ImageRecipe::preferred_size() const {
  if (crop_) return crop_;
  if (shorter_side_) return ImageSize{*shorter_side_, *shorter_side_};
  return stretched_;
}

ImageAxes ImageRecipe::axes_of(const Shape& shape) const {
  const std::optional<ImageAxes> axes = axes_ ? axes_ : image_axes(shape);
  require(
      axes && shape.rank() == 4 && shape[axes->channel] <= 4,
      "an image does not fit an input of shape {}, which would need four dimensions and 1, 3 or 4 channels",
      shape);
  return *axes;
}

Shape ImageRecipe::shape_for(const Image& image, const Shape& usual) const {
  const ImageAxes axes = axes_of(usual);
  ImageSize size{usual[axes.width], usual[axes.height]};
  if (crop_ || stretched_) {
    size = crop_ ? *crop_ : *stretched_;
  } else if (own_size_) {
    const int64_t shorter = std::min(image.width(), image.height());
    const int64_t wanted = shorter_side_.value_or(shorter);
    size = {image.width() * wanted / shorter, image.height() * wanted / shorter};
  } else if (shorter_side_) {
    size = {std::min(size.width, *shorter_side_), std::min(size.height, *shorter_side_)};
  }
  Shape shape = usual;
  shape[axes.width] = size.width;
  shape[axes.height] = size.height;
  return shape;
}

// Scaling and then cropping the middle is one resize of this region, so nothing large lies in between.
Region ImageRecipe::region_of(const Image& image, ImageSize target) const {
  const auto real = [](int64_t value) { return static_cast<double>(value); };
  const double width = real(image.width());
  const double height = real(image.height());
  double across = std::max(real(target.width) / width, real(target.height) / height);
  if (shorter_side_) {
    across = real(*shorter_side_) / std::min(width, height);
  } else if (own_size_) {
    across = 1;
  } else if (imagenet_) {
    across /= imagenet_crop;
  }
  double down = across;
  if (stretched_) {
    across = real(stretched_->width) / width;
    down = real(stretched_->height) / height;
  }
  const double spare_columns = std::round(width * across) - real(target.width);
  const double spare_rows = std::round(height * down) - real(target.height);
  require(spare_columns >= 0 && spare_rows >= 0,
          "cannot crop {} x {} pixels from an image of {:.0f} x {:.0f}", target.width, target.height,
          width * across, height * down);
  // The crop starts on a whole pixel of the scaled image, so that one which needs no scaling stays sharp.
  const double left = std::floor(spare_columns / 2) / across;
  const double top = std::floor(spare_rows / 2) / down;
  return {left, top, std::min(real(target.width) / across, width - left),
          std::min(real(target.height) / down, height - top)};
}

Tensor ImageRecipe::prepare(Image image, const Shape& shape) const {
  const ImageAxes axes = axes_of(shape);
  const ImageSize size{shape[axes.width], shape[axes.height]};
  const auto channels = static_cast<int>(shape[axes.channel]);
  image = with_channels(resize(image, region_of(image, size), size.width, size.height), channels);

  Tensor tensor = Tensor::empty({shape, DType::float32});
  const int64_t pixels = size.width * size.height;
  const int64_t pixel_stride = axes == channels_last ? channels : 1;
  for (int channel = 0; channel < channels; ++channel) {
    const double mean = for_channel("--mean", mean_, channel, channels);
    const double deviation = for_channel("--std", deviation_, channel, channels);
    const uint8_t* from = image.pixel(0, 0) + (bgr_ && channels > 1 && channel < 3 ? 2 - channel : channel);
    float* to = tensor.as<float>() + channel * (axes == channels_last ? 1 : pixels);
    for (int64_t i = 0; i < pixels; ++i)
      to[i * pixel_stride] = static_cast<float>((from[i * channels] * scale_ - mean) / deviation);
  }
  const int64_t elements = pixels * channels;
  for (int64_t copy = 1; copy < shape[0]; ++copy)
    std::copy_n(tensor.as<float>(), elements, tensor.as<float>() + copy * elements);
  return tensor;
}

}  // namespace ebb::cli
