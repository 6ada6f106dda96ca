// How contractions cut their work into tasks, and what their tasks share.
#pragma once

#include <array>

#include "base/function_ref.h"
#include "cpu/contraction/kernels.h"
#include "tensor/device.h"

namespace ebb::cpu {

// What a task may keep in its core's second-level cache, leaving room for what streams through.
inline constexpr int64_t cached_floats = int64_t{56} << 10;
// Multiply-adds that are worth a task of their own.
inline constexpr double task_work = 150'000;

inline constexpr int64_t widest_vector = 16;

// A stride of an odd number of cache lines spreads over all the cache's sets.
inline int64_t spread_over_sets(int64_t floats) { return (divide_up(floats, 16) | 1) * 16; }

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

// Part `index` of [0, count), cut into `parts` that differ by at most one.
Range share(int64_t count, int64_t parts, int64_t index);

// The same, but cut between tiles where that leaves no tile very short.
Range share_of_rows(int64_t rows, int64_t parts, int64_t index);

// A task multiplies one block of rows by one block of panels.
struct Blocks {
  int64_t row_blocks = 1;
  int64_t panel_blocks = 1;
  int64_t most_rows = 0;  // in one block
  bool streams_weights = false;
};

struct ProductSize {
  int64_t rows = 0;
  int64_t panels = 0;
  int64_t depth = 0;       // of a panel
  int64_t row_floats = 0;  // the cache that a row of input takes
  int64_t repeats = 1;     // independent products of this size
};

Blocks choose_blocks(const ProductSize& size);

// Blocks of at most `most_rows`, for weights that are read once for each block.
Blocks blocks_of_at_most(const ProductSize& size, int64_t most_rows);

struct BlockTask {
  int64_t row_block;
  int64_t panel_block;
  std::byte* scratch;  // the worker's own
  // False if the worker's last task had the same rows, so that what it made of them is still in its scratch.
  bool new_rows;
};

void run_blocks(const KernelCall& call, int64_t row_blocks, int64_t panel_blocks,
                FunctionRef<void(const BlockTask&)> task);

// Takes aligned arrays from a worker's scratch, one after the other. With no scratch it only counts.
class Carver {
 public:
  explicit Carver(std::byte* scratch = nullptr) : scratch_(scratch) {}

  template <class T>
  T* take(int64_t count) {
    T* result = scratch_ == nullptr ? nullptr : reinterpret_cast<T*>(scratch_ + bytes_);
    bytes_ += round_up(count * static_cast<int64_t>(sizeof(T)), 64);
    return result;
  }
  size_t bytes() const { return bytes_; }

 private:
  std::byte* scratch_;
  size_t bytes_ = 0;
};

// The scratch for run_blocks(), if each worker takes what `carve` does.
size_t scratch_for_workers(FunctionRef<void(Carver&)> carve);

// The call's output and epilogue operands. The caller sets the pitches.
Output output_of(const KernelCall& call, const primitive::Epilogue& epilogue);

// The part of an output from (row, column) on.
inline Output part_from(Output output, int64_t row, int64_t column) {
  output.data += row * output.pitch + column;
  if (output.residual != nullptr) output.residual += row * output.residual_pitch + column;
  for (const float** vector : {&output.scale, &output.bias, &output.slope}) {
    if (*vector != nullptr) *vector += column;
  }
  return output;
}

// Part `index` of some runs, cut as share() does.
inline Runs share_of_runs(const Runs& runs, int64_t parts, int64_t index) {
  const Range part = share(runs.count, parts, index);
  return {runs.data + part.begin * runs.pitch, part.size(), runs.length, runs.pitch};
}

// Up to `count` columns from `first` on.
inline RawWeights columns_of(RawWeights weights, int64_t first, int64_t count) {
  weights.data += first * weights.column_stride;
  weights.columns = std::min(count, weights.columns - first);
  return weights;
}

// The memory that weights lie in, or nothing if that is not a set of runs.
Runs runs_of(const RawWeights& weights);

// Packs `groups` sets of weights, `group_stride` apart, with `pack`, which writes `panel_floats` at a time.
void pack_panels(const RawWeights& weights, int64_t groups, int64_t group_stride, int64_t panel_floats,
                 void (*pack)(const RawWeights&, float*), std::byte* packed);

// An arrangement with every epilogue vector dense, and the residual in the output's order and overwritable.
Arrangement arrange_with_epilogue(const primitive::Epilogue& epilogue, const KernelRequest& request,
                                  Order input, Order weight, Order output);

// A weight's format, for Packing. `variant` tells apart the kernels that pack it differently.
uint64_t packing_format(uint64_t variant, int64_t groups);

}  // namespace ebb::cpu
