// Reductions of float32 tiles. Totals are doubles, so the length of a sum costs no accuracy.
#include "cpu/float_kernels.h"
#include "cpu/kernels/vector_math.h"

namespace ebb::cpu::EBB_ISA {
namespace {

constexpr int half = lanes / 2;

// A fold reads faster than the processor fetches by itself, so it asks for what lies this many floats on.
constexpr int64_t ahead = 512;

// The address may lie past the array.
EBB_INLINE void prefetch(const float* source, int64_t distance) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(source) + distance * sizeof(float)));
}

// T is double or Doubles.
template <Fold Kind, class T>
EBB_INLINE T combine(T total, T value) {
  if constexpr (Kind == Fold::product) {
    return total * value;
  } else if constexpr (Kind == Fold::maximum || Kind == Fold::minimum) {
    const T extreme = (Kind == Fold::maximum ? value > total : value < total) ? value : total;
    return value != value ? value : extreme;  // NOLINT(misc-redundant-expression): the test for NaN
  } else if constexpr (Kind == Fold::maximum_number) {
    return value > total ? value : total;
  } else {
    return total + value;
  }
}

template <Fold Kind, class T>
struct Accumulator {
  T origin{};
  T total{};
  T square{};

  EBB_INLINE void add(T value) {
    if constexpr (Kind == Fold::moments) {
      value -= origin;
      square += value * value;
    }
    total = combine<Kind>(total, value);
  }
  EBB_INLINE void read(const FoldCall& call, int64_t column) {
    __builtin_memcpy(&total, call.totals + column, sizeof(T));
    if constexpr (Kind != Fold::moments) return;
    __builtin_memcpy(&origin, call.origins + column, sizeof(T));
    __builtin_memcpy(&square, call.squares + column, sizeof(T));
  }
  EBB_INLINE void write(const FoldCall& call, int64_t column) const {
    __builtin_memcpy(call.totals + column, &total, sizeof(T));
    if constexpr (Kind == Fold::moments) __builtin_memcpy(call.squares + column, &square, sizeof(T));
  }
};

template <Fold Kind>
EBB_INLINE void add_vector(Accumulator<Kind, Doubles>& low, Accumulator<Kind, Doubles>& high,
                           const float* source) {
  const WideFloats values = widen(load(source));
  low.add(values.low);
  high.add(values.high);
}

template <Fold Kind>
void fold_whole(const FoldCall& call) {
  Accumulator<Kind, double> result;
  result.read(call, 0);
  // Meeting the running extreme again changes nothing, so it serves as the identity.
  const double start = Kind == Fold::sum || Kind == Fold::moments ? 0
                       : Kind == Fold::product                    ? 1
                                                                  : result.total;
  Accumulator<Kind, Doubles> first = {result.origin - Doubles{}, start - Doubles{}};
  auto second = first;
  auto third = first;
  auto fourth = first;
  for (int64_t row = 0; row < call.rows; ++row) {
    const float* source = call.data + row * call.row_stride;
    int64_t left = call.columns;
    for (; left >= 2 * int64_t{lanes}; left -= 2 * int64_t{lanes}, source += 2 * int64_t{lanes}) {
      prefetch(source, ahead);
      if constexpr (lanes == 16) prefetch(source, ahead + lanes);
      add_vector(first, second, source);
      add_vector(third, fourth, source + lanes);
    }
    if (left >= lanes) add_vector(first, second, source);
    for (int64_t i = left >= lanes ? lanes : 0; i < left; ++i) result.add(source[i]);
  }
  const Doubles totals =
      combine<Kind>(combine<Kind>(first.total, second.total), combine<Kind>(third.total, fourth.total));
  const Doubles squares = (first.square + second.square) + (third.square + fourth.square);
  for (int lane = 0; lane < half; ++lane) {
    result.total = combine<Kind>(result.total, totals[lane]);
    result.square += squares[lane];
  }
  result.write(call, 0);
}

template <Fold Kind, int Vectors>
EBB_INLINE void fold_vectors(const FoldCall& call, const float* source, int64_t column, int64_t rows,
                             int64_t later_rows) {
  Accumulator<Kind, Doubles> halves[2 * Vectors];
  EBB_UNROLL for (int64_t i = 0; i < 2 * Vectors; ++i) halves[i].read(call, column + i * half);
  const int64_t stride = call.row_stride;
  for (source += column; rows > 0; --rows, source += stride) {
    EBB_UNROLL for (int64_t i = 0; i < Vectors; ++i) {
      if (i * lanes % 16 == 0) prefetch(source + i * lanes, later_rows);
      add_vector(halves[2 * i], halves[2 * i + 1], source + i * lanes);
    }
  }
  EBB_UNROLL for (int64_t i = 0; i < 2 * Vectors; ++i) halves[i].write(call, column + i * half);
}

template <Fold Kind>
void fold_by_column(const FoldCall& shared) {
  const FoldCall call = shared;  // a copy that no store can alias
  // Enough rows at a time to repay loading the totals, and few enough to be near each other in memory.
  constexpr int64_t batch = 16;
  const int64_t stride = call.row_stride;
  const int64_t later_rows = stride * (batch + ahead / call.columns);
  for (int64_t first = 0; first < call.rows; first += batch) {
    const int64_t rows = call.rows - first < batch ? call.rows - first : batch;
    const float* source = call.data + first * stride;
    int64_t column = 0;
    for (; column + 2 * int64_t{lanes} <= call.columns; column += 2 * int64_t{lanes}) {
      fold_vectors<Kind, 2>(call, source, column, rows, later_rows);
    }
    for (; column + lanes <= call.columns; column += lanes)
      fold_vectors<Kind, 1>(call, source, column, rows, later_rows);
    for (; column < call.columns; ++column) {
      Accumulator<Kind, double> single;
      single.read(call, column);
      for (int64_t row = 0; row < rows; ++row) single.add(source[row * stride + column]);
      single.write(call, column);
    }
  }
}

template <bool Whole, Fold... Kinds>
FoldKernel choose_among(Fold fold) {
  FoldKernel kernel = nullptr;
  ((kernel = fold != Kinds ? kernel : Whole ? fold_whole<Kinds> : fold_by_column<Kinds>), ...);
  return kernel;
}

template <bool Whole>
FoldKernel choose(Fold fold) {
  using enum Fold;
  return choose_among<Whole, sum, product, maximum, minimum, maximum_number, moments>(fold);
}

}  // namespace

constinit const FoldKernels fold_kernels = {.whole = choose<true>, .by_column = choose<false>};

}  // namespace ebb::cpu::EBB_ISA
