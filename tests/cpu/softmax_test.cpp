#include <gtest/gtest.h>

#include <cmath>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuSoftmax, IsStableForLargeAndMaskedInputs) {
  const double low = 1 / (1 + std::exp(1));
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Array source({3, 3}, {1000, 1001, -inf, -1000, -1000, -inf, 1, nan, 2}, dtype);
    expect_close(result(Softmax{1, false}, {source}), {low, 1 - low, 0, 0.5, 0.5, 0, nan, nan, nan}, 1e-7);
    expect_close(result(Softmax{1, true}, {source}),
                 {std::log(low), std::log(1 - low), -inf, -std::log(2), -std::log(2), -inf, nan, nan, nan},
                 1e-7);
  }
}

TEST(CpuSoftmax, MatchesThePlainKernel) {
  Random random(8);
  for (int round = 0; round < 140; ++round) {
    const Shape shape = random.shape(1 + round % 4, round % 30 == 2 ? 30000 : 3000);
    const Softmax softmax = {static_cast<int>(random.between(0, shape.rank() - 1)), random.one_in(2)};
    expect_matches_reference(softmax, {random.array(shape, DType::float32, Order::any, 90, 110)}, random,
                             3e-7);
  }
}

}  // namespace
}  // namespace ebb::strided
