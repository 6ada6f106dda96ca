// The distributions of one or two real parameters, as MXNet's and NumPy's samplers both use them.
#pragma once

#include "ops/random/draws.h"

namespace ebb {

// A distribution's parameter: a number, or an array that broadcasts to the draws and has their type.
struct Setting {
  double number = 0;
  Value array;

  operator Expr() const { return array ? Expr(array) : Expr(number); }
  Value expanded(const Shape& shape, DType dtype) const {
    return array ? broadcast_to(array, shape) : full(shape, number, dtype);
  }
};

struct Draw {
  Shape shape;
  DType dtype;  // a drawing type
  Setting a;
  Setting b;

  Expr uniform() const { return random_uniform(shape, dtype); }
  Expr exponential() const { return standard_exponential(shape, dtype); }
};

enum class Domain : uint8_t { any, positive, not_negative, probability };

// Draws that fail when they are read if `setting` is outside the domain.
Value require_domain(const Value& draws, const Setting& setting, Domain domain, const char* name,
                     ErrorKind kind);

// (low, high), (mean, deviation) and (shape, scale).
Value draw_uniform(const Draw& draw);
Value draw_normal(const Draw& draw);
Value draw_gamma(const Draw& draw);

}  // namespace ebb
