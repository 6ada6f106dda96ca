#include <gtest/gtest.h>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuMoments, GivesTheMeanAndTheBiasedVariance) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Arrays moments = run(Moments{{1}}, {Array({2, 4}, {1, 2, 3, 6, 5, 5, 5, 5}, dtype)});
    EXPECT_EQ(moments[0].values(), (Numbers{3, 5}));
    EXPECT_EQ(moments[1].values(), (Numbers{3.5, 0}));
  }
}

TEST(CpuMoments, ALargeMeanDoesNotCancelTheVariance) {
  Numbers values(4000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 1e7 + (i < 2000 ? 1 : -1);
  on_every_isa([&] {
    EXPECT_EQ(run(Moments{{0}}, {Array({100, 40}, values)})[1].values(), Numbers(40, 1));
    EXPECT_EQ(run(Moments{{0, 1}}, {Array({100, 40}, values)})[1].values(), Numbers{1});
  });
}

TEST(CpuMoments, MatchesThePlainKernel) {
  Random random(1);
  for (int round = 0; round < 80; ++round) {
    const Shape shape = random.shape(round % 5, 4000);
    expect_matches_reference(Moments{random.axes(shape.rank())}, {random.array(shape)}, random, 2e-7);
  }
  for (const Shape& shape : {Shape{2, 1100, 6, 6}, Shape{3, 40, 25, 25}}) {
    const Array x = random.array(shape, DType::float32, Order::channels_last);
    expect_matches_reference(Moments{{0, 2, 3}}, {x}, random, 2e-7);
  }
}

const Expression third_input = {{{Function::input, {2}}}};
// The third input where x exceeds the centre, and otherwise zero.
const Expression masked = {{{Function::input, {0}},
                            {Function::input, {1}},
                            {Function::input, {2}},
                            {Function::constant},
                            {Function::subtract, {0, 1}},
                            {Function::less, {3, 4}},
                            {Function::where, {5, 2, 3}}}};

TEST(CpuCrossSums, GivesBothSums) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Arrays inputs = {Array({1, 3}, {1, 3, 6}, dtype), Array({1, 1}, {2}, dtype),
                           Array({3}, {10, 20, 30}, dtype)};
    EXPECT_EQ(run(CrossSums{{1}, third_input}, inputs)[0].values(), Numbers{60});
    EXPECT_EQ(run(CrossSums{{1}, third_input}, inputs)[1].values(), Numbers{130});
    EXPECT_EQ(run(CrossSums{{1}, masked}, inputs)[0].values(), Numbers{50});
    EXPECT_EQ(run(CrossSums{{1}, masked}, inputs)[1].values(), Numbers{140});
  }
  EXPECT_EQ(result(CrossSums{{1}, masked}, {Array({2, 0}, {}), Array({2, 1}, {1, 2}), Array({0}, {})}),
            (Numbers{0, 0}));
}

// Small whole numbers make every sum exact, so no term can hide in a tolerance.
void expect_exact_sums(const Expression& g, Array x, Array other, const Dims& axes, Random& random) {
  Shape kept = x.layout().shape;
  for (const int64_t axis : axes) kept[axis] = 1;
  Arrays inputs = {std::move(x), random.array(kept), std::move(other)};
  for (Array& input : inputs) {
    Numbers values = input.values();
    for (double& value : values) value = static_cast<int>(value);
    input.assign(values);
  }
  expect_matches_reference(CrossSums{axes, g}, inputs, random, 0);
}

TEST(CpuCrossSums, MatchesThePlainKernel) {
  // This is not zero in the unused lanes of a vector.
  const Expression shifted = {{{Function::input, {2}}, {Function::constant, {}, 3}, {Function::add, {0, 1}}}};
  Random random(2);
  for (int round = 0; round < 150; ++round) {
    const Shape shape = random.shape(round % 5, 4000);
    expect_exact_sums(round % 2 == 0 ? masked : shifted, random.array(shape),
                      random.array(random.one_in(2) ? shape : random.broadcastable(shape)),
                      random.axes(shape.rank()), random);
  }
}

TEST(CpuCrossSums, MatchesThePlainKernelWhenGroupsAreDivided) {
  Random random(3);
  for (const Shape& shape : {Shape{2, 1100, 8, 8}, Shape{5, 2, 90, 90}, Shape{3, 96, 15, 17}}) {
    const Array last = random.array(shape, DType::float32, Order::channels_last);
    const Array first = random.array(shape, DType::float32, Order::row_major);
    expect_exact_sums(masked, last, last, {0, 2, 3}, random);
    expect_exact_sums(masked, last, first, {0, 2, 3}, random);
    expect_exact_sums(third_input, first, first, {0, 2, 3}, random);
  }
}

TEST(CpuCrossSums, ALongSumLosesLittle) {
  Array tenth({1}, {0.1});
  Array zeros({2}, {0, 0});
  for (const Shape& shape : {Shape{1 << 20, 1}, Shape{1 << 20, 2}}) {
    const Layout repeated = {{shape, DType::float32}, {0, 0}};
    const Layout row = Layout::row_major({shape.with(0, 1), DType::float32});
    Arrays sums(2, Array(row));
    const View x = {tenth.view().data, &repeated};
    run_on(CrossSums{{0}, third_input}, {x, {zeros.view().data, &row}, x}, views_of(sums));
    expect_close(sums[0].values(), Numbers(shape[1], 0.1 * (1 << 20)), 2e-6);
  }
}

}  // namespace
}  // namespace ebb::strided
