// The float32 algorithms for ConvWeightGradient, and how they share out their work.
#pragma once

#include "cpu/contraction/convolution.h"
#include "cpu/contraction/gradient_kernels.h"

namespace ebb::cpu {

// The convolution whose weight's gradient the call computes.
Convolution differentiated(const KernelCall& call);

// A gradient of [group][filter][channel][tap], each element of which is a sum of `terms` products.
struct GradientSize {
  int64_t groups = 1;
  int64_t filters = 1;
  int64_t channels = 1;
  int64_t taps = 1;
  int64_t terms = 0;
  // About how many a task should take at most.
  int64_t block_filters = 1;
  int64_t block_channels = 1;
  // Blocks start at multiples of this, and are at least as large, unless there is only one.
  int64_t channel_unit = widest_vector;
  // With fewer terms, a task spends too much of its time on delivering its sums.
  int64_t least_terms = 1;
};

// One task: a block of the gradient, summed over a slice of the terms.
struct GradientPiece {
  int64_t group;
  Range filters;
  Range channels;
  Range terms;
  float* result;  // where the block's first element goes
  int64_t filter_stride;
  std::byte* scratch;  // the worker's own
};

// Where there are too few blocks for the threads, the terms are sliced too. Each slice writes a gradient of
// its own and these are added in order, so the result does not depend on which worker ran what.
class GradientSplit {
 public:
  explicit GradientSplit(const GradientSize& size);

  int64_t most_filters() const { return most_filters_; }
  int64_t most_channels() const { return most_channels_; }
  int64_t most_terms() const { return divide_up(size_.terms, slices_); }

  // The scratch for run(), if each worker takes what `carve` does.
  size_t scratch_bytes(FunctionRef<void(Carver&)> carve) const;
  void run(const KernelCall& call, FunctionRef<void(const GradientPiece&)> task) const;

 private:
  int64_t blocks() const { return size_.groups * filter_blocks_ * channel_blocks_; }
  int64_t elements() const { return size_.groups * size_.filters * size_.channels * size_.taps; }
  int64_t workers() const;
  size_t slice_bytes() const;

  GradientSize size_;
  int64_t filter_blocks_;
  int64_t channel_blocks_;
  int64_t slices_ = 1;
  int64_t most_filters_ = 0;
  int64_t most_channels_ = 0;
};

// Cuts `terms` into even chunks of at most `most`, and calls visit(chunk, the next chunk or an empty one).
void for_each_chunk(Range terms, int64_t most, FunctionRef<void(Range, Range)> visit);

// Takes any problem. With few channels in a group it reads an input of any strides.
Kernel select_direct_weight_gradient(const Convolution& conv);
// For groups of a few channels and filters each.
std::optional<Kernel> select_depthwise_weight_gradient(const Convolution& conv);
// Empty if the direct algorithm is expected to be faster.
std::optional<Kernel> select_winograd_weight_gradient(const Convolution& conv);

}  // namespace ebb::cpu
