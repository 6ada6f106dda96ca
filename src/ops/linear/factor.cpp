// The LQ factorisation, by Householder reflections. It is written in primitives, so its gradient follows.
#include "ops/family.h"
#include "trace/layers.h"

namespace ebb {
namespace {

// For each matrix of a stack, the reflection of rows that zeroes one row to the right of the diagonal. Its
// sign is LAPACK's.
class Reflection {
 public:
  Reflection(const Value& matrices, int64_t index) {
    const Value row = slice_axis(matrices, -2, index, index + 1);
    const Value column = iota(matrices.dim(-1), matrices.dtype());
    const Value head = slice_axis(row, -1, index, index + 1);
    const Value tail = where(column > static_cast<double>(index), row, 0);
    const Value excess = sum(square(tail), {-1});
    // With nothing to zero, it is the identity. The 1 keeps that case from dividing by zero.
    const Value length = where(head < 0, -1, 1) * sqrt(where(excess, square(head) + excess, 1));
    normal_ = where(equal(column, static_cast<double>(index)), 1, tail / (head + length));
    weight_ = where(excess, (head + length) / length, 0);
  }

  Value apply(const Value& matrices) const {
    return matrices - Value(weight_ * matmul(matrices, swap_axes(normal_, -2, -1))) * normal_;
  }

 private:
  Value normal_;
  Value weight_;
};

Values factor_lq(const Value& a) {
  require(is_float(a.dtype()) && a.rank() >= 2 && a.dim(-2) <= a.dim(-1),
          "A must be float matrices that are at least as wide as they are high, not {} of shape {}",
          a.dtype(), a.shape());
  const int64_t rows = a.dim(-2);
  Value lower = cast(a, working_type(a.dtype()));
  std::vector<Reflection> reflections;
  for (int64_t index = 0; index < rows; ++index) lower = reflections.emplace_back(lower, index).apply(lower);

  const Value above = iota(a.dim(-1), lower.dtype()) - expand_dims(iota(rows, lower.dtype()), 1);
  Value orthonormal = broadcast_to(equal(above, 0), a.shape());
  for (int64_t index = rows; index-- > 0;) orthonormal = reflections[index].apply(orthonormal);
  return {cast(orthonormal, a.dtype()), cast(slice_axis(where(above > 0, 0, lower), -1, 0, rows), a.dtype())};
}

const Registered gelqf = define("_linalg_gelqf linalg_gelqf",
                                "Gives Q with orthonormal rows and a lower triangle L, where A = L Q.")
                             .inputs("A")
                             .outputs("output0", "output1")
                             .lower(factor_lq);

}  // namespace
}  // namespace ebb
