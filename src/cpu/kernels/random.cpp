// Philox, with one counter in each lane.
#include "cpu/kernels/vector_math.h"
#include "cpu/philox.h"

namespace ebb::cpu::EBB_ISA {
namespace {

using Pairs = uint64_t __attribute__((vector_size(sizeof(Words))));

// The products of the even lanes. GCC does not find these instructions by itself.
EBB_INLINE Pairs even_products(Pairs pairs, uint32_t factor) {
#if !defined(__clang__) && EBB_LANES == 16 && defined(__AVX512F__)
  using Longs = long long __attribute__((vector_size(sizeof(Words))));
  return Pairs(__builtin_ia32_pmuludq512_mask(Ints(pairs), Ints(factor + Words{}), Longs{}, 0xFF));
#elif !defined(__clang__) && EBB_LANES == 8 && defined(__AVX2__)
  return Pairs(__builtin_ia32_pmuludq256(Ints(pairs), Ints(factor + Words{})));
#else
  return (pairs & 0xFFFFFFFFU) * factor;
#endif
}

struct Products {
  Words low;
  Words high;
};

EBB_INLINE Products multiply(Words words, uint32_t factor) {
  constexpr uint64_t low_half = 0xFFFFFFFFU;
  const Pairs even = even_products(Pairs(words), factor);
  const Pairs odd = even_products(Pairs(words) >> 32, factor);
  return {Words((even & low_half) | odd << 32), Words(even >> 32 | (odd & ~low_half))};
}

void fill_words(const philox::Sequence& sequence, int64_t first_group, int64_t groups, uint32_t* words) {
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t lane = 0; lane < philox::group_counters; lane += lanes) {
      const auto first = static_cast<uint64_t>((first_group + group) * philox::group_counters + lane);
      Words state[4] = {static_cast<uint32_t>(first) + Words(lane_indices()),
                        static_cast<uint32_t>(first >> 32) + Words{}, sequence.upper[0] + Words{},
                        sequence.upper[1] + Words{}};
      EBB_UNROLL for (uint32_t round = 0; round < philox::rounds; ++round) {
        const Products a = multiply(state[0], philox::multipliers[0]);
        const Products b = multiply(state[2], philox::multipliers[1]);
        state[0] = b.high ^ state[1] ^ (sequence.key[0] + round * philox::key_steps[0]);
        state[1] = b.low;
        state[2] = a.high ^ state[3] ^ (sequence.key[1] + round * philox::key_steps[1]);
        state[3] = a.low;
      }
      EBB_UNROLL for (int64_t i = 0; i < 4; ++i) {
        __builtin_memcpy(words + group * philox::group_words + i * philox::group_counters + lane, &state[i],
                         sizeof(Words));
      }
    }
  }
}

}  // namespace

constinit const RandomKernels random_kernels = {.words = fill_words};

}  // namespace ebb::cpu::EBB_ISA
