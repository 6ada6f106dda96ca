#include <gtest/gtest.h>

#include "support/strided_array.h"

namespace ebb::strided {
namespace {

using namespace primitive;

TEST(CpuCreation, LiteralAndIotaTakeTheirType) {
  EXPECT_EQ(result(Literal{{{3}, DType::int8}, {1.5, -2, 3}}, {}), (Numbers{1, -2, 3}));
  EXPECT_EQ(result(Iota{4, DType::float16}, {}), (Numbers{0, 1, 2, 3}));
}

TEST(CpuConcat, JoinsPartsAndPassesOverEmptyOnes) {
  EXPECT_EQ(result(Concat{1}, {Array({2, 1}, {1, 4}), Array({2, 0}, {}), Array({2, 2}, {2, 3, 5, 6})}),
            (Numbers{1, 2, 3, 4, 5, 6}));
}

TEST(CpuConcat, StaysChannelsLastOnlyWhenJoiningChannels) {
  Array pixels(Layout::channels_last({{1, 2, 1, 2}, DType::float32}));
  pixels.assign({1, 2, 3, 4});
  const Array planes({1, 2, 1, 2}, {5, 6, 7, 8});
  const Array joined = run(Concat{1}, {planes, pixels})[0];
  EXPECT_TRUE(joined.layout().has_order(Order::channels_last));
  EXPECT_EQ(joined.values(), (Numbers{5, 6, 7, 8, 1, 2, 3, 4}));
  EXPECT_TRUE(run(Concat{0}, {planes, pixels})[0].layout().has_order(Order::row_major));
}

TEST(CpuConcat, KeepsAPartThatIsAlreadyInPlace) {
  Array whole({2, 3}, {1, 2, 0, 4, 5, 0});
  Layout part = whole.layout();
  part.shape = {2, 2};
  Array last({2, 1}, {3, 6});
  run_on(Concat{1}, {{whole.view().data, &part}, last.view()}, {whole.view()});
  EXPECT_EQ(whole.values(), (Numbers{1, 2, 3, 4, 5, 6}));
}

TEST(CpuPad, SurroundsAndSpreadsTheElements) {
  const Array source({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(result(Pad{{1, 0}, {0, 1}, {0, 0}, 9}, {source}), (Numbers{9, 9, 9, 9, 1, 2, 3, 9, 4, 5, 6, 9}));
  EXPECT_EQ(result(Pad{{0, 1}, {0, 0}, {0, 1}, 0}, {source}), (Numbers{0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6}));
  EXPECT_EQ(result(Pad{{20}, {20}, {3}, 7}, {Array({0}, {}, DType::int16)}), Numbers(40, 7));
}

TEST(CpuHostCall, SeesRowMajorInputs) {
  const auto second = [](std::span<const View> inputs, std::span<const View> outputs) {
    *outputs[0].as<float>() = inputs[0].as<float>()[1];
  };
  Array transposed(Layout{{{2, 2}, DType::float32}, {1, 2}});
  transposed.assign({1, 2, 3, 4});
  const HostCall call = {"second", {{{1}, DType::float32}}, std::make_shared<HostCall::Body>(second)};
  EXPECT_EQ(result(call, {transposed}), Numbers{2});
}

}  // namespace
}  // namespace ebb::strided
