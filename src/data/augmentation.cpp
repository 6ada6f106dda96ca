#include "data/augmentation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/image_edits.h"

namespace ebb::data {
namespace {

constexpr double no_size_limit = 1e10;

struct Range {
  double low;
  double high;

  bool is_one() const { return low == 1 && high == 1; }
};

// Without a minimum, the maximum is a distance from 1.
Range aspect_ratios(const Augmentation& a) {
  return a.min_aspect_ratio ? Range{*a.min_aspect_ratio, a.max_aspect_ratio}
                            : Range{1 - a.max_aspect_ratio, 1 + a.max_aspect_ratio};
}

class Geometry {
 public:
  Geometry(const Augmentation& settings, Size target, Draws& draws)
      : a_(settings), target_(target), draws_(draws) {}

  Image apply(Image image) {
    if (a_.resize > 0) image = resized(image, with_shorter_side(size_of(image), a_.resize));
    if (warps()) image = warped(image);
    if (a_.pad > 0) image = padded(image);
    if (a_.random_resized_crop) {
      if (const std::optional<Size> size = draw_crop_size(image)) return cropped(image, *size, true);
    } else if (a_.max_crop_size != -1) {
      require(std::min(image.width(), image.height()) >= a_.max_crop_size,
              "the image of {} x {} pixels is smaller than max_crop_size, {}", image.width(), image.height(),
              a_.max_crop_size);
      const int64_t side = draws_.integer(a_.min_crop_size, a_.max_crop_size);
      return cropped(image, {side, side}, a_.rand_crop);
    }
    if (image.height() < target_.height)
      image = resized(image, {image.width() * target_.height / image.height(), target_.height});
    if (image.width() < target_.width)
      image = resized(image, {target_.width, image.height() * target_.width / image.width()});
    return cropped(image, target_, a_.rand_crop);
  }

 private:
  uint8_t fill() const { return static_cast<uint8_t>(std::clamp(a_.fill_value, 0, 255)); }

  Image resized(const Image& image, Size size) {
    return data::resized(Pixels::of(image), size, a_.inter_method, draws_);
  }

  // Takes a rectangle from the middle or from anywhere, and brings it to the target's size.
  Image cropped(const Image& image, Size size, bool anywhere) {
    const auto place = [&](int64_t room) { return anywhere ? draws_.integer(0, room) : room / 2; };
    const int64_t top = place(image.height() - size.height);
    const int64_t left = place(image.width() - size.width);
    return data::resized(part_of(image, left, top, size), target_, a_.inter_method, draws_);
  }

  std::optional<Size> draw_crop_size(const Image& image) {
    constexpr int attempts = 10;
    const Range ratios = aspect_ratios(a_);
    if (ratios.is_one() && Range{a_.min_random_area, a_.max_random_area}.is_one()) return std::nullopt;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      const double area = static_cast<double>(image.width() * image.height()) *
                          draws_.real(a_.min_random_area, a_.max_random_area);
      const double ratio = draws_.real(ratios.low, ratios.high);
      Size size{std::llround(std::sqrt(area * ratio)), std::llround(std::sqrt(area / ratio))};
      if (draws_.real() < 0.5) std::swap(size.width, size.height);
      if (std::min(size.width, size.height) > 0 && size.width <= image.width() &&
          size.height <= image.height())
        return size;
    }
    return std::nullopt;
  }

  bool warps() const {
    return a_.max_rotate_angle > 0 || a_.rotate > 0 || !a_.rotate_list.empty() || a_.max_shear_ratio > 0 ||
           !Range{a_.min_random_scale, a_.max_random_scale}.is_one() ||
           (!a_.random_resized_crop && !aspect_ratios(a_).is_one()) || a_.min_img_size != 0 ||
           a_.max_img_size != no_size_limit;
  }

  double draw_angle() {
    int64_t degrees = a_.rotate > 0 ? a_.rotate : draws_.integer(-a_.max_rotate_angle, a_.max_rotate_angle);
    if (!a_.rotate_list.empty())
      degrees = a_.rotate_list[static_cast<size_t>(draws_.integer(0, std::ssize(a_.rotate_list) - 1))];
    return static_cast<double>(degrees) * std::numbers::pi / 180;
  }

  // Rotates, stretches and shears about the centre.
  Image warped(const Image& image) {
    const double shear = draws_.around_zero(a_.max_shear_ratio);
    const double angle = draw_angle();
    const double scale = draws_.real(a_.min_random_scale, a_.max_random_scale);
    const double ratio =
        a_.random_resized_crop ? 1 : draws_.real(aspect_ratios(a_).low, aspect_ratios(a_).high);
    const double x_scale = 2 * scale / (1 + ratio);
    const double y_scale = ratio * x_scale;
    Affine map{};
    map[3] = -std::sin(angle) * y_scale;
    map[4] = std::cos(angle) * y_scale;
    map[0] = std::cos(angle) * x_scale + shear * map[3];
    map[1] = std::sin(angle) * x_scale + shear * map[4];
    const auto old_width = static_cast<double>(image.width());
    const auto old_height = static_cast<double>(image.height());
    const auto limited = [&](double extent) {
      return std::max(a_.min_img_size, std::min(a_.max_img_size, extent));
    };
    const double width = limited(scale * old_width);
    const double height = limited(scale * old_height);
    map[2] = (width - map[0] * old_width - map[1] * old_height) / 2;
    map[5] = (height - map[3] * old_width - map[4] * old_height) / 2;
    Image result(std::llrint(std::floor(width)), std::llrint(std::floor(height)), image.channels());
    warp(image, result, map, mode_for(a_.inter_method, size_of(image), size_of(result), draws_), fill());
    return result;
  }

