#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "base/error.h"
#include "memory/arena_pool.h"
#include "memory/page_cache.h"
#include "memory/slab.h"

namespace ebb {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr size_t mebibyte = size_t{1} << 20;

size_t held(Use use) { return ledger::statistics()[use]; }

struct ScopedLimit {
  explicit ScopedLimit(size_t bytes) {
    page_cache::empty();
    ledger::set_limit(ledger::statistics().tensor_bytes + bytes);
  }
  ~ScopedLimit() { ledger::set_limit(0); }
};

TEST(Slab, ObjectsDoNotOverlapAndTheirPagesGoBack) {
  slab::trim();
  const size_t before = held(Use::metadata);
  std::mt19937 random(1);
  std::vector<std::span<unsigned char>> objects(2000);
  for (int round = 0; round < 6000; ++round) {
    const size_t index = random() % objects.size();
    const auto mark = static_cast<unsigned char>(index);
    std::span<unsigned char>& object = objects[index];
    ASSERT_EQ(std::count(object.begin(), object.end(), mark), std::ssize(object));
    slab::free(object.data());
    const size_t bytes = random() % (size_t{2} << random() % 17);
    object = {static_cast<unsigned char*>(slab::allocate(bytes)), bytes};
    ASSERT_EQ(reinterpret_cast<uintptr_t>(object.data()) % (bytes > 0 && bytes % 64 == 0 ? 64 : 16), 0U);
    std::memset(object.data(), mark, bytes);
  }
  for (const auto& object : objects) slab::free(object.data());
  slab::trim();
  EXPECT_EQ(held(Use::metadata), before);
}

TEST(Block, IsChargedWhileItLives) {
  const size_t before = held(Use::arrays);
  {
    const Block block = Block::zeroed(3 * mebibyte, Use::arrays);
    EXPECT_EQ(held(Use::arrays), before + 3 * mebibyte);
    EXPECT_EQ(block.data()[3 * mebibyte - 1], std::byte{0});
  }
  EXPECT_EQ(held(Use::arrays), before);
}

TEST(Block, PastTheLimitFailsWithTheSizesAndChargesNothing) {
  const ScopedLimit limit(mebibyte);
  const size_t before = ledger::statistics().tensor_bytes;
  EXPECT_THAT(
      [] { Block(2 * mebibyte, Use::weights); },
      ThrowsMessage<Error>(AllOf(HasSubstr("2.0 MiB"), HasSubstr("weights"), HasSubstr("EBB_MEMORY_LIMIT"))));
  EXPECT_EQ(ledger::statistics().tensor_bytes, before);
}

TEST(Ledger, ReadsSizesAsPeopleWriteThem) {
  EXPECT_EQ(ledger::parse_byte_size("1000"), 1000U);
  for (const char* size : {"1536M", "1.5G", "1.5 GiB", "1.5gb", "1572864k"}) {
    EXPECT_EQ(ledger::parse_byte_size(size), 1536 * mebibyte) << size;
  }
  for (const char* size : {"", "lots", "-1", "12X", "nan", "1e30", "0.5"}) {
    EXPECT_THROW(ledger::parse_byte_size(size), Error) << size;
  }
}

TEST(ArenaPool, ShrinksAfterAnOutsizedCallButNotWhileSizesAlternate) {
  ArenaPool pool;
  const auto call = [&](size_t bytes) { const ArenaPool::Lease lease(pool, bytes); };
  for (int round = 0; round < 20; ++round) {
    call(32 * mebibyte);
    call(mebibyte);
    ASSERT_EQ(held(Use::activations), 32 * mebibyte);
  }
  for (int round = 0; round < 4; ++round) call(mebibyte);
  EXPECT_EQ(held(Use::activations), mebibyte);
}

TEST(ArenaPool, DropsTheArenasOfABurst) {
  ArenaPool pool;
  {
    const ArenaPool::Lease first(pool, mebibyte);
    const ArenaPool::Lease second(pool, mebibyte);
    EXPECT_NE(first.data(), second.data());
  }
  for (int round = 0; round < 40; ++round) const ArenaPool::Lease lease(pool, mebibyte);
  EXPECT_EQ(held(Use::activations), mebibyte);
}

TEST(ArenaPool, GrowsInPlaceUnderALimitAndKeepsItsArenaWhenRefused) {
  const ScopedLimit limit(5 * mebibyte);
  ArenaPool pool;
  pool.reserve(3 * mebibyte);
  pool.reserve(4 * mebibyte);
  EXPECT_THROW(pool.reserve(6 * mebibyte), Error);
  EXPECT_EQ(held(Use::activations), 4 * mebibyte);
}

}  // namespace
}  // namespace ebb
