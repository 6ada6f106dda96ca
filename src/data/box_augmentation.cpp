#include "data/box_augmentation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/image_edits.h"

namespace ebb::data {
namespace {

// In shares of the image.
struct Box {
  double left = 0;
  double top = 0;
  double right = 1;
  double bottom = 1;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
  double area() const { return std::max(width(), 0.0) * std::max(height(), 0.0); }
  Box within(const Box& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
  // The visible part, once the image is what `view` shows.
  Box seen_through(const Box& view) const {
    const Box part = within(view);
    return {(part.left - view.left) / view.width(), (part.top - view.top) / view.height(),
            (part.right - view.left) / view.width(), (part.bottom - view.top) / view.height()};
  }
};

struct Object {
  Box box;
  std::span<const float> numbers;
};

// Objects with no area are left out.
std::vector<Object> objects_in(std::span<const float> labels) {
  const auto count = static_cast<float>(labels.size());
  const bool has_widths =
      count >= 2 && labels[0] >= 2 && labels[0] <= count && labels[1] >= 5 && labels[1] < 1e9;
  require(
      has_widths && (labels.size() - static_cast<size_t>(labels[0])) % static_cast<size_t>(labels[1]) == 0,
      "its {} labels must be the length of a header (2 or more), that of an object (5 or more), the rest of "
      "the header, and whole objects",
      labels.size());
  const auto width = static_cast<size_t>(labels[1]);
  std::vector<Object> objects;
  for (auto at = static_cast<size_t>(labels[0]); at < labels.size(); at += width) {
    const Box box{labels[at + 1], labels[at + 2], labels[at + 3], labels[at + 4]};
    if (box.area() > 0) objects.push_back({box, labels.subspan(at, width)});
  }
  return objects;
}

std::vector<float> with_objects(std::span<const float> labels, const std::vector<Object>& objects) {
  std::vector<float> result(labels.begin(), labels.begin() + static_cast<ptrdiff_t>(labels[0]));
  for (const auto& [box, numbers] : objects) {
    result.push_back(numbers[0]);
    for (const double edge : {box.left, box.top, box.right, box.bottom})
      result.push_back(static_cast<float>(edge));
    result.insert(result.end(), numbers.begin() + 5, numbers.end());
  }
  return result;
}

int64_t share_of(int64_t extent, double share) {
  return static_cast<int64_t>(share * static_cast<double>(extent));
}

double for_sampler(const Reals& list, size_t sampler) { return list[list.size() == 1 ? 0 : sampler]; }

class Scene {
 public:
  Scene(const BoxAugmentation& settings, Image picture, std::vector<Object> things, Draws& draws)
      : image(std::move(picture)), objects(std::move(things)), a_(settings), draws_(draws) {}

  bool happens(double probability) { return draws_.real() < probability; }

  void recolour() {
    const auto draw = [&](const BoxAugmentation::Jitter& jitter) {
      return happens(jitter.probability) ? static_cast<float>(draws_.around_zero(jitter.range)) : 0.F;
    };
    const std::array shifts = {std::trunc(draw(a_.hue)), std::trunc(draw(a_.illumination)),
                               std::trunc(draw(a_.saturation))};
    const float gain = 1 + draw(a_.contrast);
    const bool is_shifted = shifts != std::array<float, 3>{} && image.channels() > 1;
    if (!is_shifted && gain == 1) return;
    std::vector<float> samples(image.samples().begin(), image.samples().end());
    const ColourSamples colours{samples, static_cast<size_t>(image.channels())};
    if (is_shifted) shift_hls(colours, shifts[0], shifts[1], shifts[2]);
    // MXNet quirk: its contrast is a plain factor.
    scale_brightness(colours, gain);
    round_to_bytes(colours);
    std::ranges::transform(samples, image.samples().begin(),
                           [](float sample) { return static_cast<uint8_t>(sample); });
  }

  void mirror() {
    for (int64_t y = 0; y < image.height(); ++y) {
      for (int64_t x = 0; x < image.width() / 2; ++x)
        std::swap_ranges(image.pixel(x, y), image.pixel(x + 1, y), image.pixel(image.width() - 1 - x, y));
    }
    for (Object& object : objects)
      object.box = {1 - object.box.right, object.box.top, 1 - object.box.left, object.box.bottom};
  }

