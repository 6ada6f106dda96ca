// What the image operators share.
#pragma once

#include "ops/family.h"

namespace ebb {

inline void require_image(const Value& x) {
  require(x.rank() == 3 && (x.dim(2) == 1 || x.dim(2) == 3),
          "an image has shape (height, width, channels) with 1 or 3 channels, but this has shape {}",
          x.shape());
}

inline void require_image_or_batch(const Value& x) {
  require(x.rank() == 3 || x.rank() == 4,
          "the input must be an image of 3 dimensions or a batch of 4, but has shape {}", x.shape());
}

}  // namespace ebb
