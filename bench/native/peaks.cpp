// peaks ISA THREADS: prints, as JSON, the peak rate of multiply-adds, and the read bandwidth by working set.
// Each figure is the sum of the threads' rates while all of them run, in the best of several trials.

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

#if defined(__OPTIMIZE__)
constexpr bool is_optimised = true;
#else
constexpr bool is_optimised = false;
#endif

// Hides the operands from the compiler.
thread_local volatile float opaque = 0.5F;

// Enough independent sums to hide a multiply-add's latency. Each is halved and doubled in turn, so none
// overflows or fades. Returns the number of operations.
template <class Vector, int Sums>
[[gnu::always_inline]] inline double multiply_add() {
  constexpr int steps = 100'000;
  const Vector factor = Vector{} + opaque;
  Vector sums[Sums];
  _Pragma("GCC unroll 32") for (Vector& sum : sums) sum = Vector{} + opaque;
  for (int step = 0; step < steps; ++step) {
    _Pragma("GCC unroll 32") for (Vector& sum : sums) sum += sum * -factor;
    _Pragma("GCC unroll 32") for (Vector& sum : sums) sum += sum * (factor + factor);
  }
  Vector total{};
  _Pragma("GCC unroll 32") for (const Vector& sum : sums) total += sum;
  for (size_t lane = 0; lane < sizeof(Vector) / sizeof(float); ++lane) {
    [[maybe_unused]] const volatile float result = total[lane];
  }
  return 4.0 * steps * Sums * sizeof(Vector) / sizeof(float);
}

// Returns the number of bytes.
template <class Vector>
[[gnu::always_inline]] inline double read(std::span<const float> data, size_t repeats) {
  constexpr size_t lanes = sizeof(Vector) / sizeof(float);
  constexpr size_t streams = 4;
  const size_t length = data.size() / streams / (2 * lanes) * (2 * lanes);
  for (size_t repeat = 0; repeat < repeats; ++repeat) {
    for (const float* at = data.data(); at < data.data() + length; at += 2 * lanes) {
      _Pragma("GCC unroll 8") for (size_t i = 0; i < 2 * streams; ++i) {
        [[maybe_unused]] const Vector value =
            *reinterpret_cast<const volatile Vector*>(at + i / 2 * length + i % 2 * lanes);
      }
    }
  }
  return static_cast<double>(repeats * streams * length * sizeof(float));
}

struct Loops {
  std::string_view isa;
  double (*multiply_add)();
  double (*read)(std::span<const float>, size_t);
};

#if defined(__x86_64__)
[[gnu::target("avx2,fma")]] double multiply_add_avx2() { return multiply_add<Floats8, 12>(); }
[[gnu::target("avx512f")]] double multiply_add_avx512() { return multiply_add<Floats16, 24>(); }
[[gnu::target("avx2")]] double read_avx2(std::span<const float> data, size_t repeats) {
  return read<Floats8>(data, repeats);
}
[[gnu::target("avx512f")]] double read_avx512(std::span<const float> data, size_t repeats) {
  return read<Floats16>(data, repeats);
}
constexpr Loops all_loops[] = {{"baseline", multiply_add<Floats4, 12>, read<Floats4>},
                               {"avx2", multiply_add_avx2, read_avx2},
                               {"avx512", multiply_add_avx512, read_avx512}};
#else
constexpr Loops all_loops[] = {{"baseline", multiply_add<Floats4, 24>, read<Floats4>}};
#endif

// Billions a second of whatever `work(thread)` counts.
double best_rate(size_t threads, int trials, const std::function<double(size_t)>& work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds trial_time(30);
  double best = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<double> rates(threads);
    std::barrier start(static_cast<std::ptrdiff_t>(threads));
    const auto run = [&](size_t thread) {
      work(thread);
      start.arrive_and_wait();
      const Clock::time_point begin = Clock::now();
      double done = 0;
      while (done == 0 || Clock::now() - begin < trial_time) done += work(thread);
      rates[thread] = done / std::chrono::duration<double, std::nano>(Clock::now() - begin).count();
    };
    std::vector<std::thread> team;
    team.reserve(threads);
    for (size_t thread = 0; thread < threads; ++thread) team.emplace_back(run, thread);
    for (std::thread& member : team) member.join();
    best = std::max(best, std::accumulate(rates.begin(), rates.end(), 0.0));
  }
  return best;
}

}  // namespace

int main(int count, char** arguments) {
  const auto* loops = std::ranges::find(all_loops, count == 3 ? arguments[1] : "", &Loops::isa);
  const size_t threads = count == 3 ? std::strtoul(arguments[2], nullptr, 10) : 0;
  if (loops == std::end(all_loops) || threads == 0 || threads > 1024) {
    std::fputs("usage: peaks baseline|avx2|avx512 THREADS\n", stderr);
    return 2;
  }
  if (!is_optimised) {
    std::fputs("peaks: this build is not optimised, so it cannot reach the peaks\n", stderr);
    return 1;
  }
  std::printf(R"({"gflops": %.2f, "bandwidth": [)",
              best_rate(threads, 20, [&](size_t) { return loops->multiply_add(); }));

  constexpr size_t line = 64;
  constexpr size_t most_bytes = size_t{512} << 20;
  // Ones, so that every page exists.
  std::vector<float> memory((most_bytes + line) / sizeof(float), 1);
  void* first = memory.data();
  size_t room = most_bytes + line;
  const auto* data = static_cast<const float*>(std::align(line, most_bytes, first, room));
  const char* separator = "";
  for (size_t share = size_t{16} << 10; share * threads <= most_bytes; share *= 2) {
    const size_t floats = share / sizeof(float);
    const size_t repeats = std::max<size_t>((size_t{4} << 20) / share, 1);
    const double rate = best_rate(
        threads, 4, [&](size_t thread) { return loops->read({data + thread * floats, floats}, repeats); });
    std::printf(R"(%s{"bytes": %zu, "gb_per_second": %.2f})", separator, share * threads, rate);
    separator = ", ";
  }
  std::puts("]}");
}
