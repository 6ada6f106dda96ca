// The sampled blocks and mappings that are still live, and the sites that they are credited to. Everything
// here needs the lock, unless it says otherwise.
#pragma once

#include <optional>

#include "probe/probe.h"

namespace ebb::watch::probe {

struct Sample {
  uint64_t bytes : 42;
  uint64_t site : 16;
  uint64_t shift : 6;  // it stands for 2^shift like it
};

// Returns false to drop the sample, which it has then debited.
using Visitor = bool (*)(Sample& sample);

namespace sites {

void start(shared::Tables& fresh);
// Finds or makes it. To make room, it may move other sites' samples to the overflow site.
uint32_t site_of(const shared::Stack& stack);

void credit(const Sample& sample);
void debit(const Sample& sample);
// Keeps its site from being given up while the sample is in no table.
void hold(const Sample& sample);
// Samples it again as thinly as its site now asks. False if it is to be dropped.
bool admit(Sample& sample);
// Drops about half the samples of the sites that have the most in one table, and doubles the rest.
void thin(void (*visit_table)(Visitor));
void drop_all_from(shared::Source source);
// Fills new tables in from the samples.
void recount();

}  // namespace sites

namespace blocks {

// A bucket has a byte for each of its eight blocks, taken from the address's hash, or zero.
inline constexpr size_t bucket_count = size_t{1} << 14;
extern std::array<std::atomic<uint64_t>, bucket_count> tags;

constexpr size_t bucket_of(uint64_t hash) { return hash >> 50U; }
constexpr uint64_t tag_of(uint64_t hash) { return (hash >> 42U & 0x7fU) | 0x80U; }

void add(const void* block, Sample sample);
// Takes the lock itself, and only if the block was sampled.
void remove(const void* block);
// The same, but its site stays credited, so that a block does not seem to vanish while it is being resized.
std::optional<Sample> detach(const void* block);
void visit(Visitor visitor);

// Needs no lock: a block's tag cannot change while its owner is freeing it, except to be dropped.
inline bool may_hold(const void* block) {
  constexpr uint64_t ones = 0x0101010101010101;
  const uint64_t hash = mix(reinterpret_cast<uintptr_t>(block));
  const uint64_t unlike = tags[bucket_of(hash)].load(std::memory_order_relaxed) ^ tag_of(hash) * ones;
  return ((unlike - ones) & ~unlike & ones << 7U) != 0;
}

inline void forget(const void* block) {
  if (may_hold(block)) remove(block);
}

}  // namespace blocks

namespace ranges {

void add(uintptr_t start, Sample sample);
// Takes the lock itself. It may cut or split several ranges.
void forget(uintptr_t start, size_t bytes);
// As for a block. Only a whole range is detached; any other is forgotten.
std::optional<Sample> detach(uintptr_t start, size_t bytes);
void visit(Visitor visitor);

}  // namespace ranges

}  // namespace ebb::watch::probe
