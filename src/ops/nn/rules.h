// Checks and inference rules that the network, loss and detection operators share.
#pragma once

#include "ops/inference.h"
#include "trace/value.h"

namespace ebb {

// The largest count or extent that a parameter may give. Its product with any dimension fits in int64.
inline constexpr int64_t largest_extent = int64_t{1} << 22;

// Fails, naming the parameter, unless the value (or each of them) lies in [least, largest_extent].
void require_extent(const char* name, int64_t value, int64_t least = 1);
void require_extents(const char* name, const Dims& values, int64_t least = 1);
// The same, for a height and a width.
void require_pair(const char* name, const Dims& values, int64_t least = 1);
void require_positive(const char* name, int64_t value);

// Whether an input's rank is known yet. Fails if it is outside [least, most]. `form` names the expected axes.
bool has_rank(const Inference& node, size_t input, int least, int most, const char* form);
inline bool has_rank(const Inference& node, size_t input, int rank, const char* form) {
  return has_rank(node, input, rank, rank, form);
}
inline bool is_image(const Inference& node, size_t input) {
  return has_rank(node, input, 4, "(batch, channels, height, width)");
}

// Whether two extents are both known and differ.
constexpr bool conflict(int64_t a, int64_t b) { return a >= 0 && b >= 0 && a != b; }
// The product of two extents, either of which may be unknown.
int64_t times(int64_t a, int64_t b);

// float32 for the 16-bit floats, and otherwise the type itself.
constexpr DType widened(DType type) {
  return type == DType::float16 || type == DType::bfloat16 ? DType::float32 : type;
}

// The outputs have the first input's type. Other inputs may have any, and take that one if they have none.
void type_follows_data(Inference& node);

// The first output is in the first input's type. Other operands are statistics, kept at float32 or better.
void type_with_statistics(Inference& node);

// For a gradient rule to save: `value` depends on `sources` in a way that the tape does not know. A gradient
// of the rule's own result is then an error, where it would otherwise be wrong.
Value without_derivative(const Value& value, std::span<const Value> sources);

}  // namespace ebb
