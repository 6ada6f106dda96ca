// The memory contract on gpu(0).
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "gpu/devices.h"
#include "memory/arena_pool.h"
#include "support/refusal.h"

namespace ebb::gpu {
namespace {

constexpr size_t mebibyte = 1 << 20;

class GpuMemoryTest : public testing::Test {
 protected:
  void SetUp() override { release_unused(); }
  void TearDown() override {
    ledger::set_limit(0);
    release_unused();
    EXPECT_EQ(memory_use().bytes, 0U);
  }

  const Location there = device(0).location();
};

TEST_F(GpuMemoryTest, OnlyArraysAreCachedAndNeverPastTheirPeak) {
  {
    const Block weights(mebibyte, Use::weights, there);
  }
  EXPECT_EQ(memory_use().bytes, 0U);
  for (size_t size = 1; size <= 8; ++size) {
    {
      const Block array(size * mebibyte, Use::arrays, there);
    }
    EXPECT_LE(memory_use().bytes, size * mebibyte);
  }
}

TEST_F(GpuMemoryTest, AnIdleCacheEmptiesByItself) {
  const Block kept(mebibyte, Use::arrays, there);
  {
    const Block array(mebibyte, Use::arrays, there);
  }
  for (int look = 0; look < 600 && memory_use().bytes > mebibyte; ++look)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(memory_use().bytes, mebibyte);
}

TEST_F(GpuMemoryTest, TheLimitCountsTheDeviceAndEmptiesItsCacheFirst) {
  {
    const Block array(8 * mebibyte, Use::arrays, there);
  }
  ledger::set_limit(ledger::statistics().tensor_bytes - ledger::statistics()[Use::cached] + 5 * mebibyte);
  const Block fits(4 * mebibyte, Use::arrays, there);
  EXPECT_THAT(refusal([&] { const Block more(2 * mebibyte, Use::arrays, there); }),
              testing::HasSubstr("EBB_MEMORY_LIMIT"));
}

TEST_F(GpuMemoryTest, MoreThanTheDeviceHasIsACleanError) {
  const size_t before = ledger::statistics()[Use::weights];
  const size_t bytes = 2 * memory_information(0).total_bytes;
  EXPECT_THAT(refusal([&] { const Block all(bytes, Use::weights, there); }),
              testing::HasSubstr("gpu(0): out of memory"));
  EXPECT_EQ(ledger::statistics()[Use::weights], before);
  const Block zeros = Block::zeroed(12, Use::arrays, there);
  int32_t last = 1;
  transfer(&last, zeros.data() + 8, sizeof last);
  EXPECT_EQ(last, 0);
}

TEST_F(GpuMemoryTest, AnArenaPoolKeepsOneArenaInEachLocation) {
  ArenaPool pool;
  pool.reserve(mebibyte, there);
  pool.reserve(2 * mebibyte);
  EXPECT_EQ(pool.idle_bytes(there), mebibyte);
  EXPECT_EQ(Location::of(ArenaPool::Lease(pool, 64, there).data()), there);
  EXPECT_EQ(Location::of(ArenaPool::Lease(pool, 64).data()), Location());
}

}  // namespace
}  // namespace ebb::gpu
