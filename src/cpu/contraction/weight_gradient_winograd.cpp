// A weight's gradient through Winograd's transforms. A task transforms a chunk of tiles of both operands and
// adds their products at each point to its block of sums, which it transforms back once at the end.
#include "cpu/contraction/weight_gradient.h"
#include "cpu/contraction/winograd_tiles.h"

namespace ebb::cpu {
namespace {

constexpr int64_t most_chunk_tiles = 48;
constexpr int64_t block_filters = 128;
constexpr int64_t block_channels = 128;

class WinogradWeightGradient {
 public:
  WinogradWeightGradient(const Convolution& conv, int form)
      : conv_(conv),
        form_(form),
        points_(point_count(winograd_forms[form])),
        tiles_(conv, winograd_forms[form]),
        split_({.groups = conv.groups,
                .filters = conv.columns,
                .channels = conv.depth,
                .taps = conv.taps(),
                .terms = tiles_.count(),
                .block_filters = block_filters,
                .block_channels = block_channels,
                .least_terms = 4 * most_chunk_tiles}),
        chunk_tiles_(std::min(most_chunk_tiles, split_.most_terms())),
        channel_pitch_(round_up(split_.most_channels(), widest_vector)),
        tile_pitch_(spread_over_sets(channel_pitch_ + split_.most_filters())),
        point_stride_(spread_over_sets(chunk_tiles_ * tile_pitch_)),
        sums_pitch_(spread_over_sets(points_ * channel_pitch_)) {}

  size_t scratch_bytes() const {
    return split_.scratch_bytes([&](Carver& carver) { carve(carver); });
  }

  void run(const KernelCall& call) const {
    split_.run(call, [&](const GradientPiece& piece) {
      Carver carver(piece.scratch);
      const Scratch scratch = carve(carver);
      std::fill_n(scratch.zeros, tile_pitch_, 0.0F);
      // The padding is multiplied too, and denormal leftovers would make that slow.
      if (piece.channels.size() % widest_vector != 0)
        std::fill_n(scratch.tiles, points_ * point_stride_, 0.0F);
      sum_points(call, piece, scratch);
      for (int64_t filter = 0; filter < piece.filters.size(); ++filter) {
        float* sums = scratch.sums + filter * sums_pitch_;
        winograd_gradient_kernels().forms[form_].taps(sums, piece.channels.size(), channel_pitch_);
        gradient_kernels().interleave({sums, conv_.taps(), piece.channels.size(), channel_pitch_},
                                      piece.result + filter * piece.filter_stride);
      }
    });
  }

 private:
  struct Scratch {
    float* zeros;
    float* tiles;  // [point][tile][the input's channels, then the gradient's]
    float* sums;   // [filter][point][channel]
  };

  Scratch carve(Carver& carver) const {
    return {carver.take<float>(tile_pitch_), carver.take<float>(points_ * point_stride_),
            carver.take<float>(split_.most_filters() * sums_pitch_)};
  }

  void sum_points(const KernelCall& call, const GradientPiece& piece, const Scratch& scratch) const {
    const ConvAxis& y = conv_.vertical();
    const ConvAxis& x = conv_.horizontal();
    const Image input{call.inputs[0].as<float>() + piece.group * conv_.depth + piece.channels.begin,
                      y.input,
                      x.input,
                      piece.channels.size(),
                      call.inputs[0].layout->pitch(),
                      scratch.zeros,
                      y.dilation};
    const Image gradient{call.inputs[1].as<float>() + piece.group * conv_.columns + piece.filters.begin,
                         y.output,
                         x.output,
                         piece.filters.size(),
                         call.inputs[1].layout->pitch(),
                         scratch.zeros,
                         y.dilation};
    for_each_chunk(piece.terms, chunk_tiles_, [&](Range chunk, Range next) {
      transform(input, gradient, chunk, scratch);
      multiply(
          piece, chunk, scratch,
          {tiles_.fresh_pixels(input, next, y.kernel - 1 - y.pad), tiles_.fresh_pixels(gradient, next, 0)});
    });
  }

