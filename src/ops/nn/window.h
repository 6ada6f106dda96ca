// The parameters that convolution and pooling have in common: a window, and where the channels lie.
#pragma once

#include <vector>

#include "ops/inference.h"
#include "trace/layers.h"

namespace ebb {

enum class DataLayout : int { unspecified, ncdhw, nchw, ncw, ndhwc, nhwc, nwc };

// The choices of a `layout` parameter, in DataLayout's order.
std::vector<const char*> layout_names();

struct WindowParams {
  Dims kernel;
  Dims stride;  // these three may be empty, for their defaults
  Dims dilate;
  Dims pad;
  DataLayout layout = DataLayout::unspecified;

  int spatial_rank() const { return static_cast<int>(kernel.size()); }
  int64_t stride_at(int axis) const { return stride.empty() ? 1 : stride[axis]; }
  int64_t pad_at(int axis) const { return pad.empty() ? 0 : pad[axis]; }
  // The distance from the window's first position to just past its last.
  int64_t reach(int axis) const { return (kernel[axis] - 1) * (dilate.empty() ? 1 : dilate[axis]) + 1; }
  Window window() const;

  void check() const;
  // Fails unless `values` is empty or has one element, of at least `least`, for each of the kernel's axes.
  void check_per_axis(const char* name, const Dims& values, int64_t least) const;
  // Whether the data's rank is known yet. Fails if it does not suit the kernel.
  bool has_data_rank(const Inference& node) const;
  // How far the window can move along a spatial axis of this extent. Fails if it does not fit at all.
  int64_t travel(const Inference& node, int axis, int64_t extent) const;

  bool channels_last() const { return layout >= DataLayout::ndhwc; }
  // Between the operator's layout and (batch, channels, spatial...). Weights are arranged like the data.
  Shape to_channels_first(const Shape& shape) const;
  Shape from_channels_first(const Shape& shape) const;
  Value to_channels_first(const Value& x) const;
  Value from_channels_first(const Value& x) const;
};

}  // namespace ebb
