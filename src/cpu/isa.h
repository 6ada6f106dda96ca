// Chooses, at run time, among the builds of src/cpu/kernels.
#pragma once

#include <span>
#include <string_view>

namespace ebb::cpu {

// Baseline is SSE2 on x86-64 and NEON on AArch64.
enum class Isa : unsigned char { baseline, avx2, avx512 };

std::string_view to_string(Isa isa);

// The builds that this processor can run, slowest first.
std::span<const Isa> supported_isas();

// The fastest supported build, or the one that EBB_ISA names.
Isa active_isa();

// For tests, which run every build in one process. Kernels selected earlier must not be run afterwards.
void set_active_isa(Isa isa);

}  // namespace ebb::cpu

// Declares `const Table name` in each build's namespace, and `name()`, which returns the active build's.
// A file in src/cpu/kernels defines the table inside `namespace ebb::cpu::EBB_ISA`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#if defined(__x86_64__)
#define EBB_KERNEL_TABLE(Table, name)                                                          \
  namespace baseline {                                                                         \
  extern const Table name;                                                                     \
  }                                                                                            \
  namespace avx2 {                                                                             \
  extern const Table name;                                                                     \
  }                                                                                            \
  namespace avx512 {                                                                           \
  extern const Table name;                                                                     \
  }                                                                                            \
  inline const Table& name() {                                                                 \
    const Isa isa = active_isa();                                                              \
    return isa == Isa::avx512 ? avx512::name : isa == Isa::avx2 ? avx2::name : baseline::name; \
  }
#else
#define EBB_KERNEL_TABLE(Table, name) \
  namespace baseline {                \
  extern const Table name;            \
  }                                   \
  inline const Table& name() { return baseline::name; }
#endif
// NOLINTEND(bugprone-macro-parentheses)
