// Puts a kernel's source together. Shapes, strides and a formula's constants are arguments, so they never
// cause a compilation.
#pragma once

#include <string>

#include "base/dtype.h"
#include "tensor/expression.h"

namespace ebb::gpu {

enum class Source : uint8_t {
  copy,
  map,
  reduce,
  search,
  moments,
  exponentials,
  cross_sums,
  scan,
  sort,
  gather,
  scatter,
  random,
  tiled_product,
  direct_product,
  pool,
  pool_gradient,
};
inline constexpr size_t source_count = 16;

// The type that elements of `dtype` are computed in: float32, float64, int64 or uint64.
DType compute_type(DType dtype);

struct Recipe {
  Source source;
  DType type;  // a compute_type()
  // For cross sums and maps. Its first most_constants constants are zero, and are given as arguments. A map
  // that has none interprets the formula in its arguments.
  Expression formula{};

  size_t operand_count() const;
  size_t hash() const;
  bool operator==(const Recipe&) const = default;
};

// Valid both as OpenCL C and as CUDA.
std::string source_of(const Recipe& recipe);

// A number as the kernels take it: converted to `dtype`, in the low bits.
uint64_t bits_of(double number, DType dtype);

}  // namespace ebb::gpu
