#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace ebb {
namespace {

// A folder under src/ includes only itself and those before it.
constexpr std::array<std::string_view, 15> layers = {"base", "memory", "profile", "tensor",  "cpu",
                                                     "gpu",  "io",     "trace",   "ops",     "symbol",
                                                     "plan", "data",   "runtime", "kvstore", "capi"};

bool may_include(std::string_view layer, std::string_view header) {
  if (header.find("..") != std::string_view::npos) return false;
  const std::string_view folder = header.substr(0, header.find('/'));
  if (folder == "mxnet" || folder == "ebbnet") return layer == "capi";
  if (layer == "gpu" && folder == "cpu") return false;
  const auto* own = std::ranges::find(layers, layer);
  return own != layers.end() && std::ranges::find(layers, folder) <= own;
}

TEST(Layers, TheRuleRefusesIncludesThatPointTheWrongWay) {
  EXPECT_TRUE(may_include("ops", "tensor/layout.h"));
  EXPECT_TRUE(may_include("ops", "ops/define.h"));
  EXPECT_FALSE(may_include("cpu", "ops/define.h"));
  EXPECT_FALSE(may_include("gpu", "cpu/device.h"));
  EXPECT_FALSE(may_include("base", "base/../ops/define.h"));
  EXPECT_FALSE(may_include("runtime", "mxnet/c_api.h"));
  EXPECT_FALSE(may_include("unlisted", "base/error.h"));
}

TEST(Layers, EachFolderIncludesOnlyThoseBeforeIt) {
  const std::filesystem::path root = EBB_SOURCE_DIR "/src";
  constexpr std::string_view directive = "#include ";
  std::vector<std::string> violations;
  int checked = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (!entry.is_regular_file()) continue;
    const std::filesystem::path path = entry.path().lexically_relative(root);
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      if (!line.starts_with(directive)) continue;
      const size_t start = directive.size() + 1;
      const std::string header = line.substr(start, line.find_first_of("\">", start) - start);
      if (line[start - 1] == '<' && !std::filesystem::is_regular_file(root / header)) continue;
      ++checked;
      if (!may_include(path.begin()->string(), header)) violations.push_back(path.string() + ": " + header);
    }
  }
  EXPECT_GT(checked, 100);
  EXPECT_THAT(violations, testing::IsEmpty());
}

}  // namespace
}  // namespace ebb
