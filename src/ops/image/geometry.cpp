// Operators that resize, crop, flip and frame images. Their channels come last.
#include <cmath>

#include "base/limits.h"
#include "base/parallel.h"
#include "io/image/interpolation.h"
#include "ops/image/images.h"

namespace ebb {
namespace {

Value resized(const Value& x, int64_t width, int64_t height, int method) {
  require_image_or_batch(x);
  const Interpolation mode = interpolation_from_code(method);
  require(x.dim(-3) > 0 && x.dim(-2) > 0, "an image of shape {} has no pixels", x.shape());
  require(width > 0 && height > 0 && width <= Image::most_pixels / height,
          "an image cannot be resized to {} x {} pixels", width, height);
  const bool as_it_is = mode == Interpolation::nearest || x.dtype() == DType::uint8;
  const Value source = as_it_is ? x : cast(x, working_type(x.dtype()));
  const Shape shape = x.shape().with(x.rank() - 3, height).with(x.rank() - 2, width);
  const auto body = [mode](std::span<const View> inputs, std::span<const View> outputs) {
    const auto image_in = [](const View& batch, int64_t index) {
      const int64_t* last = batch.shape().end() - 3;
      const int64_t pitch = last[1] * last[2];
      return Pixels{batch.data + static_cast<size_t>(index * last[0] * pitch) * size_of(batch.dtype()),
                    last[1], last[0], last[2], pitch};
    };
    parallel_for(
        inputs[0].shape().rank() == 4 ? inputs[0].shape()[0] : 1, [&](int64_t index, int /*worker*/) {
          interpolate(image_in(inputs[0], index), image_in(outputs[0], index), inputs[0].dtype(), mode);
        });
  };
  const Value result = host_call("image_resize", {&source, 1}, {{shape, source.dtype()}}, body)[0];
  return cast(as_it_is || is_float(x.dtype()) ? result : Value(round(result)), x.dtype());
}

struct ResizeParams {
  int w;
  int h;
  Dims size;
  bool keep_ratio;
  int interp;
};

const Registered imresize =
    define<ResizeParams>("_cvimresize _npi_cvimresize",
                         "Resizes an image by one of OpenCV's interpolation methods.")
        .inputs("src")
        .param("w", &ResizeParams::w)
        .param("h", &ResizeParams::h)
        .param("interp", &ResizeParams::interp, "1")
        .lower([](const ResizeParams& p, const Value& x) { return resized(x, p.w, p.h, p.interp); });

const Registered resize_images =
    define<ResizeParams>("_image_resize _npx__image_resize",
                         "Resizes an image or a batch to (width, height), or to one size.")
        .inputs("data")
        .param("size", &ResizeParams::size, "[]")
        .param("keep_ratio", &ResizeParams::keep_ratio, "0")
        .param("interp", &ResizeParams::interp, "1")
        .lower([](const ResizeParams& p, const Value& x) {
          require(p.size.size() == 1 || p.size.size() == 2,
                  "parameter 'size' is {}, but must be one number or (width, height)", p.size);
          require_image_or_batch(x);
          const int64_t shorter = std::min(x.dim(-3), x.dim(-2));
          if (p.size.size() == 2 || !p.keep_ratio || shorter == 0 ||
              std::abs(p.size[0]) > Image::most_pixels) {
            return resized(x, p.size[0], p.size.back(), p.interp);
          }
          return resized(x, x.dim(-2) * p.size[0] / shorter, x.dim(-3) * p.size[0] / shorter, p.interp);
        });

struct CropParams {
  int x;
  int y;
  int width;
  int height;
};

const Registered crop =
    define<CropParams>("_image_crop _npx__image_crop",
                       "Takes a rectangle from an image, or from each of a batch.")
        .inputs("data")
        .param("x", &CropParams::x)
        .param("y", &CropParams::y)
        .param("width", &CropParams::width)
        .param("height", &CropParams::height)
        .lower([](const CropParams& p, const Value& data) {
          require_image_or_batch(data);
          require(data.dim(-1) == 1 || data.dim(-1) == 3,
                  "an image has 1 or 3 channels, but the input has shape {}", data.shape());
          const int64_t right = int64_t{p.x} + p.width;
          const int64_t bottom = int64_t{p.y} + p.height;
          require(p.x >= 0 && p.y >= 0 && p.width > 0 && p.height > 0 && right <= data.dim(-2) &&
                      bottom <= data.dim(-3),
                  "a rectangle of {} x {} pixels at ({}, {}) is not inside an image of {} x {}", p.width,
                  p.height, p.x, p.y, data.dim(-2), data.dim(-3));
          return slice_axis(slice_axis(data, -3, p.y, bottom), -2, p.x, right);
        });

struct FlipRow {
  const char* names;
  const char* summary;
  int axis;
  bool is_random;
};

constexpr FlipRow flip_rows[] = {
    {"_image_flip_left_right _npx__image_flip_left_right", "Mirrors an image.", 1, false},
    {"_image_flip_top_bottom _npx__image_flip_top_bottom", "Turns an image upside down.", 0, false},
    {"_image_random_flip_left_right _npx__image_random_flip_left_right", "Mirrors an image half of the time.",
     1, true},
    {"_image_random_flip_top_bottom _npx__image_random_flip_top_bottom",
     "Turns an image upside down half of the time.", 0, true},
};

const Registered flips = define_each(flip_rows, [](const FlipRow& row) {
  define(row.names, row.summary).inputs("data").infer(same_shape).lower([row](const Value& x) -> Value {
    require_image(x);
    if (!row.is_random) return flip(x, row.axis);
    return where(cast(random_uniform({}, DType::float32) < 0.5, x.dtype()), flip(x, row.axis), x);
  });
});

// Numbered as in OpenCV.
enum class Border : uint8_t { constant, replicate, reflect, wrap, reflect_without_edge };

struct BorderParams {
  int top;
  int bot;
  int left;
  int right;
  int type;
  double value;
  Reals values;
};

int64_t source_of(int64_t position, int64_t extent, Border border) {
  if (border == Border::replicate || extent == 1) return std::clamp<int64_t>(position, 0, extent - 1);
  const int64_t period = border == Border::wrap      ? extent
                         : border == Border::reflect ? 2 * extent
                                                     : 2 * extent - 2;
  const int64_t phase = (position % period + period) % period;
  return phase < extent ? phase : period - phase - (border == Border::reflect ? 1 : 0);
}

Value extend(const Value& x, int axis, int64_t before, int64_t after, Border border) {
  const int64_t extent = x.dim(axis);
  require(extent > 0, "an image of shape {} has no pixels", x.shape());
  require(before + extent + after <= limits::image_side, "a side of {} pixels is past the limit of {}",
          before + extent + after, limits::image_side);
  std::vector<double> sources;
  for (int64_t position = -before; position < extent + after; ++position)
    sources.push_back(static_cast<double>(source_of(position, extent, border)));
  const TensorType type{{std::ssize(sources)}, DType::int64};
  return take(x, literal(type, std::move(sources)), axis);
}

Value frame(const BorderParams& p, const Value& x) {
  require(x.dim(2) <= limits::unrolled_terms, "{} channels are past the limit of {}", x.dim(2),
          limits::unrolled_terms);
  Values planes;
  for (int64_t channel = 0; channel < x.dim(2); ++channel) {
    // MXNet quirk: `value` fills only the first three channels.
    const auto index = static_cast<size_t>(channel);
    double fill = index < p.values.size() ? p.values[index] : p.values.empty() && channel < 3 ? p.value : 0;
    if (!is_float(x.dtype()))
      fill = std::nearbyint(x.dtype() == DType::uint8 ? std::clamp(fill, 0.0, 255.0) : fill);
    planes.push_back(
        pad(slice_axis(x, 2, channel, channel + 1), {p.top, p.left, 0}, {p.bot, p.right, 0}, fill));
  }
  return concat(planes, 2);
}

const Registered make_border =
    define<BorderParams>("_cvcopyMakeBorder", "Puts a border of one of OpenCV's types around an image.")
        .inputs("src")
        .param("top", &BorderParams::top)
        .param("bot", &BorderParams::bot)
        .param("left", &BorderParams::left)
        .param("right", &BorderParams::right)
        .param("type", &BorderParams::type, "0")
        .param("value", &BorderParams::value, "0")
        .param("values", &BorderParams::values, "[]")
        .check([](const BorderParams& p) {
          constexpr int widest = 1 << 20;
          const auto [least, most] = std::minmax({p.top, p.bot, p.left, p.right});
          require(least >= 0 && most <= widest, "a margin is {}, but must be from 0 to {}",
                  least < 0 ? least : most, widest);
          require(p.type >= 0 && p.type <= static_cast<int>(Border::reflect_without_edge),
                  "{} is not a type of border. Use 0 (constant), 1 (replicate), 2 (reflect), 3 (wrap) or 4 "
                  "(reflect without the edge)",
                  p.type);
        })
        .lower([](const BorderParams& p, const Value& x) {
          require(x.rank() == 3 && x.dim(2) > 0,
                  "an image has shape (height, width, channels), but this has shape {}", x.shape());
          const auto border = static_cast<Border>(p.type);
          if (border == Border::constant) return frame(p, x);
          return extend(extend(x, 0, p.top, p.bot, border), 1, p.left, p.right, border);
        });

}  // namespace
}  // namespace ebb
