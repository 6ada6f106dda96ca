#include <cmath>

#include "ebb/json.h"
#include "ebb/labels.h"
#include "ebb/options.h"
#include "ebb/parse.h"
#include "ebb/results.h"
#include "ebb/unicode.h"
#include "workspace.h"

namespace ebb::cli {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;

TEST(Labels, ReadTheSameHoweverTheyWereSaved) {
  for (const std::string_view file :
       {"a\né\n"sv, "a\r\né"sv, "a\ré\r"sv, "\uFEFFa\né\n\n\n"sv, "\n a\t\n\né \n"sv, "a\n\xE9\n"sv,
        "\xFF\xFE\x61\0\n\0\xE9\0"sv, "\xFE\xFF\0a\0\n\0\xE9"sv, "a\0\n\0\xE9\0"sv}) {
    EXPECT_THAT(Labels(file).for_classes(2), ElementsAre("a", "é")) << printable(file);
  }
}

TEST(Labels, KeepABlankLineOnlyWhereItMakesTheCountRight) {
  EXPECT_THAT(Labels("\na\nb\n").for_classes(3), ElementsAre("", "a", "b"));
  EXPECT_THAT(Labels("\na\nb\n").for_classes(4), testing::IsEmpty());
}

TEST(Printable, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("\x1b[2J\n\xFF\u009b猫"), "\\x1b[2J\\x0a\\xff\\u009b猫");
}

TEST(Json, IsValidForAnyBytesAndNumbers) {
  EXPECT_EQ(
      Json::object({{"text", "\"\0\xC3(é"sv}, {"number", std::nan("")}, {"shape", Shape{unknown_dim, 3}}})
          .str(),
      R"json({"text": "\"\u0000\uFFFD(\u00E9", "number": null, "shape": [null, 3]})json");
}

TEST(Parse, TakesShapesAsPeopleTypeThem) {
  for (const char* value : {"1,3,8", "1x3x8", "(1, 3, 8)", "[1,3,8,]"})
    EXPECT_EQ(parse_shape("--shape", value), (Shape{1, 3, 8}));
  for (const char* value : {"", "1,,3", "0", "-1", "1.5", "99999999999", "9999999,9999999"}) {
    EXPECT_THROW(parse_shape("--shape", value), UsageError) << value;
  }
}

TEST(Parse, TakesFractionsAndRefusesWhatIsNotFinite) {
  EXPECT_THAT(parse_numbers("--mean", "1/4, -2"), ElementsAre(0.25, -2));
  for (const char* value : {"1/0", "nan", "one"}) EXPECT_THROW(parse_numbers("--mean", value), UsageError);
}

TEST(Ranking, PutsNanLastAndTiesInOrder) {
  std::vector<size_t> order;
  for (const auto& entry : rank_classes({NAN, 1, 3, 1}, 9, false, {}).best) order.push_back(entry.index);
  EXPECT_THAT(order, ElementsAre(2, 1, 3, 0));
}

TEST(Ranking, AppliesSoftmaxOnlyToRawScores) {
  EXPECT_DOUBLE_EQ(rank_classes({1000, 1000}, 1, true, {}).best[0].score, 0.5);
  EXPECT_DOUBLE_EQ(rank_classes({0.1, 0.9}, 1, true, {}).best[0].score, 0.9);
}

}  // namespace
}  // namespace ebb::cli
