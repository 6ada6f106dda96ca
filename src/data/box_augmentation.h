// The random changes that ImageDetRecordIter makes to each image, and with it to the boxes of its objects.
#pragma once

#include "data/draws.h"
#include "data/iterator.h"
#include "io/image/image.h"

namespace ebb::data {

// The fields have the names of MXNet's parameters.
struct BoxAugmentation {
  // One number for each crop sampler, or one for all.
  struct Bounds {
    Reals low;
    Reals high;
  };

  void declare_in(Settings& settings);
  void check() const;

  // The result fits within the given size. `labels` is a header, which starts with its own length and an
  // object's, and then each object: its class, its four edges as shares of the image, and perhaps more.
  Image apply(Image image, std::vector<float>& labels, int64_t width, int64_t height, Draws& draws) const;

  int resize = -1;
  int inter_method = 1;
  std::string resize_mode;
  double rand_mirror_prob = 0;

  double rand_pad_prob = 0;
  double max_pad_scale = 1;
  int fill_value = 0;

  double rand_crop_prob = 0;
  int num_crop_sampler = 1;
  Reals max_crop_trials;
  Bounds scales;
  Bounds aspect_ratios;
  Bounds overlaps;
  Bounds sample_coverages;
  Bounds object_coverages;
  std::string crop_emit_mode;
  double emit_overlap_thresh = 0;

  struct Jitter {
    double range = 0;
    double probability = 0;
  };
  Jitter hue;
  Jitter saturation;
  Jitter illumination;
  Jitter contrast;
};

}  // namespace ebb::data
