#include <gtest/gtest.h>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuScan, GivesKnownValuesInEveryKindOfType) {
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::int32, DType::uint64}) {
    const Array source({2, 3}, {1, 5, 3, 4, 2, 6}, dtype);
    EXPECT_EQ(result(Scan{Reduction::sum, 1}, {source}), (Numbers{1, 6, 9, 4, 6, 12}));
    EXPECT_EQ(result(Scan{Reduction::product, 0}, {source}), (Numbers{1, 5, 3, 4, 10, 18}));
    EXPECT_EQ(result(Scan{Reduction::maximum, 1}, {source}), (Numbers{1, 5, 5, 4, 4, 6}));
    EXPECT_EQ(result(Scan{Reduction::minimum, 1}, {source}), (Numbers{1, 1, 1, 4, 2, 2}));
  }
  expect_close(result(Scan{Reduction::maximum, 0}, {Array({3}, {1, nan, 2})}), {1, nan, nan});
}

TEST(CpuScan, SumsAlongAnyAxisOfAnyLayoutAndInPlace) {
  Random random(1);
  for (int round = 0; round < 40; ++round) {
    const Shape shape = random.shape(1 + round % 4, 4000);
    const auto axis = static_cast<int>(random.between(0, shape.rank() - 1));
    const Array source = random.array(shape);
    Numbers expected = source.values();
    const int64_t step = shape.product(axis + 1, shape.rank());
    for (int64_t i = 0; i < shape.elements(); ++i) {
      if (i / step % shape[axis] > 0) expected[i] += expected[i - step];
    }
    expect_close(result(Scan{Reduction::sum, axis}, {source}), expected, 1e-7);
    Array shared(random.layout(source.layout()));
    shared.assign(source.values());
    run_on(Scan{Reduction::sum, axis}, {shared.view()}, {shared.view()});
    expect_close(shared.values(), expected, 1e-7);
  }
}

}  // namespace
}  // namespace ebb::strided
