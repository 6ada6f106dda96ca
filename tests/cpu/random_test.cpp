#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "cpu/philox.h"
#include "support/strided_array.h"

namespace ebb::strided {
namespace {

Numbers draw(const Shape& shape, DType dtype, const Numbers& key = {1, 2}, int64_t stream = 0) {
  return result(primitive::Random{{shape, dtype}, stream}, {Array({2}, key, DType::int64)});
}

TEST(CpuRandom, TheGeneratorHasPhiloxsKnownValues) {
  uint32_t counter[4] = {};
  cpu::philox::scramble({0, 0}, counter);
  EXPECT_EQ(std::to_array(counter),
            (std::array<uint32_t, 4>{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
}

TEST(CpuRandom, EveryBuildGivesThePlainBits) {
  Random random(1);
  for (const DType dtype : {DType::float32, DType::float64, DType::int64}) {
    for (const int64_t count : {1, 63, 1025, 40000}) {
      expect_matches_reference(primitive::Random{{{count}, dtype}, 5}, {Array({2}, {-3, 1e15}, DType::int64)},
                               random, 0);
    }
  }
}

TEST(CpuRandom, ANumberDependsOnItsPositionTheKeyAndTheStream) {
  const Numbers few = draw({7, 11}, DType::float32);
  const Numbers many = draw({50000}, DType::float32);
  EXPECT_TRUE(std::equal(few.begin(), few.end(), many.begin()));
  EXPECT_NE(draw({77}, DType::float32, {0, 2}), few);
  EXPECT_NE(draw({77}, DType::float32, {1, 0}), few);
  EXPECT_NE(draw({77}, DType::float32, {1, 2}, 1), few);
}

TEST(CpuRandom, FloatsFillTheUnitIntervalEvenly) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    std::array<int, 16> bins{};
    for (const double value : draw({64000}, dtype)) ++bins.at(static_cast<int>(std::floor(value * 16)));
    for (const int count : bins) EXPECT_NEAR(count, 4000, 250);  // four standard deviations
  }
}

}  // namespace
}  // namespace ebb::strided
