// A weight's gradient as a matrix product over pixels. A task copies a chunk of the output's gradient and the
// windows that belong to it, small enough to stay in cache, and adds their product to its block of sums.
#include <cstring>

#include "cpu/contraction/weight_gradient.h"

namespace ebb::cpu {
namespace {

constexpr int64_t most_chunk_pixels = 96;
constexpr int64_t block_filters = 128;
constexpr int64_t block_columns = 320;
constexpr int64_t pointwise_block_columns = 512;
// Short runs are copied this many floats at a time.
constexpr int64_t piece_floats = 4;

// Then the input is its own windows.
bool is_pointwise(const Convolution& conv) {
  return conv.depth > most_first_layer_channels && std::ranges::all_of(conv.axes, &ConvAxis::is_identity);
}

class DirectWeightGradient {
 public:
  explicit DirectWeightGradient(const Convolution& conv)
      : conv_(conv),
        few_channels_(conv.depth <= most_first_layer_channels),
        pointwise_(is_pointwise(conv)),
        split_(
            {.groups = conv.groups,
             .filters = conv.columns,
             .channels = conv.depth,
             .taps = conv.taps(),
             .terms = conv.output_pixels(),
             .block_filters = block_filters,
             .block_channels = pointwise_ ? pointwise_block_columns : divide_up(block_columns, conv.taps()),
             .channel_unit = few_channels_ ? 1 : widest_vector,
             .least_terms = 4 * most_chunk_pixels}),
        gradient_pitch_(spread_over_sets(split_.most_filters())),
        window_pitch_(spread_over_sets(conv.taps() * tap_pitch(split_.most_channels()) +
                                       (few_channels_ ? piece_floats : 0))),
        chunk_pixels_(std::min(
            std::clamp<int64_t>(cached_floats / (gradient_pitch_ + copied_pitch()), 16, most_chunk_pixels),
            split_.most_terms())) {}

  const char* name() const {
    return few_channels_ ? "weight_gradient_few_channels" : "weight_gradient_direct";
  }

  size_t scratch_bytes() const {
    return split_.scratch_bytes([&](Carver& carver) { carve(carver); });
  }

  void run(const KernelCall& call) const {
    split_.run(call, [&](const GradientPiece& piece) { run_piece(call, piece); });
  }

 private:
  // A window is [channel][tap] when there are few channels, and otherwise [tap][channel].
  struct Scratch {
    float* gradient;  // [pixel][filter]
    float* windows;   // [pixel][window], or one panel of a pointwise filter's input
    float* sums;      // [filter][window]
  };

  // Some pixels of one line of the output, and the line of the input that one line of the filter reads there.
  struct Segment {
    Range pixels;
    int64_t first_tap;
    const float* source;  // null in the padding
    float* windows;
  };

  int64_t tap_pitch(int64_t channels) const {
    return few_channels_ ? channels : round_up(channels, gemm_kernels().panel_width / 2);
  }

  int64_t copied_pitch() const { return pointwise_ ? gemm_kernels().panel_width : window_pitch_; }

  Scratch carve(Carver& carver) const {
    return {carver.take<float>(chunk_pixels_ * gradient_pitch_),
            carver.take<float>(chunk_pixels_ * copied_pitch()),
            carver.take<float>(split_.most_filters() * window_pitch_)};
  }

  // The strides of the batch and the three spatial axes.
  std::array<int64_t, 4> strides_of(const View& input) const {
    const auto& axes = conv_.axes;
    if (few_channels_) {
      const Dims& strides = input.strides();
      const size_t rank = strides.size();
      return {strides[0], rank == 5 ? strides[2] : 0, strides[rank - 2], strides[rank - 1]};
    }
    const int64_t pitch = input.layout->pitch();
    const int64_t line = axes[2].input * pitch;
    return {axes[0].input * axes[1].input * line, axes[1].input * line, line, pitch};
  }

