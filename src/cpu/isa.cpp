#include "cpu/isa.h"

#include <array>
#include <atomic>
#include <cstdlib>

#include "base/error.h"

namespace ebb::cpu {
namespace {

constexpr std::array all_isas = {Isa::baseline, Isa::avx2, Isa::avx512};
constexpr int not_chosen = -1;
std::atomic<int> active = not_chosen;

size_t supported_count() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
#if defined(EBB_WIDE_ON_AVX2)
  // A build for tests, whose 16-lane kernels use pairs of AVX2 registers.
  return 3;
#endif
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return wide ? 3 : 2;
#else
  return 1;
#endif
}

Isa choose() {
  const char* wanted = std::getenv("EBB_ISA");
  if (wanted == nullptr || *wanted == '\0') return supported_isas().back();
  std::string choices;
  for (const Isa isa : supported_isas()) {
    if (to_string(isa) == wanted) return isa;
    choices += text("{}{}", choices.empty() ? "" : ", ", isa);
  }
  fail("EBB_ISA is {}, but this processor runs only: {}", quote(wanted), choices);
}

}  // namespace

std::string_view to_string(Isa isa) {
  constexpr std::array names = {"baseline", "avx2", "avx512"};
  return names[static_cast<size_t>(isa)];
}

std::span<const Isa> supported_isas() { return std::span(all_isas).first(supported_count()); }

Isa active_isa() {
  if (active.load(std::memory_order_relaxed) == not_chosen) set_active_isa(choose());
  return static_cast<Isa>(active.load(std::memory_order_relaxed));
}

void set_active_isa(Isa isa) { active.store(static_cast<int>(isa), std::memory_order_relaxed); }

}  // namespace ebb::cpu
