// The float vector of the instruction set that this file is being built for.
//
// Everything in this folder is compiled once per instruction set, inside namespace ebb::cpu::EBB_ISA. It
// must not call inline functions or templates from outside that namespace (std::min, Shape): the linker
// keeps one copy of each, and might keep the one with instructions that the processor lacks.
#pragma once

#include <cstdint>

namespace ebb::cpu::EBB_ISA {

inline constexpr int lanes = EBB_LANES;

using Floats = float __attribute__((vector_size(lanes * sizeof(float))));
using Ints = int32_t __attribute__((vector_size(lanes * sizeof(float))));

#define EBB_INLINE [[gnu::always_inline]] inline
// Before a loop of constant length, so that the arrays that it indexes can live in registers. Sanitizers take
// far too long to instrument the copies.
#if defined(EBB_SANITIZED)
#define EBB_UNROLL
#else
#define EBB_UNROLL _Pragma("GCC unroll 32")
#endif

EBB_INLINE int64_t at_most(int64_t value, int64_t limit) { return value < limit ? value : limit; }

EBB_INLINE Floats splat(float value) { return value - Floats{}; }

EBB_INLINE Floats load(const float* source) {
  Floats result;
  __builtin_memcpy(&result, source, sizeof result);
  return result;
}

EBB_INLINE void store(float* destination, Floats value) {
  __builtin_memcpy(destination, &value, sizeof value);
}

// Keeps the compiler from loading a value again for each of its uses.
EBB_INLINE Floats in_register(Floats value) {
#if defined(__x86_64__) && (EBB_LANES < 16 || defined(__AVX512F__))
  asm("" : "+v"(value));
#elif defined(__aarch64__)
  asm("" : "+w"(value));
#endif
  return value;
}

// sum += a * b, in place. Left to itself, GCC moves a tile's sums among the registers and spills some.
EBB_INLINE void add_product(Floats& sum, Floats a, Floats b) {
#if defined(__FMA__) && (EBB_LANES < 16 || defined(__AVX512F__))
  Floats result = sum;
  asm("vfmadd231ps %2, %1, %0" : "+v"(result) : "v"(a), "v"(b));
  sum = result;
#else
  sum += a * b;
#endif
}

// 0, 1, 2 and so on.
EBB_INLINE Ints lane_indices() {
  Ints indices{};
  EBB_UNROLL for (int lane = 0; lane < lanes; ++lane) indices[lane] = lane;
  return indices;
}

// All bits set in the first `count` lanes.
EBB_INLINE Ints first_lanes(int64_t count) {
  return lane_indices() < static_cast<int32_t>(at_most(count, lanes));
}

// The first `count` lanes. The others are zero, and their memory is not touched. Sanitizers do not see
// masked instructions, so they get the loops.
EBB_INLINE Floats load_part(const float* source, int64_t count) {
#if EBB_LANES == 16 && defined(__AVX512F__) && !defined(EBB_SANITIZED)
  return __builtin_ia32_loadups512_mask(source, Floats{}, __builtin_ia32_cvtd2mask512(first_lanes(count)));
#elif EBB_LANES == 8 && defined(__AVX2__) && !defined(EBB_SANITIZED)
  return __builtin_ia32_maskloadps256(reinterpret_cast<const Floats*>(source), first_lanes(count));
#else
  Floats result{};
  for (int lane = 0; lane < lanes; ++lane) {
    if (lane < count) result[lane] = source[lane];
  }
  return result;
#endif
}

// Copies in halving pieces, because AVX2's masked store is very slow on AMD's cores.
EBB_INLINE void store_part(float* destination, Floats value, int64_t count) {
  if (count >= lanes) return store(destination, value);
  float values[lanes];
  store(values, value);
  int done = 0;
  EBB_UNROLL for (int piece = lanes / 2; piece > 0; piece /= 2) {
    if (count - done < piece) continue;
    __builtin_memcpy(destination + done, values + done, piece * sizeof(float));
    done += piece;
  }
}

// Both return `b` if either is NaN, as the x86 instructions do.
EBB_INLINE Floats larger(Floats a, Floats b) { return a > b ? a : b; }
EBB_INLINE Floats smaller(Floats a, Floats b) { return a < b ? a : b; }

EBB_INLINE float sum_lanes(Floats value) {
  using Four = float __attribute__((vector_size(4 * sizeof(float))));
  Four parts[lanes / 4];
  __builtin_memcpy(parts, &value, sizeof value);
  EBB_UNROLL for (int part = 1; part < lanes / 4; ++part) parts[0] += parts[part];
  return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

}  // namespace ebb::cpu::EBB_ISA
