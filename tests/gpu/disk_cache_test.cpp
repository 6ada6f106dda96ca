#include "gpu/disk_cache.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

namespace ebb::gpu {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public testing::Test {
 protected:
  void SetUp() override {
    root = testing::TempDir() + "ebbnet-cache-XXXXXX";
    ASSERT_NE(mkdtemp(root.data()), nullptr);
    folder = root + "/not/yet made";
  }
  void TearDown() override { fs::remove_all(root); }

  std::vector<fs::path> files() const { return {fs::directory_iterator(folder), fs::directory_iterator()}; }

  std::string root;
  std::string folder;
};

TEST_F(DiskCacheTest, GivesBackOnlyWhatWasStoredUnderAKey) {
  const std::string binary("a\0b", 3);
  DiskCache(folder).store("key", binary);
  EXPECT_EQ(DiskCache(folder).find("key"), binary);
  EXPECT_EQ(DiskCache(folder).find("other"), "");
}

TEST_F(DiskCacheTest, TakesADamagedOrShortFileAsAbsent) {
  const DiskCache cache(folder);
  cache.store("key", "binary");
  const fs::path path = files().at(0);
  for (size_t place = 0, size = fs::file_size(path); place < size; ++place) {
    std::fstream(path, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(place)).put('#');
    EXPECT_EQ(cache.find("key"), "") << place;
    cache.store("key", "binary");
    fs::resize_file(path, place);
    EXPECT_EQ(cache.find("key"), "") << place;
    cache.store("key", "binary");
    ASSERT_EQ(cache.find("key"), "binary");
  }
}

TEST_F(DiskCacheTest, DropsTheLeastRecentlyUsedAndLeavesOtherFilesAlone) {
  const DiskCache cache(folder, 2500);
  const std::string binary(1000, 'x');
  cache.store("used", binary);
  cache.store("unused", binary);
  std::ofstream(folder + "/notes") << std::string(5000, 'y');
  for (const fs::path& path : files())
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  EXPECT_EQ(cache.find("used"), binary);
  cache.store("new", binary);
  EXPECT_EQ(cache.find("unused"), "");
  EXPECT_EQ(cache.find("used"), binary);
  EXPECT_EQ(cache.find("new"), binary);
  EXPECT_TRUE(fs::exists(folder + "/notes"));
}

TEST_F(DiskCacheTest, AReaderAmongWritersSeesOneWholeFile) {
  const DiskCache cache(folder);
  std::vector<std::jthread> writers;
  for (const char letter : {'a', 'b', 'c'}) {
    writers.emplace_back([&, letter] {
      for (int round = 0; round < 50; ++round) {
        cache.store("key", std::string(100'000, letter));
        const std::string found = cache.find("key");
        EXPECT_TRUE(found.size() == 100'000 && found.find_first_not_of(found[0]) == std::string::npos);
      }
    });
  }
  writers.clear();
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(DiskCacheTest, DoesWithoutAFolderThatCannotBeMade) {
  std::ofstream(root + "/not") << "a file";
  DiskCache(folder).store("key", "binary");
  EXPECT_EQ(DiskCache(folder).find("key"), "");
}

}  // namespace
}  // namespace ebb::gpu
