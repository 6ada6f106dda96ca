#include "ops/nn/window.h"

#include <algorithm>

#include "base/error.h"
#include "ops/nn/rules.h"
#include "trace/arrays.h"

namespace ebb {

std::vector<const char*> layout_names() { return {"None", "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC", "NWC"}; }

Window WindowParams::window() const {
  const auto filled = [&](Dims values, int64_t fallback) {
    values.resize(kernel.size(), fallback);
    return values;
  };
  return {filled(stride, 1), filled(pad, 0), filled(dilate, 1)};
}

void WindowParams::check() const {
  require(!kernel.empty() && kernel.size() <= 3, "kernel must have one to three dimensions, but is {}",
          kernel);
  require_extents("kernel", kernel);
  check_per_axis("stride", stride, 1);
  check_per_axis("dilate", dilate, 1);
  check_per_axis("pad", pad, 0);
  if (layout == DataLayout::unspecified) return;
  const std::string_view name = layout_names()[static_cast<size_t>(layout)];
  require(name.size() == kernel.size() + 2, "layout {} does not suit kernel {}", name, kernel);
}

void WindowParams::check_per_axis(const char* name, const Dims& values, int64_t least) const {
  require(values.empty() || values.size() == kernel.size(), "{} {} must have as many elements as kernel {}",
          name, values, kernel);
  require_extents(name, values, least);
}

bool WindowParams::has_data_rank(const Inference& node) const {
  static constexpr const char* forms[2][3] = {{"(batch, channels, width)", "(batch, channels, height, width)",
                                               "(batch, channels, depth, height, width)"},
                                              {"(batch, width, channels)", "(batch, height, width, channels)",
                                               "(batch, depth, height, width, channels)"}};
  return has_rank(node, 0, spatial_rank() + 2, forms[channels_last() ? 1 : 0][spatial_rank() - 1]);
}

int64_t WindowParams::travel(const Inference& node, int axis, int64_t extent) const {
  const int64_t padded = extent + 2 * pad_at(axis);
  if (padded < reach(axis)) {
    fail("kernel {} spans {} positions, but {} of shape {} has only {} there, padding included", kernel,
         reach(axis), node.describe_input(0), node.input(0).shape, padded);
  }
  return padded - reach(axis);
}

Shape WindowParams::to_channels_first(const Shape& shape) const {
  Shape result = shape;
  if (channels_last()) std::rotate(result.begin() + 1, result.end() - 1, result.end());
  return result;
}

Shape WindowParams::from_channels_first(const Shape& shape) const {
  Shape result = shape;
  if (channels_last()) std::rotate(result.begin() + 1, result.begin() + 2, result.end());
  return result;
}

Value WindowParams::to_channels_first(const Value& x) const {
  return channels_last() ? move_axis(x, -1, 1) : x;
}

Value WindowParams::from_channels_first(const Value& x) const {
  return channels_last() ? move_axis(x, 1, -1) : x;
}

}  // namespace ebb