  void zoom_out() {
    constexpr double least_scale = 1.05;
    const double scale = draws_.real(1, a_.max_pad_scale);
    if (scale < least_scale) return;
    const double left = draws_.real(0, scale - 1);
    const double top = draws_.real(0, scale - 1);
    const auto [width, height] = size_of(image);
    // Rounding must not leave the frame too small.
    const Size frame{share_of(width, left) + width + share_of(width, scale - 1 - left),
                     share_of(height, top) + height + share_of(height, scale - 1 - top)};
    image = framed(image, share_of(width, left), share_of(height, top), frame, a_.fill_value);
    look_through({-left, -top, scale - left, scale - top});
  }

  // The samplers take turns in a random order, until one finds a view that it accepts.
  Pixels crop() {
    std::vector<size_t> samplers(static_cast<size_t>(a_.num_crop_sampler));
    std::iota(samplers.begin(), samplers.end(), 0);
    while (!samplers.empty()) {
      const auto chosen = samplers.begin() + draws_.integer(0, std::ssize(samplers) - 1);
      for (int trial = 0; trial < for_sampler(a_.max_crop_trials, *chosen); ++trial) {
        const Box view = draw_view(*chosen);
        const Size size{share_of(image.width(), view.width()), share_of(image.height(), view.height())};
        if (std::min(size.width, size.height) <= 0 || !accepts(view, *chosen)) continue;
        std::erase_if(objects, [&](const Object& object) { return !keeps(view, object.box); });
        look_through(view);
        return part_of(image, share_of(image.width(), view.left), share_of(image.height(), view.top), size);
      }
      samplers.erase(chosen);
    }
    return Pixels::of(image);
  }

  Image image;
  std::vector<Object> objects;

 private:
  void look_through(const Box& view) {
    for (Object& object : objects) object.box = object.box.seen_through(view);
  }

  Box draw_view(size_t sampler) {
    const double scale = std::max(
        draws_.real(for_sampler(a_.scales.low, sampler), for_sampler(a_.scales.high, sampler)), 1e-6);
    const double own_ratio = static_cast<double>(image.width()) / static_cast<double>(image.height());
    const double stretch = std::sqrt(
        draws_.real(std::max(for_sampler(a_.aspect_ratios.low, sampler) / own_ratio, scale * scale),
                    std::min(for_sampler(a_.aspect_ratios.high, sampler) / own_ratio, 1 / (scale * scale))));
    const double width = std::min(scale * stretch, 1.0);
    const double height = std::min(scale / stretch, 1.0);
    const double left = draws_.real(0, 1 - width);
    const double top = draws_.real(0, 1 - height);
    return {left, top, left + width, top + height};
  }

  bool keeps(const Box& view, const Box& box) const {
    if (a_.crop_emit_mode == "overlap") return box.within(view).area() > a_.emit_overlap_thresh * box.area();
    const double x = (box.left + box.right) / 2;
    const double y = (box.top + box.bottom) / 2;
    return x >= view.left && x < view.right && y >= view.top && y < view.bottom;
  }

  bool accepts(const Box& view, size_t sampler) const {
    const auto fits = [&](double share, const BoxAugmentation::Bounds& bounds) {
      return share >= for_sampler(bounds.low, sampler) &&
             std::min(share, 1.0) <= for_sampler(bounds.high, sampler);
    };
    const auto meets_bounds = [&](const Box& box) {
      const double common = box.within(view).area();
      return fits(common / (box.area() + view.area() - common), a_.overlaps) &&
             fits(common / view.area(), a_.sample_coverages) &&
             fits(common / box.area(), a_.object_coverages);
    };
    return objects.empty() ||
           (std::ranges::any_of(objects, meets_bounds, &Object::box) &&
            std::ranges::any_of(objects, [&](const Object& object) { return keeps(view, object.box); }));
  }

