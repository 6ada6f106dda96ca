// Sampled blocks, by address. An entry never moves, so that free() can look for one without the lock.

#include "probe/samples.h"

namespace ebb::watch::probe::blocks {
namespace {

constexpr size_t bucket_size = 8;
// At two to a bucket, about one sample in a thousand finds its bucket full and is lost.
constexpr size_t most_blocks = 2 * bucket_count;

struct Entry {
  std::atomic<const void*> block;
  Sample sample;
};

constinit std::array<std::array<Entry, bucket_size>, bucket_count> buckets{};
constinit size_t block_count = 0;

void clear(size_t bucket, size_t slot) {
  tags[bucket].fetch_and(~(uint64_t{0xff} << 8 * slot), std::memory_order_relaxed);
  buckets[bucket][slot].block.store(nullptr, std::memory_order_relaxed);
  --block_count;
}

size_t slot_of(size_t bucket, const void* block) {
  size_t slot = 0;
  while (slot < bucket_size && buckets[bucket][slot].block.load(std::memory_order_relaxed) != block) ++slot;
  return slot;
}

void erase(size_t bucket, const void* block) {
  const size_t slot = slot_of(bucket, block);
  if (slot == bucket_size) return;
  sites::debit(buckets[bucket][slot].sample);
  clear(bucket, slot);
}

}  // namespace

constinit std::array<std::atomic<uint64_t>, bucket_count> tags{};

void add(const void* block, Sample sample) {
  const uint64_t hash = mix(reinterpret_cast<uintptr_t>(block));
  const size_t bucket = bucket_of(hash);
  erase(bucket, block);  // in case its last owner freed it by some way that the probe does not see
  if (block_count >= most_blocks) {
    while (block_count > most_blocks / 8 * 7) sites::thin(visit);
  }
  const size_t slot = slot_of(bucket, nullptr);
  if (slot == bucket_size || !sites::admit(sample)) return;
  buckets[bucket][slot].sample = sample;
  buckets[bucket][slot].block.store(block, std::memory_order_relaxed);
  tags[bucket].fetch_or(tag_of(hash) << 8 * slot, std::memory_order_relaxed);
  ++block_count;
  sites::credit(sample);
}

void remove(const void* block) {
  const size_t bucket = bucket_of(mix(reinterpret_cast<uintptr_t>(block)));
  // The lock is held already only under a signal handler, or another library's fork handler.
  if (slot_of(bucket, block) == bucket_size || self.locked || tables == nullptr) return;
  const Lock lock;
  erase(bucket, block);
}

std::optional<Sample> detach(const void* block) {
  const size_t bucket = bucket_of(mix(reinterpret_cast<uintptr_t>(block)));
  if (!may_hold(block) || self.locked || tables == nullptr) return std::nullopt;
  const Lock lock;
  const size_t slot = slot_of(bucket, block);
  if (slot == bucket_size) return std::nullopt;
  clear(bucket, slot);
  sites::hold(buckets[bucket][slot].sample);
  return buckets[bucket][slot].sample;
}

void visit(Visitor visitor) {
  for (size_t bucket = 0; bucket < bucket_count; ++bucket) {
    const uint64_t used = tags[bucket].load(std::memory_order_relaxed);
    for (size_t slot = 0; slot < bucket_size && used >> 8 * slot != 0; ++slot) {
      if ((used >> 8 * slot & 0xffU) != 0 && !visitor(buckets[bucket][slot].sample)) clear(bucket, slot);
    }
  }
}

}  // namespace ebb::watch::probe::blocks