  Image padded(const Image& image) const {
    const int64_t margin = a_.pad;
    return framed(image, margin, margin, {image.width() + 2 * margin, image.height() + 2 * margin},
                  a_.fill_value);
  }

  const Augmentation& a_;
  Size target_;
  Draws& draws_;
};

void jitter(const Augmentation& a, const ColourSamples& image, Draws& draws) {
  // MXNet quirk: its grey takes red for blue.
  constexpr Colour weights = {luma_weights[2], luma_weights[1], luma_weights[0]};
  const std::array ranges = {a.brightness, a.contrast, a.saturation};
  std::array<size_t, 3> order = {0, 1, 2};
  for (size_t i = 1; i < order.size(); ++i)
    std::swap(order[i], order[static_cast<size_t>(draws.integer(0, static_cast<int64_t>(i)))]);
  for (const size_t step : order) {
    if (ranges[step] <= 0) continue;
    const auto factor = static_cast<float>(1 + draws.around_zero(ranges[step]));
    if (step == 0) scale_brightness(image, factor);
    if (step == 1) scale_contrast(image, factor, weights);
    if (step == 2) scale_saturation(image, factor, weights);
    round_to_bytes(image);
  }
}

void shift_at_random(const Augmentation& a, const ColourSamples& image, Draws& draws) {
  const auto draw = [&](int range) {
    const double narrow = draws.around_zero(range);
    return static_cast<float>(std::trunc((narrow + 4 * draws.around_zero(range)) / 5));
  };
  const std::array shifts = {draw(a.random_h), draw(a.random_l), draw(a.random_s)};
  shift_hls(image, shifts[0], shifts[1], shifts[2]);
}

void recolour(const Augmentation& a, const Image& image, Draws& draws) {
  const bool shifts = (a.random_h != 0 || a.random_s != 0 || a.random_l != 0) && image.channels() > 1;
  if (!shifts && std::max({a.brightness, a.contrast, a.saturation, a.pca_noise}) <= 0) return;
  std::vector<float> samples(image.samples().begin(), image.samples().end());
  const ColourSamples colours{samples, static_cast<size_t>(image.channels())};
  jitter(a, colours, draws);
  if (shifts) shift_at_random(a, colours, draws);
  if (a.pca_noise > 0) {
    Colour amounts{};
    for (float& amount : amounts) amount = static_cast<float>(draws.normal(a.pca_noise));
    add_lighting(colours, amounts);
  }
  std::ranges::transform(samples, image.samples().begin(),
                         [](float sample) { return static_cast<uint8_t>(std::clamp(sample, 0.F, 255.F)); });
}

}  // namespace

void Augmentation::declare_in(Settings& settings) {
  settings.declare("resize", resize, "-1");
  settings.declare("rand_crop", rand_crop, "0");
  settings.declare("random_resized_crop", random_resized_crop, "0");
  settings.declare("max_rotate_angle", max_rotate_angle, "0");
  settings.declare("max_aspect_ratio", max_aspect_ratio, "0");
  settings.declare("min_aspect_ratio", min_aspect_ratio, "None");
  settings.declare("max_shear_ratio", max_shear_ratio, "0");
  settings.declare("max_crop_size", max_crop_size, "-1");
  settings.declare("min_crop_size", min_crop_size, "-1");
  settings.declare("max_random_scale", max_random_scale, "1");
  settings.declare("min_random_scale", min_random_scale, "1");
  settings.declare("max_random_area", max_random_area, "1");
  settings.declare("min_random_area", min_random_area, "1");
  settings.declare("max_img_size", max_img_size, "1e10");
  settings.declare("min_img_size", min_img_size, "0");
  settings.declare("brightness", brightness, "0");
  settings.declare("contrast", contrast, "0");
  settings.declare("saturation", saturation, "0");
  settings.declare("pca_noise", pca_noise, "0");
  settings.declare("random_h", random_h, "0");
  settings.declare("random_s", random_s, "0");
  settings.declare("random_l", random_l, "0");
  settings.declare("rotate", rotate, "-1");
  settings.declare("rotate_list", rotate_list, "()");
  settings.declare("fill_value", fill_value, "255");
  settings.declare("inter_method", inter_method, "1");
  settings.declare("pad", pad, "0");
}

void Augmentation::check() const {
  check_resizing(resize, inter_method);
  require(max_rotate_angle >= 0, "parameter 'max_rotate_angle' is {}, but must not be negative",
          max_rotate_angle);
  const bool has_crop_sizes = min_crop_size != -1 || max_crop_size != -1;
  require(!has_crop_sizes || (min_crop_size > 0 && min_crop_size <= max_crop_size),
          "min_crop_size is {} and max_crop_size is {}, but they must be positive and in that order",
          min_crop_size, max_crop_size);
  if (!random_resized_crop) return;
  require(!has_crop_sizes && !rand_crop && Range{min_random_scale, max_random_scale}.is_one(),
          "random_resized_crop cannot be combined with rand_crop, min_crop_size, max_crop_size, "
          "min_random_scale or max_random_scale");
  const Range ratios = aspect_ratios(*this);
  require(ratios.low > 0 && ratios.low <= ratios.high,
          "the aspect ratios run from {} to {}, but must be positive and in order", ratios.low, ratios.high);
  require(min_random_area >= 0 && min_random_area <= max_random_area,
          "min_random_area is {}, but must be from 0 to max_random_area, {}", min_random_area,
          max_random_area);
}

Image Augmentation::apply(Image image, int64_t width, int64_t height, Draws& draws) const {
  Image result = Geometry(*this, {width, height}, draws).apply(std::move(image));
  recolour(*this, result, draws);
  return result;
}

}  // namespace ebb::data
