// Softmax along adjacent elements, and across them.
#include "cpu/float_kernels.h"
#include "cpu/kernels/vector_math.h"

namespace ebb::cpu::EBB_ISA {
namespace {

// A piece of a row: a whole vector, or its first `count` lanes.
template <bool Whole>
struct Piece {
  int64_t offset;
  int64_t count;

  // The missing lanes are minus infinity, which adds nothing to a maximum or to a sum of exponentials.
  EBB_INLINE Floats read(const float* row) const {
    if constexpr (Whole) return load(row + offset);
    return first_lanes(count) ? load_part(row + offset, count) : splat(-float_infinity);
  }
  EBB_INLINE void write(float* row, Floats value) const {
    Whole ? store(row + offset, value) : store_part(row + offset, value, count);
  }
  EBB_INLINE int64_t number() const { return offset / lanes; }
};

template <class Visitor>
EBB_INLINE void for_each_piece(int64_t length, Visitor visitor) {
  int64_t offset = 0;
  for (; offset + lanes <= length; offset += lanes) visitor(Piece<true>{offset, lanes});
  if (offset < length) visitor(Piece<false>{offset, length - offset});
}

EBB_INLINE void accumulate(WideFloats& sum, Floats value) {
  const WideFloats wide = widen(value);
  sum.low += wide.low;
  sum.high += wide.high;
}

void softmax_line(const float* source, float* target, int64_t length, bool take_logarithm) {
  Floats peaks = splat(-float_infinity);
  for_each_piece(length, [&](auto piece) { peaks = larger(piece.read(source), peaks); });
  float peak = peaks[0];
  for (int lane = 1; lane < lanes; ++lane) peak = peaks[lane] > peak ? peaks[lane] : peak;

  WideFloats sums{};
  for_each_piece(length, [&](auto piece) {
    const Floats shifted = piece.read(source) - peak;
    const Floats weight = exponential(shifted);
    accumulate(sums, weight);
    piece.write(target, take_logarithm ? shifted : weight);
  });
  const Doubles halves = sums.low + sums.high;
  double sum = 0;
  for (int lane = 0; lane < lanes / 2; ++lane) sum += halves[lane];

  const auto factor = static_cast<float>(take_logarithm ? 1 : 1 / sum);
  const auto offset = static_cast<float>(take_logarithm ? __builtin_log(sum) : 0);
  for_each_piece(length, [&](auto piece) { piece.write(target, piece.read(target) * factor - offset); });
}

void softmax_columns(const float* source, int64_t source_stride, float* target, int64_t target_stride,
                     int64_t length, int64_t columns, bool take_logarithm) {
  constexpr int64_t most_pieces = most_softmax_columns / lanes;
  Floats peaks[most_pieces];
  WideFloats sums[most_pieces];
  for_each_piece(columns, [&](auto piece) {
    peaks[piece.number()] = piece.read(source);
    sums[piece.number()] = WideFloats{};
  });
  for (int64_t row = 1; row < length; ++row) {
    for_each_piece(columns, [&](auto piece) {
      peaks[piece.number()] = larger(piece.read(source + row * source_stride), peaks[piece.number()]);
    });
  }
  for (int64_t row = 0; row < length; ++row) {
    for_each_piece(columns, [&](auto piece) {
      const Floats shifted = piece.read(source + row * source_stride) - peaks[piece.number()];
      const Floats weight = exponential(shifted);
      accumulate(sums[piece.number()], weight);
      piece.write(target + row * target_stride, take_logarithm ? shifted : weight);
    });
  }
  Floats corrections[most_pieces];
  for_each_piece(columns, [&](auto piece) {
    const WideFloats& sum = sums[piece.number()];
    corrections[piece.number()] =
        take_logarithm ? logarithm_of_one_plus(narrow({sum.low - 1, sum.high - 1})) : 1 / narrow(sum);
  });
  for (int64_t row = 0; row < length; ++row) {
    for_each_piece(columns, [&](auto piece) {
      const Floats value = piece.read(target + row * target_stride);
      const Floats correction = corrections[piece.number()];
      piece.write(target + row * target_stride, take_logarithm ? value - correction : value * correction);
    });
  }
}

}  // namespace

constinit const SoftmaxKernels softmax_kernels = {.line = softmax_line, .columns = softmax_columns};

}  // namespace ebb::cpu::EBB_ISA
