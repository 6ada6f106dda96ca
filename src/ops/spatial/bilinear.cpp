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
    weight = where(is_inside, share, 0);
    position = cast(where(is_inside, pixel, 0), DType::int64);
  }

  Value weight;
  Value position;
};

// `read` gives the pixels at row-major positions within a plane.
Value interpolate(const Value& images, const Value& rows, const Value& columns,
                  FunctionRef<Value(const Value& positions)> read) {
  const int64_t height = images.dim(-2);
  const int64_t width = images.dim(-1);
  require(height > 0 && width > 0, "images of shape {} have no pixel to read", images.shape());
  const Neighbour sides[] = {{columns, width, false}, {columns, width, true}};
  Expr total = 0;
  for (const bool is_upper : {false, true}) {
    const Neighbour row(rows, height, is_upper);
    for (const Neighbour& column : sides) {
      total = total + read(row.position * static_cast<double>(width) + column.position) *
                          Value(row.weight * column.weight);
    }
  }
  return total;
}

}  // namespace

Value sample_bilinear(const Value& images, const Value& rows, const Value& columns) {
  const int rank = images.rank();
  const Value pixels =
      reshape(images, splice(images.shape(), rank - 2, rank, {images.dim(-2) * images.dim(-1)}));
  return interpolate(images, expand_dims(rows, -2), expand_dims(columns, -2),
                     [&](const Value& positions) { return take_along_axis(pixels, positions, -1); });
}

Value sample_planes(const Value& images, const Value& planes, const Value& rows, const Value& columns) {
  const Value pixels = flatten(images);
  const Value starts = planes * static_cast<double>(images.dim(-2) * images.dim(-1));
  return interpolate(images, rows, columns,
                     [&](const Value& positions) { return take(pixels, starts + positions, 0); });
}

}  // namespace ebb
