#include "cpu/contraction/weight_gradient.h"

#include <numeric>

#include "base/parallel.h"
#include "cpu/contraction/reference.h"
#include "cpu/primitives.h"

namespace ebb::cpu {
namespace {

using primitive::ConvWeightGradient;

// Tasks for each thread. More would balance better, but each slice costs a copy of the gradient.
constexpr int64_t tasks_per_thread = 4;

int64_t most_blocks(int64_t count, int64_t unit) { return std::max<int64_t>(count / unit, 1); }

// The last block takes what is left over from whole units.
Range block_of(int64_t count, int64_t unit, int64_t blocks, int64_t index) {
  const Range units = share(count / unit, blocks, index);
  return {units.begin * unit, index + 1 == blocks ? count : units.end * unit};
}

int64_t largest_block(int64_t count, int64_t unit, int64_t blocks) {
  return std::max(block_of(count, unit, blocks, 0).size(), block_of(count, unit, blocks, blocks - 1).size());
}

Convolution describe(const ConvWeightGradient& kind, const Shape& input, const Shape& gradient) {
  return Convolution::of(kind.window, kind.groups, input, kind.shape, gradient);
}

}  // namespace

Convolution differentiated(const KernelCall& call) {
  return describe(call.primitive.as<ConvWeightGradient>(), call.inputs[0].shape(), call.inputs[1].shape());
}

GradientSplit::GradientSplit(const GradientSize& size)
    : size_(size),
      filter_blocks_(
          std::min(divide_up(size.filters, size.block_filters), most_blocks(size.filters, widest_vector))),
      channel_blocks_(std::min(divide_up(size.channels, size.block_channels),
                               most_blocks(size.channels, size.channel_unit))) {
  const int64_t threads = thread_count();
  const double work = static_cast<double>(elements()) * static_cast<double>(size.terms);
  if (threads > 1 && work >= 2 * task_work) {
    const int64_t most_slices = std::max<int64_t>(size.terms / size.least_terms, 1);
    // Smaller blocks read the operands more often, so they are the last resort.
    const auto is_uneven = [&] {
      const int64_t tasks = blocks() * most_slices;
      return tasks < threads ||
             (most_slices == 1 && tasks < tasks_per_thread * threads && tasks % threads != 0);
    };
    while (is_uneven()) {
      const bool more_filters = filter_blocks_ < most_blocks(size.filters, widest_vector);
      const bool more_channels = channel_blocks_ < most_blocks(size.channels, size.channel_unit);
      if (!more_filters && !more_channels) break;
      const bool wider = size.channels / channel_blocks_ >= size.filters / filter_blocks_;
      ++(more_channels && (wider || !more_filters) ? channel_blocks_ : filter_blocks_);
    }
    slices_ = std::min(divide_up(tasks_per_thread * threads, blocks()), most_slices);
    const int64_t even = threads / std::gcd(threads, blocks());
    if (slices_ > even) slices_ -= slices_ % even;
  }
  most_filters_ = largest_block(size.filters, widest_vector, filter_blocks_);
  most_channels_ = largest_block(size.channels, size.channel_unit, channel_blocks_);
}

int64_t GradientSplit::workers() const { return std::min<int64_t>(thread_count(), blocks() * slices_); }

size_t GradientSplit::slice_bytes() const { return round_up(elements(), widest_vector) * sizeof(float); }

size_t GradientSplit::scratch_bytes(FunctionRef<void(Carver&)> carve) const {
  Carver carver;
  carve(carver);
  return (slices_ - 1) * slice_bytes() + workers() * carver.bytes();
}

void GradientSplit::run(const KernelCall& call, FunctionRef<void(const GradientPiece&)> task) const {
  const size_t shared_bytes = (slices_ - 1) * slice_bytes();
  const size_t worker_bytes = (call.kernel.scratch_bytes - shared_bytes) / workers();
  const auto gradient_of = [&](int64_t slice) {
    return slice == 0 ? call.outputs[0].as<float>()
                      : reinterpret_cast<float*>(call.scratch + (slice - 1) * slice_bytes());
  };
  const int64_t tasks = blocks() * slices_;
  parallel_for(tasks, [&](int64_t index, int worker) {
    const int64_t slice = index / blocks();
    const int64_t block = index % blocks();
    const int64_t group = block / channel_blocks_ / filter_blocks_;
    const Range filters =
        block_of(size_.filters, widest_vector, filter_blocks_, block / channel_blocks_ % filter_blocks_);
    const Range channels =
        block_of(size_.channels, size_.channel_unit, channel_blocks_, block % channel_blocks_);
    const int64_t first =
        ((group * size_.filters + filters.begin) * size_.channels + channels.begin) * size_.taps;
    task({group, filters, channels, share(size_.terms, slices_, slice), gradient_of(slice) + first,
          size_.channels * size_.taps,
          call.scratch + shared_bytes + (tasks <= thread_count() ? index : worker) * worker_bytes});
  });
  if (slices_ == 1) return;
  parallel_ranges(elements(), divide_up(32'768, slices_), [&](int64_t begin, int64_t end, int) {
    for (int64_t slice = 1; slice < slices_; ++slice) {
      gradient_kernels().add(gradient_of(slice) + begin, end - begin, gradient_of(0) + begin);
    }
  });
}

void for_each_chunk(Range terms, int64_t most, FunctionRef<void(Range, Range)> visit) {
  const int64_t chunks = divide_up(terms.size(), most);
  const auto chunk = [&](int64_t index) -> Range {
    if (index == chunks) return {};
    const Range part = share(terms.size(), chunks, index);
    return {terms.begin + part.begin, terms.begin + part.end};
  };
  for (int64_t index = 0; index < chunks; ++index) visit(chunk(index), chunk(index + 1));
}

Arrangement arrange(const ConvWeightGradient& kind, const KernelRequest& request) {
  const bool first_layer = kind.groups == 1 && request.inputs[0]->shape[1] <= most_first_layer_channels;
  return {.inputs = {first_layer ? Order::any : Order::channels_last, Order::channels_last},
          .output = Order::row_major};
}

// The plain kernel serves float64, and problems with nothing to sum.
Kernel select(const ConvWeightGradient& kind, const KernelRequest& request) {
  const Layout& input = *request.inputs[0];
  const Shape& gradient = request.inputs[1]->shape;
  if (input.dtype != DType::float32 || input.shape.elements() == 0 || gradient.elements() == 0 ||
      kind.shape.elements() == 0) {
    return {"conv_weight_gradient_plain", reference_conv_weight_gradient};
  }
  const Convolution conv = describe(kind, input.shape, gradient);
  std::optional<Kernel> kernel = select_depthwise_weight_gradient(conv);
  if (!kernel) kernel = select_winograd_weight_gradient(conv);
  if (!kernel) kernel = select_direct_weight_gradient(conv);
  kernel->reference = reference_conv_weight_gradient;
  return *kernel;
}

}  // namespace ebb::cpu
