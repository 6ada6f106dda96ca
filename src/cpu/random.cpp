// Random: the plain generator, and the turning of its words into numbers.
#include "base/parallel.h"
#include "cpu/copy.h"
#include "cpu/philox.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

using philox::group_counters;
using philox::group_words;

uint32_t low_half(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t high_half(uint64_t bits) { return static_cast<uint32_t>(bits >> 32); }

// The key and the stream have 192 bits between them, which one use of the generator hashes to 128.
philox::Sequence sequence_of(const View& key, int64_t stream) {
  const auto first = element_at<uint64_t>(key.data, 0);
  const auto second = element_at<uint64_t>(key.data, byte_stride(key, 0));
  const auto third = static_cast<uint64_t>(stream);
  uint32_t words[4] = {low_half(second), high_half(second), low_half(third), high_half(third)};
  philox::scramble({low_half(first), high_half(first)}, words);
  return {{words[0], words[1]}, {words[2], words[3]}};
}

void plain_words(const philox::Sequence& sequence, int64_t first_group, int64_t groups, uint32_t* words) {
  for (int64_t i = 0; i < groups * group_counters; ++i) {
    const auto number = static_cast<uint64_t>(first_group * group_counters + i);
    uint32_t counter[4] = {low_half(number), high_half(number), sequence.upper[0], sequence.upper[1]};
    philox::scramble(sequence.key, counter);
    uint32_t* target = words + i / group_counters * group_words + i % group_counters;
    for (int64_t word = 0; word < 4; ++word) target[word * group_counters] = counter[word];
  }
}

// A float takes as many bits as its mantissa holds, so it is exact and never rounds up to 1.
template <class T>
T number_at(const uint32_t* words, int64_t index) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(static_cast<int32_t>(words[index] >> 8)) * 0x1p-24F;
  } else {
    const uint64_t bits = uint64_t{words[2 * index + 1]} << 32 | words[2 * index];
    if constexpr (std::is_integral_v<T>) return static_cast<T>(bits);
    return static_cast<T>(static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53);
  }
}

template <class T, bool Tuned>
void run_random(const KernelCall& call) {
  constexpr int64_t block_groups = 16;
  constexpr int64_t group_numbers = group_words * sizeof(uint32_t) / sizeof(T);
  constexpr int64_t block_numbers = block_groups * group_numbers;
  const philox::Sequence sequence =
      sequence_of(call.inputs[0], call.primitive.as<primitive::Random>().stream);
  const auto fill = Tuned ? random_kernels().words : plain_words;
  const int64_t total = call.outputs[0].shape().elements();
  parallel_ranges(divide_up(total, block_numbers), parallel_grain / block_numbers,
                  [&](int64_t begin, int64_t end, int) {
                    std::array<uint32_t, block_groups * group_words> words;
                    for (int64_t block = begin; block < end; ++block) {
                      const int64_t count = std::min(block_numbers, total - block * block_numbers);
                      fill(sequence, block * block_groups, divide_up(count, group_numbers), words.data());
                      T* target = call.outputs[0].as<T>() + block * block_numbers;
                      for (int64_t i = 0; i < count; ++i) target[i] = number_at<T>(words.data(), i);
                    }
                  });
}

template <class T>
Kernel random_kernel() {
  return {"random_philox", run_random<T, true>, run_random<T, false>};
}

}  // namespace

void philox::scramble(const uint32_t (&key)[2], uint32_t (&counter)[4]) {
  for (uint32_t round = 0; round < rounds; ++round) {
    const uint64_t a = uint64_t{counter[0]} * multipliers[0];
    const uint64_t b = uint64_t{counter[2]} * multipliers[1];
    counter[0] = high_half(b) ^ counter[1] ^ (key[0] + round * key_steps[0]);
    counter[1] = low_half(b);
    counter[2] = high_half(a) ^ counter[3] ^ (key[1] + round * key_steps[1]);
    counter[3] = low_half(a);
  }
}

Arrangement arrange(const primitive::Random&, const KernelRequest&) { return {}; }

Kernel select(const primitive::Random& random, const KernelRequest&) {
  if (random.type.dtype == DType::float32) return random_kernel<float>();
  return random.type.dtype == DType::float64 ? random_kernel<double>() : random_kernel<int64_t>();
}

}  // namespace ebb::cpu
