// Reads images between their pixels.
#pragma once

#include "ops/family.h"

namespace ebb {

// For images (..., channels, height, width) and coordinates (..., points) in pixels, gives (..., channels,
// points). Pixels outside an image are zero.
Value sample_bilinear(const Value& images, const Value& rows, const Value& columns);

}  // namespace ebb
