// How Winograd's tiles cover a convolution's output.
#pragma once

#include "cpu/contraction/convolution.h"

namespace ebb::cpu {

// With dilation, tiles interleave: each takes every so many pixels.
class WinogradTiles {
 public:
  WinogradTiles(const Convolution& conv, const WinogradForm& form)
      : form_(form),
        dilation_(conv.vertical().dilation),
        across_(along(conv.horizontal(), form.tile_width)),
        down_(along(conv.vertical(), form.tile_height)),
        count_(conv.batch * down_ * across_) {}

  int64_t count() const { return count_; }

  // Calls visit(index in the range, image, top, left), with the corner of each tile's output.
  template <class Visit>
  void for_each(Range tiles, const Visit& visit) const {
    const auto corner = [&](int64_t index, int64_t tile) {
      return dilation_ == 1 ? index * tile : index / dilation_ * dilation_ * tile + index % dilation_;
    };
    int64_t x = tiles.begin % across_;
    int64_t y = tiles.begin / across_ % down_;
    int64_t image = tiles.begin / across_ / down_;
    for (int64_t index = 0; index < tiles.size(); ++index) {
      visit(index, image, corner(y, form_.tile_height), corner(x, form_.tile_width));
      if (++x < across_) continue;
      x = 0;
      if (++y < down_) continue;
      y = 0;
      ++image;
    }
  }

  // Roughly the pixels of a batch that `tiles` are the first to read, if they reach `lead` lines further down
  // than their outputs. `first` is the batch's first image.
  Runs fresh_pixels(const Image& first, Range tiles, int64_t lead) const {
    const auto lines_before = [&](int64_t tile) {
      const int64_t row = divide_up(tile, across_);
      return row / down_ * first.height + std::min(row % down_ * form_.tile_height, first.height);
    };
    const int64_t begin = lines_before(tiles.begin) + lead;
    const int64_t end = std::min(lines_before(tiles.end) + lead, lines_before(count_));
    if (begin < 0 || begin >= end) return {};
    return {first.data + begin * first.width * first.pitch, (end - begin) * first.width, first.channels,
            first.pitch};
  }

 private:
  static int64_t along(const ConvAxis& axis, int64_t tile) {
    const int64_t period = tile * axis.dilation;
    return axis.output / period * axis.dilation + std::min(axis.output % period, axis.dilation);
  }

  const WinogradForm& form_;
  int64_t dilation_;
  int64_t across_;
  int64_t down_;
  int64_t count_;
};

}  // namespace ebb::cpu
