// The gradient of depthwise filters, a vector of channels at a time. A narrow group counts as one depthwise
// filter for each of its filters, whose gradient is repeated for each of the group's channels.
#include <cstring>

#include "cpu/contraction/weight_gradient.h"

namespace ebb::cpu {
namespace {

// Each vector of channels walks along a run of pixels, which must stay in cache for the next vector.
constexpr int64_t most_run_pixels = 16;

constexpr int64_t widest_group = 4;

// A block has all the filters of its groups, so the split counts them among a channel's taps.
class DepthwiseWeightGradient {
 public:
  explicit DepthwiseWeightGradient(const Convolution& conv)
      : conv_(conv),
        split_({.channels = conv.groups * conv.depth,
                .taps = conv.columns * conv.taps(),
                .terms = conv.output_pixels(),
                .block_channels = 1024 / conv.columns,
                .channel_unit = widest_vector * conv.depth,
                .least_terms = 64}),
        pitch_(spread_over_sets(split_.most_channels() + widest_vector)) {}

  size_t scratch_bytes() const {
    return split_.scratch_bytes([&](Carver& carver) { carve(carver); });
  }

  void run(const KernelCall& call) const {
    split_.run(call, [&](const GradientPiece& piece) {
      Carver carver(piece.scratch);
      const Scratch scratch = carve(carver);
      std::fill_n(scratch.sums, conv_.columns * conv_.taps() * pitch_, 0.0F);
      const int64_t width = conv_.horizontal().output;
      for (int64_t line = piece.terms.begin / width; line * width < piece.terms.end; ++line) {
        Range pixels{std::max<int64_t>(piece.terms.begin - line * width, 0),
                     std::min(piece.terms.end - line * width, width)};
        while (pixels.size() > 0) {
          const int64_t end = end_of_run(pixels);
          add_run(call, piece.channels, line, {pixels.begin, end}, scratch);
          pixels.begin = end;
        }
      }
      deliver(scratch.sums, piece.channels.size(), piece.result);
    });
  }

 private:
  struct Scratch {
    float* sums;      // [filter of a group][tap][channel]
    float* repeated;  // [pixel of a run][channel]
  };

  Scratch carve(Carver& carver) const {
    return {carver.take<float>(conv_.columns * conv_.taps() * pitch_),
            carver.take<float>(conv_.is_depthwise() ? 0 : most_run_pixels * pitch_)};
  }

  // The end of the run from `pixels.begin` along which the same taps lie inside the input.
  int64_t end_of_run(Range pixels) const {
    int64_t end = std::min(pixels.end, pixels.begin + most_run_pixels);
    for (int64_t tap = 0; tap < conv_.horizontal().kernel; ++tap) {
      const Range inside = reach_of_tap(conv_.horizontal(), tap, pixels);
      for (const int64_t edge : {inside.begin, inside.end}) {
        if (edge > pixels.begin) end = std::min(end, edge);
      }
    }
    return end;
  }

  // Gives each channel the gradient of the first filter in its group.
  Runs repeat(const Runs& gradient, float* repeated) const {
    const int64_t depth = conv_.depth;
    const int64_t columns = conv_.columns;
    for (int64_t pixel = 0; pixel < gradient.count; ++pixel) {
      const float* source = gradient.data + pixel * gradient.pitch;
      float* row = repeated + pixel * pitch_;
      for (int64_t channel = 0, end = gradient.length; channel < end; channel += depth, source += columns) {
        const std::array<float, widest_group> copies{*source, *source, *source, *source};
        std::memcpy(row + channel, copies.data(), sizeof copies);
      }
    }
    return {repeated, gradient.count, gradient.length, pitch_};
  }

  void add_run(const KernelCall& call, Range channels, int64_t line, Range pixels,
               const Scratch& scratch) const {
    const auto& [depth, vertical, horizontal] = conv_.axes;
    const int64_t input_pitch = call.inputs[0].layout->pitch();
    const int64_t pitch = call.inputs[1].layout->pitch();
    const float* input = call.inputs[0].as<float>() + channels.begin;
    Runs gradient{call.inputs[1].as<float>() + (line * horizontal.output + pixels.begin) * pitch +
                      channels.begin / conv_.depth * conv_.columns,
                  pixels.size(), channels.size(), pitch};
    const int64_t plane = line / vertical.output;
    const int64_t image = plane / depth.output;
    const int64_t front = plane % depth.output * depth.stride - depth.pad;
    const int64_t top = line % vertical.output * vertical.stride - vertical.pad;
    const int64_t left = pixels.begin * horizontal.stride - horizontal.pad;
    ChannelProducts products{.input_step = horizontal.stride * input_pitch};
    const auto flush = [&] {
      if (products.taps > 0) gradient_kernels().add_channel_products(products);
      products.taps = 0;
    };
    float* sums = scratch.sums;
    for (int64_t filter = 0; filter < conv_.columns; ++filter, ++gradient.data) {
      products.gradient = conv_.is_depthwise() ? gradient : repeat(gradient, scratch.repeated);
      for (int64_t tap_z = 0, z = front; tap_z < depth.kernel; ++tap_z, z += depth.dilation) {
        for (int64_t tap_y = 0, y = top; tap_y < vertical.kernel; ++tap_y, y += vertical.dilation) {
          const bool inside = z >= 0 && z < depth.input && y >= 0 && y < vertical.input;
          const int64_t first = ((image * depth.input + z) * vertical.input + y) * horizontal.input;
          for (int64_t tap_x = 0; tap_x < horizontal.kernel; ++tap_x, sums += pitch_) {
            const int64_t x = left + tap_x * horizontal.dilation;
            if (!inside || x < 0 || x >= horizontal.input) continue;
            products.inputs[products.taps] = input + (first + x) * input_pitch;
            products.sums[products.taps] = sums;
            if (++products.taps == ChannelProducts::most_taps) flush();
          }
        }
      }
      flush();
    }
  }

  void deliver(const float* sums, int64_t channels, float* result) const {
    const int64_t taps = conv_.taps();
    const int64_t together = conv_.columns == 1 ? channels : conv_.depth;
    for (int64_t channel = 0; channel < channels; channel += together) {
      for (int64_t filter = 0; filter < conv_.columns; ++filter, result += together * taps) {
        gradient_kernels().interleave({sums + filter * taps * pitch_ + channel, taps, together, pitch_},
                                      result);
      }
    }
  }

  Convolution conv_;
  GradientSplit split_;
  int64_t pitch_;
};

}  // namespace

std::optional<Kernel> select_depthwise_weight_gradient(const Convolution& conv) {
  if (conv.groups == 1 || std::max(conv.depth, conv.columns) > widest_group) return std::nullopt;
  return Kernel{
      .name = conv.is_depthwise() ? "weight_gradient_depthwise" : "weight_gradient_narrow_groups",
      .run = [](const KernelCall& call) { DepthwiseWeightGradient(differentiated(call)).run(call); },
      .scratch_bytes = DepthwiseWeightGradient(conv).scratch_bytes()};
}

}  // namespace ebb::cpu
