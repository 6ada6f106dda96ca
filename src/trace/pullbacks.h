// The gradients of the primitives. Each function gives the outputs their edges, and saves only what the
// gradients of the inputs that have edges will read.
#pragma once

#include "tensor/primitive.h"
#include "trace/value.h"

namespace ebb {

Values with_pullback(const Primitive& primitive, std::span<const Value> inputs,
                     std::span<const Value> outputs);

Values with_map_gradient(const Expression& expression, std::span<const Value> inputs, const Value& output);
// For (x, scale, shift) and (y, mean, variance), however those were computed.
Values with_norm_gradient(const primitive::Norm& norm, std::span<const Value> inputs,
                          std::span<const Value> outputs);

// The expression of these inputs, of which it need not read all.
Value evaluate(const Expression& expression, std::span<const Value> inputs);

bool is_constant_along(const Shape& shape, const Dims& axes);

}  // namespace ebb
