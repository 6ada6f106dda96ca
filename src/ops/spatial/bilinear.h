// Reads images between their pixels.
#pragma once

#include "ops/family.h"

namespace ebb {

// For images (..., channels, height, width) and coordinates (..., points) in pixels, gives (..., channels,
// points). Pixels outside an image are zero.
Value sample_bilinear(const Value& images, const Value& rows, const Value& columns);

// The same where each point reads one plane, numbered in int64 over all axes but the last two. The three
// broadcast to the result's shape.
Value sample_planes(const Value& images, const Value& planes, const Value& rows, const Value& columns);

}  // namespace ebb
