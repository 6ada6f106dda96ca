#include "fuzz/parsers.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "io/file.h"
#include "memory/ledger.h"
#include "support/refusal.h"

namespace ebb::fuzz {
namespace {

class Parsers : public testing::TestWithParam<Parser> {
 protected:
  void SetUp() override { ledger::set_limit(size_t{256} << 20); }
  void TearDown() override { ledger::set_limit(0); }
};

TEST_P(Parsers, TakeTheirSeedsAndRefuseDamageWithAnError) {
  const std::vector<std::string> seeds = GetParam().seeds();
  ASSERT_FALSE(seeds.empty());
  size_t taken = 0;
  int refused = 0;
  for (const std::string& seed : seeds) {
    taken += refusal([&] { GetParam().read(seed); }).empty() ? 1 : 0;
    refused += count_refused_corruptions(seed, 1 + 1000 / static_cast<int>(seeds.size()), "0123456789-,()",
                                         GetParam().read);
  }
  // Some operator cases need NumPy's shape mode, or types other than float32.
  EXPECT_GE(10 * taken, 8 * seeds.size());
  EXPECT_GT(refused, 0);
}

// Each file in findings/ once crashed or stalled the parser that its name starts with.
TEST(Findings, AreRefused) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(EBB_SOURCE_DIR "/tests/fuzz/findings")) {
    SCOPED_TRACE(file.path());
    for (const Parser& parser : parsers()) {
      if (!file.path().filename().native().starts_with(parser.name)) continue;
      EXPECT_NE(refusal([&] { parser.read(read_file(file.path())); }), "");
      ++count;
    }
  }
  EXPECT_GT(count, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, Parsers, testing::ValuesIn(parsers().begin(), parsers().end()),
                         [](const auto& parser) { return parser.param.name; });

}  // namespace
}  // namespace ebb::fuzz
