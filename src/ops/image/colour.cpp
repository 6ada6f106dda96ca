// Operators that scale an image's samples, or change its colours.
#include "io/image/colour.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/image/images.h"

namespace ebb {
namespace {

const Registered to_tensor =
    define("_image_to_tensor _npx__image_to_tensor",
           "Divides an image or a batch by 255, and moves its channels before its rows.")
        .inputs("data")
        .types(output_type_is<DType::float32>)
        .lower([](const Value& x) {
          require_image_or_batch(x);
          return cast(move_axis(x, -1, -3), DType::float32) / 255;
        });

struct NormalizeParams {
  Reals mean;
  Reals deviation;
};

Value per_channel(const Reals& numbers, const char* name, const Value& x) {
  require(numbers.size() == 1 || std::cmp_equal(numbers.size(), x.dim(-3)),
          "parameter '{}' has {} numbers, but the input has {} channels", name, numbers.size(), x.dim(-3));
  return literal({{std::ssize(numbers), 1, 1}, x.dtype()}, {numbers.begin(), numbers.end()});
}

const Registered normalize =
    define<NormalizeParams>(
        "_image_normalize _npx__image_normalize",
        "Subtracts a mean from each channel of (channels, height, width), and divides it by a deviation.")
        .inputs("data")
        .param("mean", &NormalizeParams::mean, "[0]")
        .param("std", &NormalizeParams::deviation, "[1]")
        .infer(same_shape)
        .lower([](const NormalizeParams& p, const Value& data) {
          require_image_or_batch(data);
          require(data.dim(-3) == 1 || data.dim(-3) == 3,
                  "the input must have 1 or 3 channels before its rows, but has shape {}", data.shape());
          const Value x = cast(data, working_type(data.dtype()));
          return cast((x - per_channel(p.mean, "mean", x)) / per_channel(p.deviation, "std", x),
                      data.dtype());
        });

using Draws = std::span<const float>;
// `settle` brings the samples back to what their type can hold, between two changes.
using Change = std::function<void(const ColourSamples& image, Draws draws, FunctionRef<void()> settle)>;

// Runs `change` on the samples, with `draw_count` numbers that are uniform in [0, 1).
Value recolour(const Value& x, int64_t draw_count, Change change) {
  require_image(x);
  Values inputs = {cast(stop_gradient(x), DType::float32)};
  if (draw_count > 0) inputs.push_back(random_uniform({draw_count}, DType::float32));
  const auto body = [change = std::move(change), dtype = x.dtype(), draw_count](std::span<const View> in,
                                                                                std::span<const View> out) {
    const std::span samples(out[0].as<float>(), static_cast<size_t>(out[0].shape().elements()));
    std::copy_n(in[0].as<float>(), samples.size(), samples.begin());
    const auto settle = [&] {
      if (is_float(dtype)) return;
      for (float& sample : samples)
        sample = std::trunc(dtype == DType::uint8 ? std::clamp(sample, 0.F, 255.F) : sample);
    };
    change({samples, static_cast<size_t>(out[0].shape()[2])},
           {in.back().as<float>(), static_cast<size_t>(draw_count)}, settle);
    settle();
  };
  const Value result = cast(host_call("image_colour", inputs, {inputs[0].type()}, body)[0], x.dtype());
  // MXNet quirk: the gradient passes through unchanged.
  return with_gradient({x}, result, {}, [](const Backward& backward) { return Values{backward.gradient()}; });
}

enum class Quality : uint8_t { brightness, contrast, saturation, hue };

void adjust(const ColourSamples& image, Quality quality, float amount) {
  if (quality == Quality::brightness) return scale_brightness(image, amount);
  if (quality == Quality::contrast) return scale_contrast(image, amount, luma_weights);
  // MXNet quirk: its grey counts only the blue channel here.
  if (quality == Quality::saturation) return scale_saturation(image, amount, {0, 0, luma_weights[2]});
  if (image.channels == 1) return;
  for (size_t at = 0; at < image.samples.size(); at += image.channels) {
    Hls colour = to_hls(&image.samples[at]);
    colour.hue += 360 * amount;
    from_hls(colour, &image.samples[at]);
  }
}

struct FactorParams {
  double min_factor;
  double max_factor;
};

struct QualityRow {
  const char* names;
  const char* summary;
  Quality quality;
};

constexpr QualityRow quality_rows[] = {
    {"_image_random_brightness _npx__image_random_brightness",
     "Scales an image's brightness by a random factor.", Quality::brightness},
    {"_image_random_contrast _npx__image_random_contrast", "Scales an image's contrast by a random factor.",
     Quality::contrast},
    {"_image_random_saturation _npx__image_random_saturation",
     "Scales an image's saturation by a random factor.", Quality::saturation},
    {"_image_random_hue _npx__image_random_hue", "Moves an image's hues by a random number of turns.",
     Quality::hue},
};

const Registered qualities = define_each(quality_rows, [](const QualityRow& row) {
  define<FactorParams>(row.names, row.summary)
      .inputs("data")
      .param("min_factor", &FactorParams::min_factor)
      .param("max_factor", &FactorParams::max_factor)
      .check([](const FactorParams& p) {
        require(p.min_factor >= 0 && p.max_factor >= 0, "the factors are {} and {}, but must not be negative",
                p.min_factor, p.max_factor);
      })
      .infer(same_shape)
      .lower([quality = row.quality](const FactorParams& p, const Value& x) {
        return recolour(
            x, 1, [p, quality](const ColourSamples& image, Draws draws, FunctionRef<void()> /*settle*/) {
              adjust(image, quality,
                     static_cast<float>(p.min_factor + draws[0] * (p.max_factor - p.min_factor)));
            });
      });
});

struct JitterParams {
  double brightness;
  double contrast;
  double saturation;
  double hue;
};

// Four draws give the order of the changes, and four their amounts.
void jitter(const JitterParams& p, const ColourSamples& image, Draws draws, FunctionRef<void()> settle) {
  const std::array ranges = {p.brightness, p.contrast, p.saturation, p.hue};
  std::array<size_t, 4> order = {0, 1, 2, 3};
  std::ranges::sort(order, {}, [&](size_t i) { return draws[i]; });
  for (const size_t i : order) {
    if (ranges[i] <= 0) continue;
    const auto quality = static_cast<Quality>(i);
    const auto offset = static_cast<float>((2 * draws[order.size() + i] - 1) * ranges[i]);
    adjust(image, quality, quality == Quality::hue ? offset : 1 + offset);
    settle();
  }
}

const Registered color_jitter =
    define<JitterParams>("_image_random_color_jitter _npx__image_random_color_jitter",
                         "Changes brightness, contrast, saturation and hue at random, in a random order.")
        .inputs("data")
        .param("brightness", &JitterParams::brightness)
        .param("contrast", &JitterParams::contrast)
        .param("saturation", &JitterParams::saturation)
        .param("hue", &JitterParams::hue)
        .infer(same_shape)
        .lower(
            [](const JitterParams& p, const Value& x) { return recolour(x, 8, std::bind_front(jitter, p)); });

struct LightingParams {
  Reals alpha;
  double alpha_std;
};

const Registered adjust_lighting =
    define<LightingParams>("_image_adjust_lighting _npx__image_adjust_lighting",
                           "Adds given amounts of ImageNet's three principal colours to an image.")
        .inputs("data")
        .param("alpha", &LightingParams::alpha)
        .check([](const LightingParams& p) {
          require(p.alpha.size() == 3, "parameter 'alpha' has {} numbers, but needs 3", p.alpha.size());
        })
        .infer(same_shape)
        .lower([](const LightingParams& p, const Value& x) {
          const Colour amounts = {static_cast<float>(p.alpha[0]), static_cast<float>(p.alpha[1]),
                                  static_cast<float>(p.alpha[2])};
          return recolour(
              x, 0, [amounts](const ColourSamples& image, Draws /*draws*/, FunctionRef<void()> /*settle*/) {
                add_lighting(image, amounts);
              });
        });

const Registered random_lighting =
    define<LightingParams>(
        "_image_random_lighting _npx__image_random_lighting",
        "Adds normally distributed amounts of ImageNet's three principal colours to an image.")
        .inputs("data")
        .param("alpha_std", &LightingParams::alpha_std, "0.05")
        .infer(same_shape)
        .lower([](const LightingParams& p, const Value& x) {
          return recolour(x, 6,
                          [deviation = p.alpha_std](const ColourSamples& image, Draws draws,
                                                    FunctionRef<void()> /*settle*/) {
                            Colour amounts{};
                            for (size_t i = 0; i < amounts.size(); ++i) {
                              // Box and Muller's transform.
                              const double radius = std::sqrt(-2 * std::log1p(-draws[2 * i]));
                              amounts[i] = static_cast<float>(
                                  deviation * radius * std::cos(2 * std::numbers::pi * draws[2 * i + 1]));
                            }
                            add_lighting(image, amounts);
                          });
        });

}  // namespace
}  // namespace ebb
