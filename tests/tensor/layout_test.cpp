#include "tensor/layout.h"

#include <gtest/gtest.h>

#include "support/strided_array.h"

namespace ebb {
namespace {

// The position of the element that is number `index` in row-major order.
int64_t position(const Layout& layout, int64_t index) {
  int64_t result = 0;
  for (int axis = layout.shape.rank() - 1; axis >= 0; --axis) {
    result += index % layout.shape[axis] * layout.strides[axis];
    index /= layout.shape[axis];
  }
  return result;
}

TEST(Layout, AReshapedViewVisitsTheSameElements) {
  strided::Random random(1);
  const std::vector<Shape> shapes = {{24},      {2, 12},    {4, 6},       {2, 3, 4},   {6, 1, 4},
                                     {3, 2, 4}, {12, 2, 1}, {2, 3, 2, 2}, {1, 8, 3, 1}};
  int views = 0;
  for (int round = 0; round < 2000; ++round) {
    const Layout before = random.layout({shapes[random.between(0, 8)], DType::float32});
    const std::optional<Layout> after = before.reshaped(shapes[random.between(0, 8)]);
    if (!after) continue;
    views += before.has_order(Order::row_major) ? 0 : 1;
    for (int64_t index = 0; index < 24; ++index) ASSERT_EQ(position(before, index), position(*after, index));
  }
  EXPECT_GT(views, 100);
}

TEST(Layout, APartOfAChannelsLastArrayIsChannelsLastAtAWiderPitch) {
  const Layout whole = Layout::channels_last({{2, 10, 3, 4}, DType::float32});
  const Layout part{{{2, 6, 3, 4}, DType::float32}, whole.strides};
  EXPECT_TRUE(part.has_order(Order::channels_last));
  EXPECT_FALSE(part.has_order(Order::row_major));
  EXPECT_EQ(part.pitch(), 10);
  EXPECT_EQ(Layout::like(part, part), Layout::channels_last(part));
}

TEST(Layout, PooledChannelsAreInBothOrders) {
  EXPECT_TRUE(Layout::channels_last({{2, 10, 1, 1}, DType::float32}).has_order(Order::row_major));
}

}  // namespace
}  // namespace ebb
