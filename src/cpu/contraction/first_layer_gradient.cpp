// The gradient of an input with too few channels to fill a panel. The product's columns are the channels at
// every tap instead, and each of its sums is then added to the pixel that its tap read.
#include "base/parallel.h"
#include "cpu/contraction/convolution.h"

namespace ebb::cpu {
namespace {

constexpr int64_t most_run_pixels = 48;
constexpr int64_t most_columns = 2048;

// The axis as the convolution that is being differentiated has it.
ConvAxis forwards(const ConvAxis& axis) {
  return {axis.output,  axis.input, axis.kernel, axis.spread, (axis.kernel - 1) * axis.dilation - axis.pad,
          axis.dilation};
}

class FirstLayerGradient {
 public:
  explicit FirstLayerGradient(const Convolution& conv)
      : conv_(conv),
        y_(forwards(conv.vertical())),
        x_(forwards(conv.horizontal())),
        sums_pitch_(spread_over_sets(conv.columns * conv.taps())),
        // Neighbouring bands both multiply the lines between them, so there are no more than the threads
        // need.
        bands_(std::clamp<int64_t>(y_.input / (2 * y_.kernel * y_.dilation), 1,
                                   divide_up(2 * int64_t{thread_count()}, conv.batch))) {}

  size_t scratch_bytes() const {
    return scratch_for_workers([&](Carver& carver) { carver.take<float>(most_run_pixels * sums_pitch_); });
  }

  void run(const KernelCall& call) const {
    run_blocks(call, conv_.batch * bands_, 1, [&](const BlockTask& task) {
      run_band(call, task.row_block / bands_, share(y_.input, bands_, task.row_block % bands_),
               reinterpret_cast<float*>(task.scratch));
    });
  }

 private:
  void run_band(const KernelCall& call, int64_t image, Range band, float* sums) const {
    const Output output = part_from(conv_output(call), image * y_.input * x_.input, 0);
    for (int64_t channel = 0; channel < conv_.columns; ++channel) {
      for (int64_t pixel = band.begin * x_.input; pixel < band.end * x_.input; ++pixel)
        output.data[pixel * output.pitch + channel] = 0;
    }
    const Image gradient = conv_.image(call, image, nullptr);
    const int64_t runs = divide_up(x_.output, most_run_pixels);
    for (int64_t line = 0; line < y_.output; ++line) {
      const int64_t top = line * y_.stride - y_.pad;
      if (top >= band.end || top + (y_.kernel - 1) * y_.dilation < band.begin) continue;
      for (int64_t run = 0; run < runs; ++run) {
        const Range pixels = share_of_rows(x_.output, runs, run);
        gemm_kernels().multiply(
            {.rows = pixels.size(),
             .depth = conv_.depth,
             .columns = round_up(conv_.columns * conv_.taps(), gemm_kernels().panel_width / 2),
             .input = gradient.data + (line * x_.output + pixels.begin) * gradient.pitch,
             .input_pitch = gradient.pitch,
             .weights = reinterpret_cast<const float*>(call.packed),
             .panel_stride = conv_.depth * gemm_kernels().panel_width,
             .output = {sums, sums_pitch_}});
        scatter(sums, top, pixels, band, output);
      }
    }
  }

  void scatter(const float* sums, int64_t top, Range pixels, Range band, const Output& output) const {
    const int64_t pitch = sums_pitch_;
    const int64_t step = x_.stride * output.pitch;
    for (int64_t tap_x = 0; tap_x < x_.kernel; ++tap_x) {
      const Range inside = reach_of_tap(x_, tap_x, pixels);
      if (inside.size() == 0) continue;
      const int64_t x = inside.begin * x_.stride + tap_x * x_.dilation - x_.pad;
      for (int64_t tap_y = 0, y = top; tap_y < y_.kernel; ++tap_y, y += y_.dilation) {
        if (y < band.begin || y >= band.end) continue;
        for (int64_t channel = 0; channel < conv_.columns; ++channel) {
          const float* terms = sums + (inside.begin - pixels.begin) * pitch +
                               (channel * y_.kernel + tap_y) * x_.kernel + tap_x;
          float* results = output.data + (y * x_.input + x) * output.pitch + channel;
#pragma GCC unroll 4
          for (int64_t i = 0; i < inside.size(); ++i) results[i * step] += terms[i * pitch];
        }
      }
    }
  }

  Convolution conv_;
  ConvAxis y_;
  ConvAxis x_;
  int64_t sums_pitch_;
  int64_t bands_;  // of the result's lines, in one image
};

void pack_as_matrix(const Primitive& /*primitive*/, const Kernel& /*kernel*/, const View& source,
                    std::byte* packed) {
  const int64_t depth = source.shape()[0];
  const int64_t columns = source.shape().elements() / depth;
  pack_panels({source.as<float>(), 1, depth, columns, 0, columns, 1}, 1, 0,
              depth * gemm_kernels().panel_width, gemm_kernels().pack_panel, packed);
}

}  // namespace

std::optional<Kernel> select_first_layer_gradient(const Convolution& conv) {
  const int64_t columns = conv.columns * conv.taps();
  // Adding a sum to its pixel costs about 24 products, and the direct tile about 10 for each step in depth.
  if (!conv.gradient || conv.groups != 1 || !conv.is_planar() || conv.taps() == 1 ||
      conv.columns > most_first_layer_channels || columns > most_columns ||
      conv.columns * (conv.depth + 24) >= 10 * conv.depth) {
    return std::nullopt;
  }
  const size_t bytes = round_up(columns, gemm_kernels().panel_width) * conv.depth * sizeof(float);
  return Kernel{.name = "conv_first_layer_gradient",
                .run = [](const KernelCall& call) { FirstLayerGradient(Convolution::of(call)).run(call); },
                .scratch_bytes = FirstLayerGradient(conv).scratch_bytes(),
                .packing = {1, packing_format(1, 1), bytes, pack_as_matrix}};
}

}  // namespace ebb::cpu
