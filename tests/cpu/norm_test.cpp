#include <gtest/gtest.h>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuNorm, KeepsTheVarianceUnderALargeMean) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Arrays outputs = run(Norm{{1}, 3}, {Array({2, 2}, {1e7 - 1, 1e7 + 1, 5, 5}, dtype),
                                              Array({1, 2}, {2, 4}, dtype), Array({1, 1}, {10}, dtype)});
    EXPECT_EQ(outputs[0].values(), (Numbers{9, 12, 10, 10}));
    EXPECT_EQ(outputs[1].values(), (Numbers{1e7, 5}));
    EXPECT_EQ(outputs[2].values(), (Numbers{1, 0}));
  }
}

TEST(CpuNorm, MatchesThePlainKernel) {
  Random random(9);
  for (int round = 0; round < 100; ++round) {
    const Shape shape = random.shape(1 + round % 4, 3000);
    const Arrays inputs = {random.array(shape), random.array(random.broadcastable(shape)),
                           random.array(random.broadcastable(shape))};
    expect_matches_reference(Norm{random.axes(shape.rank()), 0.1}, inputs, random, 3e-6);
  }
}

TEST(CpuNorm, MatchesThePlainKernelOverALargeBatch) {
  Random random(10);
  for (const Order order : {Order::row_major, Order::channels_last}) {
    const Arrays inputs = {random.array({4, 20, 29, 30}, DType::float32, order), random.array({1, 20, 1, 1}),
                           random.array({1, 20, 1, 1})};
    expect_matches_reference(Norm{{0, 2, 3}, 1e-5}, inputs, random, 3e-6);
  }
}

}  // namespace
}  // namespace ebb::strided
