// Sizes past which input is refused at once. Each is far above what real models need.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ebb::limits {

inline constexpr int rank = 32;
inline constexpr int64_t elements = int64_t{1} << 40;  // in one array
inline constexpr size_t graph_bytes = size_t{256} << 20;
inline constexpr size_t json_nesting = 64;
inline constexpr size_t graph_nodes = 1'000'000;
inline constexpr size_t graph_attributes = 10'000'000;
inline constexpr int node_operands = 65'536;  // inputs, or outputs, of one node
inline constexpr size_t attribute_bytes = size_t{1} << 20;
inline constexpr size_t name_bytes = 65'536;
inline constexpr size_t arrays_in_file = 1'000'000;
inline constexpr size_t plan_steps = 2'000'000;
inline constexpr int64_t unrolled_terms = 65'536;  // a polynomial's, or the channels of an image's border
inline constexpr int64_t image_side = 1 << 20;

}  // namespace ebb::limits
