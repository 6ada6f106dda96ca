#include <gtest/gtest.h>

#include "base/error.h"
#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

Array indices(const Shape& shape, const Numbers& values) { return {shape, values, DType::int64}; }

void expect_index_error(const Primitive& primitive, const Arrays& inputs, const std::string& message) {
  try {
    run(primitive, inputs);
    ADD_FAILURE() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::index);
    EXPECT_EQ(error.what(), message);
  }
}

TEST(CpuGather, TakesRowsOrSingleElements) {
  for (const DType dtype : {DType::uint8, DType::float16, DType::float32, DType::int64}) {
    const Array data({3, 2}, {1, 2, 3, 4, 5, 6}, dtype);
    EXPECT_EQ(result(Gather{0}, {data, indices({4, 1}, {2, 0, 0, 1})}), (Numbers{5, 6, 1, 2, 1, 2, 3, 4}));
    EXPECT_EQ(result(Gather{1}, {data, indices({3, 1}, {1, 0, 1})}), (Numbers{2, 3, 6}));
    EXPECT_EQ(result(Gather{1}, {data, indices({1, 2}, {1, 0})}), (Numbers{2, 1, 4, 3, 6, 5}));
  }
}

TEST(CpuGather, NamesAnIndexOutOfRange) {
  expect_index_error(Gather{0}, {Array({2}, {1, 2}), indices({2}, {0, 2})},
                     "index 2 is out of range for axis 0, which has extent 2");
  expect_index_error(Gather{0}, {Array({0}, {}), indices({1}, {0})},
                     "index 0 is out of range for axis 0, which has extent 0");
}

TEST(CpuScatter, LastUpdateWinsOrAllAddUp) {
  for (const DType dtype : {DType::int8, DType::float16, DType::float32}) {
    const Array base({2, 2}, {1, 1, 1, 1}, dtype);
    const Array updates({3, 2}, {1, 2, 3, 4, 5, 6}, dtype);
    EXPECT_EQ(result(Scatter{0, false}, {base, indices({3, 1}, {1, 1, 1}), updates}), (Numbers{1, 1, 5, 6}));
    EXPECT_EQ(result(Scatter{0, true}, {base, indices({3, 2}, {0, 1, 0, 0, 1, 1}), updates}),
              (Numbers{5, 5, 6, 9}));
    EXPECT_EQ(result(Scatter{0, true}, {base, indices({1, 1}, {0}), updates}), (Numbers{10, 13, 1, 1}));
  }
}

TEST(CpuScatter, NamesAnIndexOutOfRange) {
  expect_index_error(Scatter{0, true}, {Array({2}, {1, 2}), indices({1}, {-1}), Array({1}, {3})},
                     "index -1 is out of range for axis 0, which has extent 2");
}

TEST(CpuScatter, AddsRowsAsThePlainKernelDoes) {
  Random random(9);
  for (const int64_t width : {1, 9, 200, 1030}) {
    const Arrays inputs = {random.array({7, width}), random.array({60, 1}, DType::int64, Order::any, 0, 7),
                           random.array({60, width}, DType::float32, Order::row_major)};
    for (int round = 0; round < 4; ++round) expect_matches_reference(Scatter{0, true}, inputs, random, 0);
  }
}

}  // namespace
}  // namespace ebb::strided
