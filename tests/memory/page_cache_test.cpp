#include "memory/page_cache.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <list>
#include <random>
#include <thread>

#include "base/error.h"
#include "memory/arena_pool.h"

namespace ebb {
namespace {

using page_cache::Contents;

constexpr size_t mebibyte = size_t{1} << 20;
constexpr size_t granule = 64 << 10;  // a whole number of pages on every system

size_t cached() { return ledger::statistics()[Use::cached]; }

// Blocks would bypass the cache in a sanitizer's build.
struct Pages {
  explicit Pages(size_t size, Contents contents = Contents::any)
      : start(page_cache::take(size, contents)), bytes(size) {}
  Pages(const Pages&) = delete;
  ~Pages() { page_cache::give(start, bytes); }

  std::byte* start;
  size_t bytes;
};

bool is_watched() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name == "ebbnet-cache") return true;
  }
  return false;
}

template <class Condition>
bool eventually(const Condition& holds) {
  for (int tries = 0; tries < 3000 && !holds(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

class PageCache : public testing::Test {
 protected:
  PageCache() {
    for (int i = 0; i < 20; ++i) weights.emplace_back(mebibyte);
    page_cache::empty();
  }
  ~PageCache() override {
    ledger::set_limit(0);
    weights.clear();
    page_cache::empty();
  }
  static void leave(size_t bytes) { const Pages pages(bytes); }

  std::list<Pages> weights;
};

TEST_F(PageCache, SplitsAnExtentAndJoinsItAgain) {
  std::byte* start = Pages(8 * mebibyte).start;
  {
    const Pages first(3 * mebibyte);
    const Pages second(mebibyte);
    EXPECT_EQ(first.start, start);
    EXPECT_EQ(second.start, start + 3 * mebibyte);
    EXPECT_EQ(cached(), 4 * mebibyte);
  }
  EXPECT_EQ(Pages(8 * mebibyte).start, start);
}

TEST_F(PageCache, ZerosAreZerosWhateverWasCached) {
  for (const size_t bytes : {mebibyte, 4 * mebibyte}) {
    std::memset(Block(bytes, Use::arrays).data(), 1, bytes);
    const Block zeros = Block::zeroed(bytes, Use::arrays);
    EXPECT_EQ(std::count(zeros.data(), zeros.data() + bytes, std::byte{0}), bytes);
  }
}

TEST_F(PageCache, ArraysOfAnySizeNeitherOverlapNorRaiseThePeak) {
  std::mt19937 random(1);
  std::vector<std::optional<Pages>> arrays(40);
  size_t peak = 0;
  for (int round = 0; round < 1000; ++round) {
    const size_t index = random() % arrays.size();
    std::optional<Pages>& array = arrays[index];
    const auto mark = static_cast<std::byte>(index);
    for (size_t at = 0; array && at < array->bytes; at += granule) ASSERT_EQ(array->start[at], mark);
    array.emplace(granule * (1 + random() % (1U << random() % 6)));
    for (size_t at = 0; at < array->bytes; at += granule) array->start[at] = mark;
    const size_t live = ledger::statistics()[Use::arrays];
    peak = std::max(peak, live);
    ASSERT_LE(live + cached(), peak);
  }
}

TEST_F(PageCache, OutlastsATrainingStepButNotTheModel) {
  std::list<Pages> tape;
  for (int i = 0; i < 100; ++i) tape.emplace_back(8 * mebibyte, Contents::zeros);
  for (; !tape.empty(); tape.pop_back()) leave(8 * mebibyte);
  EXPECT_GE(cached(), 800 * mebibyte);
  while (weights.size() > 4) weights.pop_back();
  EXPECT_LE(cached(), 4 * mebibyte);
}

TEST_F(PageCache, GivesWayToTheLimit) {
  leave(8 * mebibyte);
  ledger::set_limit(ledger::statistics().tensor_bytes);
  EXPECT_NO_THROW(Block(64, Use::weights));
  EXPECT_NO_THROW(leave(8 * mebibyte));
  // Cached pages are no way round a limit that has been lowered.
  ledger::set_limit(ledger::statistics().tensor_bytes - 6 * mebibyte);
  const size_t before = ledger::statistics()[Use::arrays];
  EXPECT_THROW(leave(4 * mebibyte), Error);
  EXPECT_EQ(cached(), 0U);
  EXPECT_EQ(ledger::statistics()[Use::arrays], before);
}

TEST_F(PageCache, GivesWayToAnArena) {
  leave(8 * mebibyte);
  ArenaPool().reserve(mebibyte);
  EXPECT_EQ(cached(), 0U);
}

TEST_F(PageCache, EmptiesWhenIdleAndLeavesNoThread) {
  for (int round = 0; round < 2; ++round) {
    leave(8 * mebibyte);
    EXPECT_TRUE(eventually([] { return cached() == 0 && !is_watched(); }));
  }
}

TEST_F(PageCache, WorksInTheChildOfAFork) {
  leave(8 * mebibyte);
  const pid_t child = fork();
  if (child == 0) {
    bool works = cached() == 0;
#ifndef EBB_SANITIZED  // the thread sanitizer allows no new thread here
    leave(8 * mebibyte);
    works = works && cached() > 0 && eventually([] { return cached() == 0; });
#endif
    page_cache::empty();
    _exit(works ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace ebb
