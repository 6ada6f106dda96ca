// Arithmetic on arrays of boxes, whose last axis holds four coordinates.
#pragma once

#include "base/attribute.h"
#include "trace/value.h"

namespace ebb {

// (x, y, width, height), or (left, top, right, bottom).
enum class BoxFormat : int { center, corner };

Value convert_boxes(const Value& boxes, BoxFormat from, BoxFormat to);

// Moves and stretches anchors by predicted offsets, each times its element of `scales`, and gives corners. A
// positive `limit` caps the logarithm of the stretch.
Value decode_boxes(const Value& offsets, const Value& anchors, BoxFormat format, const Reals& scales,
                   double limit);

// The offsets that take anchors to targets, before any scaling. Both are corners.
Value encode_boxes(const Value& targets, const Value& anchors);

}  // namespace ebb
