#include <gtest/gtest.h>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuReduce, GivesKnownValuesInEveryKindOfType) {
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::int32, DType::uint64}) {
    const Array source({2, 3}, {1, 5, 3, 4, 2, 6}, dtype);
    EXPECT_EQ(result(Reduce{Reduction::sum, {0, 1}}, {source}), Numbers{21});
    EXPECT_EQ(result(Reduce{Reduction::product, {1}}, {source}), (Numbers{15, 48}));
    EXPECT_EQ(result(Reduce{Reduction::maximum, {0}}, {source}), (Numbers{4, 5, 6}));
    EXPECT_EQ(result(Reduce{Reduction::minimum, {1}}, {source}), (Numbers{1, 2}));
  }
}

TEST(CpuReduce, NothingReducesToTheIdentity) {
  EXPECT_EQ(result(Reduce{Reduction::product, {1}}, {Array({2, 0}, {})}), (Numbers{1, 1}));
  EXPECT_EQ(result(Reduce{Reduction::maximum, {0}}, {Array({0}, {})}), Numbers{-inf});
  EXPECT_EQ(result(Reduce{Reduction::minimum, {0}}, {Array({0}, {}, DType::int8)}), Numbers{127});
}

TEST(CpuReduce, ExtremesPassNaNOn) {
  Numbers values(80, 1);
  values[3] = nan;
  Numbers columns(40, 1);
  columns[3] = nan;
  on_every_isa([&] {
    expect_close(result(Reduce{Reduction::maximum, {1}}, {Array({2, 40}, values)}), {nan, 1});
    expect_close(result(Reduce{Reduction::minimum, {0}}, {Array({2, 40}, values)}), columns);
  });
}

TEST(CpuReduce, ALongSumLosesNothing) {
  Array tenth({1}, {0.1});
  const Layout repeated = {{{1 << 22}, DType::float32}, {0}};
  Array total({1}, {0});
  run_on(Reduce{Reduction::sum, {0}}, {{tenth.view().data, &repeated}}, {total.view()});
  EXPECT_EQ(total.values()[0], tenth.values()[0] * (1 << 22));
}

TEST(CpuReduce, MatchesThePlainKernel) {
  Random random(4);
  for (int round = 0; round < 160; ++round) {
    const Shape shape = random.shape(round % 5, 4000);
    const auto reduction = static_cast<Reduction>(round % 4);
    const bool multiplies = reduction == Reduction::product;
    const Array source =
        random.array(shape, DType::float32, Order::any, multiplies ? 0.99 : -4, multiplies ? 1.01 : 4);
    expect_matches_reference(Reduce{reduction, random.axes(shape.rank())}, {source}, random, 2e-7);
  }
}

TEST(CpuReduce, MatchesThePlainKernelWhenGroupsAreDivided) {
  Random random(5);
  const Array source = random.array({3, 300, 150}, DType::float32, Order::row_major);
  for (const Dims& axes : {Dims{0, 1, 2}, Dims{0, 1}, Dims{1, 2}, Dims{0, 2}, Dims{1}}) {
    expect_matches_reference(Reduce{Reduction::sum, axes}, {source}, random, 2e-7);
    expect_matches_reference(Reduce{Reduction::minimum, axes}, {source}, random, 0);
  }
}

}  // namespace
}  // namespace ebb::strided
