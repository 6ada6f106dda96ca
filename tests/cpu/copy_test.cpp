#include <gtest/gtest.h>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuCast, CopiesEveryElementBetweenAnyLayouts) {
  Random random(1);
  for (int round = 0; round < 120; ++round) {
    constexpr std::array types = {DType::float32, DType::float32, DType::int32,
                                  DType::float64, DType::float16, DType::uint8};
    const DType dtype = types[round % types.size()];
    const Shape shape = random.shape(round % 5, round % 30 == 13 ? 100000 : 3000);
    Array source = random.array(shape, dtype, Order::any, 0, 100);
    Array target(random.layout({shape, dtype}));
    run_on(Cast{dtype}, {source.view()}, {target.view()});
    expect_close(target.values(), source.values());
    expect_matches_reference(Cast{random.one_in(4) ? DType::int64 : dtype}, {source}, random, 0);
  }
}

TEST(CpuCast, TruncatesWrapsAndTestsForZero) {
  const Array source({4}, {-1.75, 0, 0.5, 258});
  EXPECT_EQ(result(Cast{DType::int32}, {source}), (Numbers{-1, 0, 0, 258}));
  EXPECT_EQ(result(Cast{DType::uint8}, {source}), (Numbers{255, 0, 0, 2}));
  EXPECT_EQ(result(Cast{DType::boolean}, {source}), (Numbers{1, 0, 1, 1}));
}

}  // namespace
}  // namespace ebb::strided