  const BoxAugmentation& a_;
  Draws& draws_;
};

Size fitted(Size size, Size room, std::string_view mode) {
  if (mode == "force") return room;
  if (mode == "shrink" && size.width <= room.width && size.height <= room.height) return size;
  if (size.width * room.height > size.height * room.width)
    return {room.width, std::max<int64_t>(size.height * room.width / size.width, 1)};
  return {std::max<int64_t>(size.width * room.height / size.height, 1), room.height};
}

}  // namespace

void BoxAugmentation::declare_in(Settings& settings) {
  settings.declare("resize", resize, "-1");
  settings.declare("rand_crop_prob", rand_crop_prob, "0");
  settings.declare("min_crop_scales", scales.low, "[0]");
  settings.declare("max_crop_scales", scales.high, "[1]");
  settings.declare("min_crop_aspect_ratios", aspect_ratios.low, "[1]");
  settings.declare("max_crop_aspect_ratios", aspect_ratios.high, "[1]");
  settings.declare("min_crop_overlaps", overlaps.low, "[0]");
  settings.declare("max_crop_overlaps", overlaps.high, "[1]");
  settings.declare("min_crop_sample_coverages", sample_coverages.low, "[0]");
  settings.declare("max_crop_sample_coverages", sample_coverages.high, "[1]");
  settings.declare("min_crop_object_coverages", object_coverages.low, "[0]");
  settings.declare("max_crop_object_coverages", object_coverages.high, "[1]");
  settings.declare("num_crop_sampler", num_crop_sampler, "1");
  settings.declare("crop_emit_mode", crop_emit_mode, "center");
  settings.declare("emit_overlap_thresh", emit_overlap_thresh, "0.3");
  settings.declare("max_crop_trials", max_crop_trials, "[25]");
  settings.declare("rand_pad_prob", rand_pad_prob, "0");
  settings.declare("max_pad_scale", max_pad_scale, "1");
  settings.declare("max_random_hue", hue.range, "0");
  settings.declare("random_hue_prob", hue.probability, "0");
  settings.declare("max_random_saturation", saturation.range, "0");
  settings.declare("random_saturation_prob", saturation.probability, "0");
  settings.declare("max_random_illumination", illumination.range, "0");
  settings.declare("random_illumination_prob", illumination.probability, "0");
  settings.declare("max_random_contrast", contrast.range, "0");
  settings.declare("random_contrast_prob", contrast.probability, "0");
  settings.declare("rand_mirror_prob", rand_mirror_prob, "0");
  settings.declare("fill_value", fill_value, "127");
  settings.declare("inter_method", inter_method, "1");
  settings.declare("resize_mode", resize_mode, "force");
}

void BoxAugmentation::check() const {
  check_resizing(resize, inter_method);
  require(resize_mode == "force" || resize_mode == "shrink" || resize_mode == "fit",
          "parameter 'resize_mode' is {}, but must be 'force', 'shrink' or 'fit'", quote(resize_mode));
  require(crop_emit_mode == "center" || crop_emit_mode == "overlap",
          "parameter 'crop_emit_mode' is {}, but must be 'center' or 'overlap'", quote(crop_emit_mode));
  require(max_pad_scale < 1000, "parameter 'max_pad_scale' is {}, past the limit of 1000", max_pad_scale);
  require(num_crop_sampler >= 0 && num_crop_sampler <= 1000,
          "parameter 'num_crop_sampler' is {}, but must be from 0 to 1000", num_crop_sampler);
  require(emit_overlap_thresh >= 0, "parameter 'emit_overlap_thresh' is {}, but must not be negative",
          emit_overlap_thresh);
  if (num_crop_sampler == 0) return;
  const auto check_length = [&](const Reals& list, const char* name) {
    require(list.size() == 1 || std::ssize(list) == num_crop_sampler,
            "the crop's {} have {} numbers, but num_crop_sampler is {}", name, list.size(), num_crop_sampler);
  };
  const auto check_bounds = [&](const Bounds& bounds, const char* name, double highest) {
    check_length(bounds.low, name);
    check_length(bounds.high, name);
    for (size_t i = 0; std::cmp_less(i, num_crop_sampler); ++i) {
      const double low = for_sampler(bounds.low, i);
      const double high = for_sampler(bounds.high, i);
      require(0 <= low && low <= high && high <= highest,
              "the crop's {} run from {} to {}, but must rise within 0 to {}", name, low, high, highest);
    }
  };
  check_length(max_crop_trials, "trials");
  check_bounds(scales, "scales", 1);
  check_bounds(aspect_ratios, "aspect ratios", 1e6);
  check_bounds(overlaps, "overlaps", 1e6);
  check_bounds(sample_coverages, "sample coverages", 1e6);
  check_bounds(object_coverages, "object coverages", 1e6);
}

Image BoxAugmentation::apply(Image image, std::vector<float>& labels, int64_t width, int64_t height,
                             Draws& draws) const {
  if (resize > 0)
    image = resized(Pixels::of(image), with_shorter_side(size_of(image), resize), inter_method, draws);
  Scene scene(*this, std::move(image), objects_in(labels), draws);
  scene.recolour();
  if (scene.happens(rand_mirror_prob)) scene.mirror();
  if (scene.happens(rand_pad_prob)) scene.zoom_out();
  const Pixels view = scene.happens(rand_crop_prob) ? scene.crop() : Pixels::of(scene.image);
  labels = with_objects(labels, scene.objects);
  return resized(view, fitted({view.width, view.height}, {width, height}, resize_mode), inter_method, draws);
}

}  // namespace ebb::data