  template <class Visit>
  void for_each_segment(const float* input, const std::array<int64_t, 4>& strides, Range chunk,
                        float* windows, const Visit& visit) const {
    const auto& [depth, vertical, horizontal] = conv_.axes;
    for (int64_t pixel = chunk.begin; pixel < chunk.end;) {
      const int64_t line = pixel / horizontal.output;
      const int64_t first = pixel % horizontal.output;
      const Range pixels{first, std::min(horizontal.output, first + chunk.end - pixel)};
      const int64_t plane = line / vertical.output;
      const int64_t front = plane % depth.output * depth.stride - depth.pad;
      const int64_t top = line % vertical.output * vertical.stride - vertical.pad;
      const float* image = input + plane / depth.output * strides[0];
      for (int64_t tap_z = 0; tap_z < depth.kernel; ++tap_z) {
        for (int64_t tap_y = 0; tap_y < vertical.kernel; ++tap_y) {
          const int64_t z = front + tap_z * depth.dilation;
          const int64_t y = top + tap_y * vertical.dilation;
          const bool inside = z >= 0 && z < depth.input && y >= 0 && y < vertical.input;
          visit(Segment{pixels, (tap_z * vertical.kernel + tap_y) * horizontal.kernel,
                        inside ? image + z * strides[1] + y * strides[2] : nullptr,
                        windows + (pixel - chunk.begin) * window_pitch_});
        }
      }
      pixel += pixels.size();
    }
  }

  void copy_taps(const Segment& segment, int64_t channels, int64_t pitch) const {
    const ConvAxis& axis = conv_.horizontal();
    const auto copy_runs = gradient_kernels().copy_runs;
    const int64_t step = tap_pitch(channels);
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const auto copy = [&](Range pixels, const float* source) {
        if (pixels.size() == 0) return;
        copy_runs({source, pixels.size(), channels, axis.stride * pitch},
                  segment.windows + (pixels.begin - segment.pixels.begin) * window_pitch_ +
                      (segment.first_tap + tap) * step,
                  window_pitch_);
      };
      const Range inside = reach_of_tap(axis, tap, segment.pixels);
      if (segment.source == nullptr || inside.size() == 0) {
        copy(segment.pixels, nullptr);
        continue;
      }
      copy({segment.pixels.begin, inside.begin}, nullptr);
      copy(inside, segment.source + (inside.begin * axis.stride + tap * axis.dilation - axis.pad) * pitch);
      copy({inside.end, segment.pixels.end}, nullptr);
    }
  }

