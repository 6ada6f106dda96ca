#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuArgReduce, FindsTheFirstExtremeOrNaN) {
  const Array source({3, 4}, {1, 7, 7, 1, -inf, -inf, -inf, -inf, 2, nan, 9, nan});
  EXPECT_EQ(result(ArgReduce{true, 1}, {source}), (Numbers{1, 0, 1}));
  EXPECT_EQ(result(ArgReduce{false, 1}, {source}), (Numbers{0, 0, 1}));
  EXPECT_EQ(result(ArgReduce{true, 0}, {Array({2, 2}, {-3, 5, 4, 5}, DType::int8)}), (Numbers{1, 0}));
}

TEST(CpuSort, KeepsTiesInOrderAndCountsNaNAsLargest) {
  const Array source({6}, {nan, 0, -0.0, inf, -1, nan});
  EXPECT_EQ(result(Sort{0, false}, {source}), (Numbers{4, 1, 2, 3, 0, 5}));
  EXPECT_EQ(result(Sort{0, true}, {source}), (Numbers{0, 5, 3, 1, 2, 4}));
}

TEST(CpuSort, AgreesWithAStableSortOnLongLines) {
  constexpr int64_t length = 700;
  constexpr int64_t lines = 7;
  Random random(6);
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::int32, DType::uint64}) {
    const Array source =
        random.array({length, lines}, dtype, Order::any, dtype == DType::uint64 ? 0 : -300, 300);
    const Numbers values = source.values();
    for (const bool descending : {false, true}) {
      Numbers expected(values.size());
      for (int64_t line = 0; line < lines; ++line) {
        std::vector<int> order(length);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {},
                                 [&](int i) { return (descending ? -1 : 1) * values[i * lines + line]; });
        for (int64_t i = 0; i < length; ++i) expected[i * lines + line] = order[i];
      }
      expect_close(result(Sort{0, descending}, {source}), expected);
    }
  }
}

}  // namespace
}  // namespace ebb::strided
