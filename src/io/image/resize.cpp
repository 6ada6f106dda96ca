#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "io/image/image.h"

namespace ebb {
namespace {

// The adjacent source pixels that make one result pixel, along one axis. The weights sum to 1.
struct Taps {
  int64_t first = 0;
  std::vector<float> weights;

  int64_t end() const { return first + std::ssize(weights); }
};

std::vector<Taps> taps_along(double start, double length, int64_t source_extent, int64_t extent) {
  const double step = length / static_cast<double>(extent);
  const double radius = std::max(step, 1.0);
  std::vector<Taps> all(static_cast<size_t>(extent));
  for (int64_t index = 0; index < extent; ++index) {
    Taps& taps = all[static_cast<size_t>(index)];
    const double centre = start + (static_cast<double>(index) + 0.5) * step;
    taps.first = std::clamp<int64_t>(std::llround(centre - radius), 0, source_extent - 1);
    const int64_t end = std::clamp<int64_t>(std::llround(centre + radius), taps.first + 1, source_extent);
    double total = 0;
    for (int64_t source = taps.first; source < end; ++source) {
      const double weight = std::max(0.0, 1 - std::abs(static_cast<double>(source) + 0.5 - centre) / radius);
      taps.weights.push_back(static_cast<float>(weight));
      total += weight;
    }
    for (float& weight : taps.weights) weight /= static_cast<float>(total);
  }
  return all;
}

bool lies_within(double start, double length, int64_t extent) {
  constexpr double rounding = 1e-3;
  return length > 0 && start >= -rounding && start + length <= static_cast<double>(extent) + rounding;
}

}  // namespace

Image resize(const Image& image, const Region& region, int64_t width, int64_t height) {
  require(lies_within(region.left, region.width, image.width()) &&
              lies_within(region.top, region.height, image.height()),
          "the region of {:g} x {:g} pixels at ({:g}, {:g}) is not inside the image of {} x {}", region.width,
          region.height, region.left, region.top, image.width(), image.height());
  const int channels = image.channels();
  Image result(width, height, channels);
  const std::vector<Taps> columns = taps_along(region.left, region.width, image.width(), width);
  const int64_t left = columns.front().first;
  std::vector<float> line(static_cast<size_t>((columns.back().end() - left) * channels));
  uint8_t* to = result.pixel(0, 0);
  for (const Taps& rows : taps_along(region.top, region.height, image.height(), height)) {
    std::ranges::fill(line, 0.F);
    for (int64_t y = rows.first; y < rows.end(); ++y) {
      const float weight = rows.weights[static_cast<size_t>(y - rows.first)];
      const uint8_t* from = image.pixel(left, y);
      for (size_t i = 0; i < line.size(); ++i) line[i] += weight * static_cast<float>(from[i]);
    }
    for (const Taps& taps : columns) {
      for (int channel = 0; channel < channels; ++channel) {
        auto index = static_cast<size_t>((taps.first - left) * channels + channel);
        float sum = 0.5F;
        for (const float weight : taps.weights) {
          sum += weight * line[index];
          index += static_cast<size_t>(channels);
        }
        *to++ = static_cast<uint8_t>(std::min(sum, 255.F));
      }
    }
  }
  return result;
}

}  // namespace ebb
