// The register tile of a matrix product in float64.
#include "cpu/kernels/outer_product.h"

namespace ebb::cpu::EBB_ISA {
namespace {

using Doubles = double __attribute__((vector_size(sizeof(Floats))));
using StoredDoubles = double __attribute__((vector_size(sizeof(Floats)), may_alias));

// A panel's row is two vectors. Panels and sums are aligned.
template <int Rows>
void multiply_tile(const DoubleProduct& product, int64_t row) {
  const double* input = product.input + row * product.row_stride;
  const auto* panel = reinterpret_cast<const StoredDoubles*>(product.panel);
  Doubles sums[Rows][2] = {};
  for (int64_t k = 0; k < product.depth; ++k, panel += 2) {
    EBB_UNROLL for (int r = 0; r < Rows; ++r) {
      const double value = input[r * product.row_stride + k * product.depth_stride];
      EBB_UNROLL for (int v = 0; v < 2; ++v) sums[r][v] += value * panel[v];
    }
  }
  auto* results = reinterpret_cast<StoredDoubles*>(product.sums) + 2 * row;
  EBB_UNROLL for (int r = 0; r < Rows; ++r) {
    EBB_UNROLL for (int v = 0; v < 2; ++v) results[2 * r + v] += sums[r][v];
  }
}

void multiply_doubles(const DoubleProduct& product) {
  static constexpr decltype(&multiply_tile<1>) functions[tile_rows] = {multiply_tile<1>, multiply_tile<2>,
                                                                       multiply_tile<3>, multiply_tile<4>,
                                                                       multiply_tile<5>, multiply_tile<6>};
  const Tiling tiling(product.rows);
  for (int64_t tile = 0, row = 0; tile < tiling.tiles; row += tiling.rows_of(tile++)) {
    functions[tiling.rows_of(tile) - 1](product, row);
  }
}

}  // namespace

constinit const DoubleKernels double_kernels = {lanes, multiply_doubles};

}  // namespace ebb::cpu::EBB_ISA