  void transform(const Image& input, const Image& gradient, Range chunk, const Scratch& scratch) const {
    const auto transform_input = winograd_kernels().forms[form_].input;
    const auto transform_gradient = winograd_gradient_kernels().forms[form_].gradient;
    tiles_.for_each(chunk, [&](int64_t index, int64_t image, int64_t top, int64_t left) {
      const auto in_batch = [&](Image first) {
        first.data += image * first.height * first.width * first.pitch;
        return first;
      };
      float* points = scratch.tiles + index * tile_pitch_;
      transform_input(in_batch(input), top - conv_.vertical().pad, left - conv_.horizontal().pad, points,
                      point_stride_);
      transform_gradient(in_batch(gradient), top, left, points + channel_pitch_, point_stride_);
    });
  }

  // Meanwhile it fetches the next chunk's pixels of each operand, in turn.
  void multiply(const GradientPiece& piece, Range chunk, const Scratch& scratch,
                const std::array<Runs, 2>& pixels) const {
    for (int64_t point = 0; point < points_; ++point) {
      const float* tiles = scratch.tiles + point * point_stride_;
      const Runs next{tiles + point_stride_, point + 1 < points_ ? 1 : 0, chunk.size() * tile_pitch_};
      gradient_kernels().add_outer_products(
          {.left = {tiles + channel_pitch_, chunk.size(), piece.filters.size(), tile_pitch_},
           .right = {tiles, chunk.size(), piece.channels.size(), tile_pitch_},
           .sums = scratch.sums + point * channel_pitch_,
           .sums_pitch = sums_pitch_,
           .adds = chunk.begin != piece.terms.begin,
           .upcoming = {next, share_of_runs(pixels[point % 2], points_ / 2, point / 2)}});
    }
  }

  Convolution conv_;
  int form_;
  int64_t points_;
  WinogradTiles tiles_;
  GradientSplit split_;
  int64_t chunk_tiles_;
  int64_t channel_pitch_;
  int64_t tile_pitch_;
  int64_t point_stride_;
  int64_t sums_pitch_;
};

// The time that `terms` products at each of `points` take, in vector multiply-adds for each pair of a filter
// and a vector of channels.
double cost(const Convolution& conv, int64_t terms, int64_t points, bool transformed) {
  const double delivery = transformed ? 8 : 4;
  const double preparation = transformed ? 9 : 3;
  const double sharing = 1 / static_cast<double>(std::min(conv.depth, block_channels)) +
                         1 / static_cast<double>(std::min(conv.columns, block_filters));
  return static_cast<double>(points) * (static_cast<double>(terms) * (1 + preparation * sharing) + delivery);
}

}  // namespace

std::optional<Kernel> select_winograd_weight_gradient(const Convolution& conv) {
  // The transforms need a vector of channels.
  if (!conv.has_window(1, conv.vertical().dilation) || std::min(conv.depth, conv.columns) < widest_vector) {
    return std::nullopt;
  }
  int best = -1;
  double least = cost(conv, conv.output_pixels(), conv.taps(), false);
  for (int index = 0; index < winograd_form_count; ++index) {
    const WinogradForm& form = winograd_forms[index];
    if (form.kernel_height != conv.vertical().kernel || form.kernel_width != conv.horizontal().kernel)
      continue;
    const double time = cost(conv, WinogradTiles(conv, form).count(), point_count(form), true);
    if (time >= least) continue;
    best = index;
    least = time;
  }
  if (best < 0) return std::nullopt;
  const auto run = [](const KernelCall& call) {
    WinogradWeightGradient(differentiated(call), call.kernel.tuning[0]).run(call);
  };
  return Kernel{.name = "winograd_weight_gradient",
                .run = run,
                .scratch_bytes = WinogradWeightGradient(conv, best).scratch_bytes(),
                .tuning = {best}};
}

}  // namespace ebb::cpu
