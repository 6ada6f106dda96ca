// Turns ranges and coordinates into positions in an array.
#pragma once

#include "ops/family.h"

namespace ebb {

// begin:end:step along an axis, by Python's rules. The step is not 0.
struct AxisRange {
  AxisRange(std::optional<int64_t> begin, std::optional<int64_t> end, std::optional<int64_t> given_step,
            int64_t extent);

  // As int64.
  Value positions() const;

  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 0;
};

// int64 positions along an axis, where negative ones count from the end. One outside it is an IndexError.
Value checked_positions(const Value& indices, int64_t extent);

// Places in axes [first, last) of an array, each of which stands for a slice over the other axes.
class Places {
 public:
  // `offsets`, of any shape, are row-major positions in those axes.
  Places(Shape array, int first, int last, Value offsets);
  // In the leading axes. Row i of the indices holds the coordinates along axis i.
  static Places at_points(const Value& indices, const Shape& array);

  // The array's shape, with that of the offsets in place of the axes.
  Shape selected_shape() const;
  Value read(const Value& array) const;
  // A copy of the array, with `updates` in the places. They have as many elements as read() gives.
  Value write(const Value& array, const Value& updates) const;

 private:
  Shape merged_shape() const;

  Shape array_;
  int first_;
  int last_;
  Value offsets_;
};

// The row-major positions of the elements that are not zero, as an int64 vector. For eager() operators only.
Value nonzero_positions(const Value& mask);
// The coordinates of row-major int64 positions in `shape`, stacked along a new axis.
Value coordinates_of(const Value& positions, const Shape& shape, int axis);

}  // namespace ebb
