// The process's random state: numbered generators, each of which hands out keys.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace ebb {

using RandomKey = std::array<int64_t, 2>;

// A CPU's number is its generator's, and those of GPUs follow from here.
inline constexpr int first_gpu_generator = 64;

// Until it is seeded, a generator differs from run to run.
RandomKey draw_random_key(int generator);

// Restarts one generator, or all of them, each then on a sequence of its own.
void seed_random(int64_t seed, std::optional<int> generator = std::nullopt);

}  // namespace ebb
