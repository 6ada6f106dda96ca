#include "ops/spatial/bilinear.h"

namespace ebb {
namespace {

// One of the two pixels on either side of a coordinate.
struct Neighbour {
  Neighbour(const Value& coordinates, int64_t extent, bool is_upper) {
    const auto last = static_cast<double>(extent - 1);
    const Value below = floor(stop_gradient(coordinates));
    const Expr pixel = below + (is_upper ? 1 : 0);
    const Expr share = is_upper ? coordinates - below : 1 - (coordinates - below);
    const Expr is_inside = (pixel >= 0) * (pixel <= last);
    weight = expand_dims(where(is_inside, share, 0), -2);
    position = expand_dims(cast(where(is_inside, pixel, 0), DType::int64), -2);
  }

  Value weight;
  Value position;
};

}  // namespace

Value sample_bilinear(const Value& images, const Value& rows, const Value& columns) {
  const int rank = images.rank();
  const int64_t height = images.dim(-2);
  const int64_t width = images.dim(-1);
  require(height > 0 && width > 0, "images of shape {} have no pixel to read", images.shape());
  const Value pixels = reshape(images, splice(images.shape(), rank - 2, rank, {height * width}));
  const Neighbour sides[] = {{columns, width, false}, {columns, width, true}};
  Expr total = 0;
  for (const bool is_upper : {false, true}) {
    const Neighbour row(rows, height, is_upper);
    for (const Neighbour& column : sides) {
      const Value corner =
          take_along_axis(pixels, row.position * static_cast<double>(width) + column.position, -1);
      total = total + corner * Value(row.weight * column.weight);
    }
  }
  return total;
}

}  // namespace ebb
