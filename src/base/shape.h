// Shapes, which may be partly unknown during inference, and lists of axes.
#pragma once

#include <cstdint>
#include <string>

#include "base/small_vector.h"

namespace ebb {

// A short list of integers: axes, strides, a window.
using Dims = SmallVector<int64_t, 5>;

inline constexpr int64_t unknown_dim = -1;

// Zero is a real extent and rank 0 is a scalar. MXNet's older convention, where both mean "unknown", is
// translated by from_legacy() where it enters.
class Shape : public Dims {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : Dims(dims) {}
  Shape(Dims dims) : Dims(std::move(dims)) {}

  // Not even the rank is known.
  static Shape unknown();
  static Shape unknown_of_rank(int rank) { return Dims(static_cast<size_t>(rank), unknown_dim); }
  static Shape from_legacy(const Dims& dims);

  int rank() const { return static_cast<int>(size()); }
  bool has_rank() const { return has_rank_; }
  bool is_known() const {
    for (const int64_t dim : *this) {
      if (dim < 0) return false;
    }
    return has_rank_;
  }

  // Needs a known shape. Fails past limits::elements.
  int64_t elements() const { return product(0, rank()); }
  // The product of dimensions [first, last), or unknown_dim if one of them is unknown.
  int64_t product(int first, int last) const;

  // This shape with one dimension replaced.
  Shape with(int axis, int64_t extent) const;

  // Adds what `other` knows. Returns false, and changes nothing, if the two contradict each other.
  bool merge(const Shape& other);

  friend bool operator==(const Shape& a, const Shape& b) {
    return a.has_rank_ == b.has_rank_ && static_cast<const Dims&>(a) == static_cast<const Dims&>(b);
  }

 private:
  bool has_rank_ = true;
};

// "(1, 3, 224, 224)", "(5,)". A shape shows "?" for what is unknown.
std::string to_string(const Dims& dims);
std::string to_string(const Shape& shape);

// Maps an axis in [-rank, rank) to [0, rank), and fails for any other.
int normalize_axis(int64_t axis, int rank);

// The result of NumPy's broadcasting over two known shapes. Fails if there is none.
Shape broadcast_shapes(const Shape& a, const Shape& b);

constexpr int64_t divide_up(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t multiple) { return divide_up(value, multiple) * multiple; }

}  // namespace ebb
