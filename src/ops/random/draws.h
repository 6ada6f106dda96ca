// Draws from standard distributions, from which the sampling operators are made.
#pragma once

#include "ops/family.h"

namespace ebb {

// The type in which to draw a result of this type: float32 or float64.
inline DType drawing_type(DType result) { return result == DType::float64 ? result : DType::float32; }

// `dtype` is a drawing type. These two are formulas, so that shifting and scaling them costs no pass.
Expr standard_normal(const Shape& shape, DType dtype);
Expr standard_exponential(const Shape& shape, DType dtype);

// One draw for each element of the parameter, in its type. A parameter outside the domain gives NaN.
Value standard_gamma(const Value& alpha);
Value poisson(const Value& rate);

// int64 in [low, high), or `low` if that is empty.
Value uniform_integers(const Shape& shape, int64_t low, int64_t high);
// The int64 numbers below `count`, in random order.
Value permutation(int64_t count);
// For weights of shape (..., classes), int64 class numbers of shape (..., count).
Value categorical(const Value& weights, int64_t count);
// The int64 counts of each class in `trials` draws, for each row of probabilities. The last class takes
// whatever the others leave.
Value multinomial_counts(const Value& probabilities, int64_t trials);
// int64 of shape (rows, count), distinct within a row and log-uniform below `range`; and each row's tries.
Values distinct_log_uniform(int64_t rows, int64_t count, int64_t range);

}  // namespace ebb