  // Copies one line of one channel's filter. It may write past that, where the next line is yet to come.
  void copy_filter_line(const Segment& segment, int64_t stride) const {
    const ConvAxis axis = conv_.horizontal();
    const int64_t pitch = window_pitch_;
    const bool contiguous = stride == 1 && axis.dilation == 1;
    const int64_t taps = contiguous ? round_up(axis.kernel, piece_floats) : axis.kernel;
    const auto line_of = [&](int64_t pixel) {
      return segment.windows + segment.first_tap + (pixel - segment.pixels.begin) * pitch;
    };
    // Pixels for which every element that is read lies inside the input.
    Range inner = reach_of_tap(axis, taps - 1, reach_of_tap(axis, 0, segment.pixels));
    if (segment.source == nullptr) inner.end = inner.begin;
    for (const Range edge :
         {Range{segment.pixels.begin, inner.begin}, Range{inner.end, segment.pixels.end}}) {
      for (int64_t pixel = edge.begin; pixel < edge.end; ++pixel) {
        float* line = line_of(pixel);
        for (int64_t tap = 0, x = pixel * axis.stride - axis.pad; tap < axis.kernel;
             ++tap, x += axis.dilation) {
          line[tap] = segment.source != nullptr && x >= 0 && x < axis.input ? segment.source[x * stride] : 0;
        }
      }
    }
    if (inner.size() == 0) return;
    const int64_t step = axis.stride * stride;
    for (int64_t tap = 0; tap < taps; tap += contiguous ? piece_floats : 1) {
      const float* source =
          segment.source + (inner.begin * axis.stride - axis.pad + tap * axis.dilation) * stride;
      float* line = line_of(inner.begin) + tap;
      if (contiguous) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < inner.size(); ++i)
          std::memcpy(line + i * pitch, source + i * step, piece_floats * sizeof(float));
      } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < inner.size(); ++i) line[i * pitch] = source[i * step];
      }
    }
  }

  void copy_windows(const View& input, int64_t first_channel, int64_t channels, Range chunk,
                    float* windows) const {
    const std::array<int64_t, 4> strides = strides_of(input);
    if (!few_channels_) {
      for_each_segment(input.as<float>() + first_channel, strides, chunk, windows,
                       [&](const Segment& segment) { copy_taps(segment, channels, strides[3]); });
      return;
    }
    for (int64_t channel = 0; channel < channels; ++channel) {
      for_each_segment(input.as<float>() + (first_channel + channel) * input.strides()[1], strides, chunk,
                       windows + channel * conv_.taps(),
                       [&](const Segment& segment) { copy_filter_line(segment, strides[3]); });
    }
  }

  // Roughly the part of the input that a chunk is the first to read.
  Runs input_of(const View& input, int64_t first_channel, int64_t channels, Range chunk) const {
    const auto skips = [](const ConvAxis& axis) { return axis.stride > axis.kernel; };
    if (few_channels_ || std::ranges::any_of(conv_.axes, skips)) return {};
    const int64_t pixels = conv_.batch * conv_.axes[0].input * conv_.axes[1].input * conv_.axes[2].input;
    const double ratio = static_cast<double>(pixels) / static_cast<double>(conv_.output_pixels());
    const auto scaled = [&](int64_t count) {
      return static_cast<int64_t>(static_cast<double>(count) * ratio);
    };
    const int64_t pitch = input.layout->pitch();
    return {input.as<float>() + scaled(chunk.begin) * pitch + first_channel, scaled(chunk.size()), channels,
            pitch};
  }

  void run_piece(const KernelCall& call, const GradientPiece& piece) const {
    const GradientKernels& kernels = gradient_kernels();
    Carver carver(piece.scratch);
    const Scratch scratch = carve(carver);
    const int64_t filters = piece.filters.size();
    const int64_t channels = piece.channels.size();
    const int64_t first_channel = piece.group * conv_.depth + piece.channels.begin;
    const int64_t columns = conv_.taps() * tap_pitch(channels);
    const int64_t pitch = call.inputs[1].layout->pitch();
    const float* gradient = call.inputs[1].as<float>() + piece.group * conv_.columns + piece.filters.begin;
    const auto gradient_of = [&](Range chunk) {
      return Runs{gradient + chunk.begin * pitch, chunk.size(), filters, pitch};
    };
    // The padding is multiplied too, and denormal leftovers would make that slow.
    if (few_channels_) std::fill_n(scratch.windows, chunk_pixels_ * window_pitch_, 0.0F);
    for_each_chunk(piece.terms, chunk_pixels_, [&](Range chunk, Range next) {
      kernels.copy_runs(gradient_of(chunk), scratch.gradient, gradient_pitch_);
      const View& input = call.inputs[0];
      OuterProducts products{.left = {scratch.gradient, chunk.size(), filters, gradient_pitch_},
                             .right = {scratch.windows, chunk.size(), columns, window_pitch_},
                             .sums = scratch.sums,
                             .sums_pitch = window_pitch_,
                             .adds = chunk.begin != piece.terms.begin,
                             .upcoming = {gradient_of(next)}};
      if (pointwise_) {
        const int64_t step = input.layout->pitch();
        products.right = {input.as<float>() + chunk.begin * step + first_channel, chunk.size(), channels,
                          step};
        products.panel = scratch.windows;
      } else {
        copy_windows(input, first_channel, channels, chunk, scratch.windows);
        products.upcoming[1] = input_of(input, first_channel, channels, next);
      }
      kernels.add_outer_products(products);
    });
    for (int64_t filter = 0; filter < filters; ++filter) {
      const float* sums = scratch.sums + filter * window_pitch_;
      kernels.interleave(
          few_channels_ ? Runs{sums, 1, columns} : Runs{sums, conv_.taps(), channels, tap_pitch(channels)},
          piece.result + filter * piece.filter_stride);
    }
  }

  Convolution conv_;
  bool few_channels_;
  bool pointwise_;
  GradientSplit split_;
  int64_t gradient_pitch_;
  int64_t window_pitch_;
  int64_t chunk_pixels_;
};

}  // namespace

Kernel select_direct_weight_gradient(const Convolution& conv) {
  const DirectWeightGradient direct(conv);
  return {.name = direct.name(),
          .run = [](const KernelCall& call) { DirectWeightGradient(differentiated(call)).run(call); },
          .scratch_bytes = direct.scratch_bytes()};
}

}  // namespace ebb::cpu
