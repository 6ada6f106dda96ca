// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (SC 2011).
#pragma once

#include <cstdint>

#include "cpu/isa.h"

namespace ebb::cpu {

namespace philox {

inline constexpr int rounds = 10;
inline constexpr uint32_t multipliers[2] = {0xD2511F53, 0xCD9E8D57};
inline constexpr uint32_t key_steps[2] = {0x9E3779B9, 0xBB67AE85};

// A sequence of words is made in groups. Counter 16 * g + i gives words i, 16 + i, 32 + i and 48 + i of group
// g, so that vectors of any width store them with no shuffle.
inline constexpr int64_t group_counters = 16;
inline constexpr int64_t group_words = 4 * group_counters;

// What tells one sequence from another: the key, and the upper half of the counter.
struct Sequence {
  uint32_t key[2];
  uint32_t upper[2];
};

// Replaces a counter with its four random words.
void scramble(const uint32_t (&key)[2], uint32_t (&counter)[4]);

}  // namespace philox

struct RandomKernels {
  void (*words)(const philox::Sequence& sequence, int64_t first_group, int64_t groups, uint32_t* words);
};
EBB_KERNEL_TABLE(RandomKernels, random_kernels)

}  // namespace ebb::cpu
