// Reads the lists of shapes that inference and binding are given.
#pragma once

#include "base/limits.h"
#include "capi/arguments.h"
#include "symbol/hints.h"

namespace ebb::capi {

// Shape i is dims[bounds[i]] to dims[bounds[i + 1]], in the current convention.
template <class Bound, class Dim>
std::vector<Shape> shapes_argument(uint32_t count, const Bound* bounds, const Dim* dims) {
  require(count <= limits::graph_nodes, "{} shapes are past the limit of {}", count, limits::graph_nodes);
  if (count > 0) require_pointer(bounds, "the shapes' bounds");
  std::vector<Shape> shapes;
  for (size_t i = 0; i < count; ++i) {
    const auto first = static_cast<int64_t>(bounds[i]);
    const auto last = static_cast<int64_t>(bounds[i + 1]);
    require(first >= 0 && last >= first && last - first <= limits::rank,
            "shape {} is said to run from position {} to {}, but must have from 0 to {} dimensions", i, first,
            last, limits::rank);
    if (last > first) require_pointer(dims, "the shapes' dimensions");
    Dims shape;
    for (int64_t at = first; at < last; ++at) shape.push_back(static_cast<int64_t>(dims[at]));
    shapes.push_back(shape_in_current_mode(shape));
  }
  return shapes;
}

}  // namespace ebb::capi
