#include "trace/generator.h"

#include <atomic>
#include <chrono>

#include "memory/location.h"

namespace ebb {
namespace {

constexpr size_t generator_count = first_gpu_generator + most_gpus;

struct Generator {
  std::atomic<int64_t> seed = 0;
  std::atomic<int64_t> drawn = 0;

  void restart(int64_t new_seed) {
    seed = new_seed;
    drawn = 0;
  }
};

struct Generators {
  Generators() { seed_all(std::chrono::system_clock::now().time_since_epoch().count()); }

  void seed_all(int64_t seed) {
    for (size_t i = 0; i < generator_count; ++i) all[i].restart(seed ^ static_cast<int64_t>((i + 1) << 48));
  }
  Generator& operator[](int number) { return all[static_cast<size_t>(number) % generator_count]; }

  std::array<Generator, generator_count> all;
};

Generators& generators() {
  static Generators instance;
  return instance;
}

}  // namespace

RandomKey draw_random_key(int generator) {
  Generator& source = generators()[generator];
  return {source.seed, source.drawn++};
}

void seed_random(int64_t seed, std::optional<int> generator) {
  generator ? generators()[*generator].restart(seed) : generators().seed_all(seed);
}

}  // namespace ebb
