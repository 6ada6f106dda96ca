#include <gtest/gtest.h>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuPool, CountsPaddingAndOverhangAsDefined) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const auto pooled = [&](Pooling pooling) {
      return result(Pool{pooling, {1, 3}, {{1, 2}, {0, 1}, {1, 1}}, {1, 4}},
                    {Array({1, 1, 1, 4}, {3, 9, -3, 6}, dtype)});
    };
    const double lowest = dtype == DType::float32 ? std::numeric_limits<float>::lowest()
                                                  : std::numeric_limits<double>::lowest();
    EXPECT_EQ(pooled(Pooling::maximum), (Numbers{9, 9, 6, lowest}));
    EXPECT_EQ(pooled(Pooling::sum), (Numbers{12, 12, 6, 0}));
    EXPECT_EQ(pooled(Pooling::average), (Numbers{6, 4, 6, 0}));
    EXPECT_EQ(pooled(Pooling::padded_average), (Numbers{4, 4, 3, 0}));
  }
}

TEST(CpuPool, MatchesThePlainKernel) {
  Random random(7);
  for (int round = 0; round < 120; ++round) {
    const bool global = round % 5 == 0;
    const int axes = round % 3 == 0 ? 3 : 2;
    Shape shape = {random.between(1, 2), random.between(1, round % 7 == 0 ? 220 : 20)};
    Pool pool = {static_cast<Pooling>(round % 4)};
    for (int axis = 0; axis < axes; ++axis) {
      const int64_t extent = random.between(1, axes == 3 ? 4 : 9);
      const int64_t pad = random.between(0, global ? 1 : 2);
      const int64_t kernel =
          global ? extent + pad : random.between(1, std::min<int64_t>(4, extent + 2 * pad));
      const int64_t stride = random.between(1, 3);
      shape.push_back(extent);
      pool.kernel.push_back(kernel);
      pool.window.stride.push_back(stride);
      pool.window.pad.push_back(pad);
      pool.window.dilation.push_back(1);
      pool.output.push_back(global ? 1 : divide_up(extent + 2 * pad - kernel, stride) + 1);
    }
    expect_matches_reference(
        pool, {random.array(shape, DType::float32, global ? Order::any : Order::channels_last)}, random,
        1e-5);
  }
}

}  // namespace
}  // namespace ebb::strided
