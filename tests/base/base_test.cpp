#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "base/element.h"
#include "base/shape.h"

namespace ebb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(SmallVector, KeepsItsElementsAsItOutgrowsTheInlineRoom) {
  SmallVector<std::string, 2> words = {"a long word that is not stored inline", "b"};
  words.push_back(words[0]);
  words.insert(words.begin(), "first");
  words.erase(words.begin() + 1);
  const SmallVector<std::string, 2> moved = std::move(words);
  EXPECT_THAT(std::vector(moved.begin(), moved.end()),
              ElementsAre("first", "b", "a long word that is not stored inline"));
}

TEST(Shape, MergesWhatEachSideKnows) {
  Shape shape = {unknown_dim, 3};
  EXPECT_TRUE(shape.merge({2, unknown_dim}));
  EXPECT_FALSE(shape.merge({2, 4}));
  EXPECT_EQ(shape, Shape({2, 3}));
}

TEST(Shape, ReadsLegacyZerosAsUnknown) {
  EXPECT_EQ(to_string(Shape::from_legacy({0, 200})), "(?, 200)");
  EXPECT_FALSE(Shape::from_legacy({}).has_rank());
}

TEST(Shape, RefusesASizeThatOverflowsEvenWhenItIsEmpty) {
  const int64_t huge = int64_t{1} << 39;
  EXPECT_THAT([&] { Shape({0, huge, huge}).elements(); }, ThrowsMessage<Error>(HasSubstr("past the limit")));
}

TEST(Half, EveryValueSurvivesTheTripThroughFloat) {
  for (uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
    const auto value = static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>(bits)));
    ASSERT_EQ(Half(value).bits, std::isnan(value) ? (bits & 0x8000) | 0x7E00 : bits);
  }
}

TEST(Half, RoundsTiesToEvenAndOverflowsToInfinity) {
  EXPECT_EQ(static_cast<float>(Half(2049.0F)), 2048);
  EXPECT_EQ(static_cast<float>(Half(2051.0F)), 2052);
  EXPECT_EQ(static_cast<float>(Half(65519.0F)), 65504);
  EXPECT_TRUE(std::isinf(static_cast<float>(Half(65520.0F))));
}

TEST(Text, QuotingLeavesNoControlCharacterOrBrokenUtf8) {
  EXPECT_EQ(quote("a\x1b[0m\xff\xc3\xa9"), "'a\\x1b[0m\\xff\xc3\xa9'");
  EXPECT_LT(quote(std::string(100000, 'x')).size(), 300U);
}

TEST(Text, BracesInAnArgumentStayText) { EXPECT_EQ(text("{} {}", "{0}", Shape{5}), "{0} (5,)"); }

}  // namespace
}  // namespace ebb
