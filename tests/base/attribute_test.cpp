#include "base/attribute.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "support/refusal.h"

namespace ebb {
namespace {

using testing::HasSubstr;

template <class T>
T parsed(std::string_view text) {
  T result{};
  parse_attribute(text, result);
  return result;
}

template <class T>
std::string parse_error(std::string_view text) {
  return refusal([&] { parsed<T>(text); });
}

TEST(Attribute, ReadsIntegersAsEveryFrontEndWritesThem) {
  for (const char* text :
       {"8", " 8 ", "+8", "8L", "8.0", "8.", "0.8e1", "np.int64(8)", "numpy.float32(8.0)"}) {
    EXPECT_EQ(parsed<int>(text), 8) << text;
  }
  EXPECT_EQ(parsed<int64_t>("9223372036854775807"), std::numeric_limits<int64_t>::max());
}

TEST(Attribute, RefusesWhatIsNotAnInteger) {
  for (const char* text : {"", "L", "8.5", "8 8", "eight", "None", "+-8", "nan", "inf", "1e30", "np.int64(8",
                           "9223372036854775808"}) {
    EXPECT_EQ(parse_error<int64_t>(text), "expected an integer, but got " + quote(text));
  }
  EXPECT_THAT(parse_error<int>("2147483648"), HasSubstr("32 bits"));
}

TEST(Attribute, ReadsReals) {
  EXPECT_EQ(parsed<double>("1e-05"), 1e-5);
  EXPECT_EQ(parsed<double>("1.0E-5"), 1e-5);
  EXPECT_EQ(parsed<double>(".25f"), 0.25);
  EXPECT_EQ(parsed<double>("np.float64(-0.1)"), -0.1);
  EXPECT_EQ(parsed<double>("-inf"), -std::numeric_limits<double>::infinity());
  EXPECT_EQ(parsed<double>("Infinity"), std::numeric_limits<double>::infinity());
  EXPECT_TRUE(std::isnan(parsed<double>("nan")));
  EXPECT_THAT(parse_error<double>("0,5"), HasSubstr("expected a number"));
}

TEST(Attribute, ReadsTruthValues) {
  for (const char* text : {"1", "true", "True", "TRUE", "np.True_"}) EXPECT_TRUE(parsed<bool>(text)) << text;
  for (const char* text : {"0", "false", "False", "np.False_"}) EXPECT_FALSE(parsed<bool>(text)) << text;
  for (const char* text : {"2", "yes", "", "None"})
    EXPECT_THAT(parse_error<bool>(text), HasSubstr("True, False"));
}

TEST(Attribute, ReadsTuples) {
  for (const char* text : {"(2,3)", "[2, 3]", " ( 2L, 3L, ) ", "2,3", "(np.int64(2), 3)", "(2.0, 3)"}) {
    EXPECT_EQ(parsed<Dims>(text), Dims({2, 3})) << text;
  }
  for (const char* text : {"(8L,)", "8", "(8)", "np.int32(8)"})
    EXPECT_EQ(parsed<Dims>(text), Dims{8}) << text;
  for (const char* text : {"()", "[ ]", "None"}) EXPECT_TRUE(parsed<Dims>(text).empty()) << text;
  EXPECT_EQ(parsed<Reals>("(.1, 2)"), Reals({0.1, 2}));
  EXPECT_EQ(parsed<OptionalDims>("(None, -3)"), OptionalDims({std::nullopt, -3}));
}

TEST(Attribute, RefusesMalformedTuples) {
  for (const char* text : {"", "(", "(2, 3", "(2, 3]", "(,)", "(2,,3)", "(2 3)", "((2, 3))", "(None, 1)"}) {
    EXPECT_THAT(parse_error<Dims>(text), HasSubstr("expected a tuple")) << text;
  }
}

TEST(Attribute, ReadsElementTypesByNameAndNumber) {
  for (const char* text :
       {"float16", "2", "<class 'numpy.float16'>", "<type 'numpy.float16'>", "dtype('float16')"}) {
    EXPECT_EQ(parsed<DType>(text), DType::float16) << text;
  }
  EXPECT_EQ(parsed<DType>("None"), DType::unknown);
  EXPECT_EQ(parsed<DType>("-1"), DType::unknown);
  EXPECT_THAT(parse_error<DType>("complex64"), HasSubstr("element type"));
  EXPECT_THAT(parse_error<DType>("13"), HasSubstr("element type"));
}

TEST(Attribute, NoneLeavesAnOptionalEmpty) {
  EXPECT_EQ(parsed<std::optional<int>>("None"), std::nullopt);
  EXPECT_EQ(parsed<std::optional<int>>("-1"), -1);
}

TEST(Attribute, TheLastOfARepeatedKeyWins) {
  const Attributes attributes = {{"a", "1"}, {"b", "2"}, {"a", "3"}};
  EXPECT_EQ(*find_attribute(attributes, "a"), "3");
  EXPECT_EQ(find_attribute(attributes, "c"), nullptr);
}

}  // namespace
}  // namespace ebb
