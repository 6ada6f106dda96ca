// Winograd convolution. A task transforms a block of tiles that fits its cache, then multiplies and
// transforms back a panel at a time, so that no transformed image is ever written out whole.
#include "cpu/contraction/winograd_tiles.h"

namespace ebb::cpu {
namespace {

constexpr int64_t most_folded_taps = 16;

// A changing weight whose transform would be larger than this is transformed piece by piece.
constexpr int64_t most_packed_floats = int64_t{1} << 20;
constexpr int64_t piece_depth = 128;
constexpr int64_t most_input_floats = 800'000;

enum class Mode : uint8_t {
  packed,
  folded,    // the problem is a folded() one, and the call's input has any strides
  unpacked,  // each task transforms a piece of the weight just before it multiplies by it
};

class WinogradConv {
 public:
  WinogradConv(const Convolution& conv, int form, Mode mode)
      : conv_(conv),
        mode_(mode),
        form_(winograd_forms[form]),
        transforms_(winograd_kernels().forms[form]),
        points_(point_count(form_)),
        width_(gemm_kernels().panel_width),
        group_panels_(divide_up(conv.columns, width_)),
        panels_(conv.groups * group_panels_),
        pieces_(mode == Mode::unpacked ? divide_up(conv.depth, piece_depth) : 1),
        input_pitch_(mode == Mode::packed ? conv.groups * conv.depth
                                          : round_up(divide_up(conv.depth, pieces_), width_ / 2)),
        tiles_(conv, form_) {
    blocks_ = blocks_of_at_most({.rows = tiles_.count(), .panels = panels_, .depth = points_ * conv.depth},
                                most_tiles());
    point_stride_ = spread_over_sets(blocks_.most_rows * input_pitch_);
    sums_pitch_ = spread_over_sets(points_ * width_);
    weight_stride_ = mode == Mode::unpacked ? spread_over_sets(input_pitch_ * width_) : conv.depth * width_;
  }

  size_t scratch_bytes() const {
    return scratch_for_workers([&](Carver& carver) { carve(carver); });
  }

  void run(const KernelCall& call) const {
    const Output output = conv_output(call);
    run_blocks(call, blocks_.row_blocks, blocks_.panel_blocks, [&](const BlockTask& task) {
      Carver carver(task.scratch);
      const Scratch scratch = carve(carver);
      const Range tiles = share_of_rows(tiles_.count(), blocks_.row_blocks, task.row_block);
      if (task.new_rows) transform_inputs(call, tiles, scratch);
      const Range panels = share(panels_, blocks_.panel_blocks, task.panel_block);
      const Runs upcoming = pixels_after(call, task.row_block);
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        const int64_t group = panel / group_panels_;
        const int64_t first = panel % group_panels_ * width_;
        PointProducts products{.points = points_,
                               .tiles = tiles.size(),
                               .depth = conv_.depth,
                               .inputs = scratch.inputs + group * conv_.depth,
                               .input_pitch = input_pitch_,
                               .point_stride = point_stride_,
                               .weight_stride = weight_stride_,
                               .sums = scratch.sums,
                               .sums_pitch = sums_pitch_,
                               .upcoming = share_of_runs(upcoming, panels_, panel)};
        if (mode_ == Mode::unpacked) {
          multiply_pieces(columns_of(conv_.weights(call.inputs[1].as<float>()), first, width_), products,
                          scratch);
        } else {
          products.weights = reinterpret_cast<const float*>(call.packed) + panel * points_ * weight_stride_;
          winograd_kernels().multiply(products);
        }
        transform_outputs(tiles, scratch.sums, conv_.columns - first,
                          part_from(output, 0, group * conv_.columns + first));
      }
    });
  }

 private:
  struct Scratch {
    float* zeros;    // or, when folding, one tile's input
    float* inputs;   // [piece of the depth][point][tile][channel]
    float* sums;     // [tile][point][column of one panel]
    float* weights;  // one piece of one panel, unless they are packed
  };

  int64_t dilation() const { return conv_.vertical().dilation; }
  int64_t zero_count() const { return mode_ == Mode::folded ? points_ * folded_pitch : input_pitch_; }

  int64_t most_tiles() const {
    // Each block transforms the whole weight again, so blocks are as large as the scratch should be.
    if (mode_ == Mode::unpacked)
      return std::clamp<int64_t>(most_input_floats / (points_ * conv_.depth), 48, 96);
    // Weights that come from main memory need more tiles to hide behind than those in the last-level cache.
    const int64_t weights = points_ * conv_.depth * panels_ * width_;
    const int64_t least = conv_.groups > 1 ? 12 : weights > 32 * cached_floats ? 54 : 24;
    return std::clamp<int64_t>(cached_floats / (points_ * (input_pitch_ + width_)), least, 96);
  }

  Scratch carve(Carver& carver) const {
    return {carver.take<float>(zero_count()), carver.take<float>(pieces_ * points_ * point_stride_),
            carver.take<float>(blocks_.most_rows * sums_pitch_),
            carver.take<float>(mode_ == Mode::unpacked ? points_ * weight_stride_ : 0)};
  }

  // The input of the next block, which the same worker is likely to take.
  Runs pixels_after(const KernelCall& call, int64_t row_block) const {
    if (mode_ != Mode::packed || row_block + 1 == blocks_.row_blocks) return {};
    return tiles_.fresh_pixels(conv_.image(call, 0, nullptr),
                               share_of_rows(tiles_.count(), blocks_.row_blocks, row_block + 1),
                               conv_.vertical().kernel - 1 - conv_.vertical().pad);
  }

  void multiply_pieces(const RawWeights& panel, PointProducts products, const Scratch& scratch) const {
    products.weights = scratch.weights;
    const auto piece_at = [&](int64_t index) {
      const Range depth = share(conv_.depth, pieces_, index);
      RawWeights piece = panel;
      piece.data += depth.begin * panel.depth_stride;
      piece.depth = depth.size();
      return piece;
    };
    for (int64_t index = 0; index < pieces_; ++index, products.inputs += points_ * point_stride_) {
      const RawWeights piece = piece_at(index);
      transforms_.cached_weights(piece, scratch.weights, weight_stride_);
      products.depth = piece.depth;
      products.adds = index > 0;
      products.upcoming = index + 1 < pieces_ ? runs_of(piece_at(index + 1)) : Runs{};
      winograd_kernels().multiply(products);
    }
  }

  void transform_inputs(const KernelCall& call, Range tiles, const Scratch& scratch) const {
    std::fill_n(scratch.zeros, zero_count(), 0.0F);
    if (mode_ == Mode::folded) {
      const Image patch{scratch.zeros, form_.tile_height + form_.kernel_height - 1,
                        form_.tile_width + form_.kernel_width - 1, input_pitch_, folded_pitch};
      tiles_.for_each(tiles, [&](int64_t index, int64_t image, int64_t top, int64_t left) {
        fold_input(call.inputs[0], image, 2 * top - conv_.vertical().pad, 2 * left - conv_.horizontal().pad,
                   patch.height, patch.width, scratch.zeros);
        transforms_.input(patch, 0, 0, scratch.inputs + index * input_pitch_, point_stride_);
      });
      return;
    }
    Image first = conv_.image(call, 0, scratch.zeros);
    first.dilation = dilation();
    for (int64_t piece = 0; piece < pieces_; ++piece) {
      const Range channels = share(first.channels, pieces_, piece);
      float* inputs = scratch.inputs + piece * points_ * point_stride_;
      tiles_.for_each(tiles, [&](int64_t index, int64_t image, int64_t top, int64_t left) {
        Image source = first;
        source.data += image * first.height * first.width * first.pitch + channels.begin;
        source.channels = channels.size();
        transforms_.input(source, top - conv_.vertical().pad, left - conv_.horizontal().pad,
                          inputs + index * input_pitch_, point_stride_);
      });
    }
  }

  void transform_outputs(Range tiles, const float* sums, int64_t columns, const Output& output) const {
    const int64_t height = conv_.vertical().output;
    const int64_t width = conv_.horizontal().output;
    tiles_.for_each(tiles, [&](int64_t index, int64_t image, int64_t top, int64_t left) {
      Output tile = part_from(output, (image * height + top) * width + left, 0);
      int64_t lines = height - top;
      int64_t pixels = width - left;
      if (dilation() > 1) {
        tile.pitch *= dilation();
        tile.residual_pitch *= dilation();
        lines = divide_up(lines, dilation());
        pixels = divide_up(pixels, dilation());
      }
      transforms_.output(sums + index * sums_pitch_, columns, tile, width,
                         std::min<int64_t>(form_.tile_height, lines), pixels);
    });
  }

  Convolution conv_;
  Mode mode_;
  const WinogradForm& form_;
  const WinogradTransforms& transforms_;
  int64_t points_;
  int64_t width_;
  int64_t group_panels_;
  int64_t panels_;
  int64_t pieces_;
  int64_t input_pitch_;  // at least a vector
  WinogradTiles tiles_;
  Blocks blocks_;
  int64_t point_stride_ = 0;
  int64_t sums_pitch_ = 0;
  int64_t weight_stride_ = 0;
};

// The time that `rows` products at each of `points` take, in vector multiply-adds for each pair of an input
// channel and a vector of output channels.
double cost(const Convolution& conv, int64_t rows, int64_t points, bool transformed, bool constant_weight) {
  constexpr double weight_load = 18;  // from main memory, while the products go on
  // A changing weight is read once for each tap, with nothing to hide behind, and written once for each
  // point.
  constexpr double weight_read = 20;
  constexpr double weight_write = 6;
  constexpr double transform = 9;
  const auto count = static_cast<double>(rows);
  double each = constant_weight ? std::max(count, weight_load) : count + weight_write;
  if (transformed) {
    each += count * transform * (1 / static_cast<double>(conv.depth) + 1 / static_cast<double>(conv.columns));
  }
  return each * static_cast<double>(points) +
         (constant_weight ? 0 : weight_read * static_cast<double>(conv.taps()));
}

struct Choice {
  int form = -1;
  int candidates = 0;
  double time = 0;
};

Choice fastest_form(const Convolution& conv, bool constant_weight) {
  Choice best;
  for (int index = 0; index < winograd_form_count; ++index) {
    const WinogradForm& form = winograd_forms[index];
    if (form.kernel_height != conv.vertical().kernel || form.kernel_width != conv.horizontal().kernel)
      continue;
    const double time =
        cost(conv, WinogradTiles(conv, form).count(), point_count(form), true, constant_weight);
    // Dilation can leave any tile mostly empty, so the direct format takes the place of the smaller form.
    if (conv.vertical().dilation > 1) best.candidates = 0;
    if (++best.candidates == 1 || time < best.time) best = {index, best.candidates, time};
  }
  return best;
}

double direct_cost(const Convolution& conv, bool constant_weight) {
  return cost(conv, conv.output_pixels(), conv.taps(), false, constant_weight);
}

Kernel kernel_for(const Convolution& conv, int form, Mode mode) {
  const auto run = [](const KernelCall& call) {
    const Convolution problem = Convolution::of(call);
    const auto chosen = static_cast<Mode>(call.kernel.tuning[1]);
    WinogradConv(chosen == Mode::folded ? folded(problem) : problem, call.kernel.tuning[0], chosen).run(call);
  };
  return {.name = mode == Mode::folded ? "winograd_first_layer" : winograd_forms[form].name,
          .run = run,
          .scratch_bytes = WinogradConv(conv, form, mode).scratch_bytes(),
          .packing = mode == Mode::unpacked ? Packing() : winograd_packing(conv, form),
          .tuning = {form, static_cast<int32_t>(mode)}};
}

// A first layer's weight is too small to be worth threads.
void pack_folded(const Primitive& /*primitive*/, const Kernel& kernel, const View& source,
                 std::byte* packed) {
  const WinogradForm& form = winograd_forms[kernel.tuning[0]];
  const Shape& shape = source.shape();
  const int64_t width = gemm_kernels().panel_width;
  const int64_t taps = shape[2] * shape[3];
  const RawWeights weights{source.as<float>(), taps, shape[1], shape[0], 1, taps, shape[1] * taps};
  std::array<float, 2 * widest_vector * folded_pitch * most_folded_taps> buffer;
  const int64_t folded_taps = int64_t{form.kernel_height} * form.kernel_width;
  const int64_t depth = 4 * weights.depth;
  for (int64_t column = 0; column < weights.columns; column += width) {
    const RawWeights panel = columns_of(weights, column, width);
    fold_weights(panel, shape[3], buffer.data());
    winograd_kernels().forms[kernel.tuning[0]].weights(
        {buffer.data(), folded_taps, depth, panel.columns, 1, folded_taps, depth * folded_taps},
        reinterpret_cast<float*>(packed) + column * depth * point_count(form));
  }
}

}  // namespace

std::optional<Kernel> select_winograd(const Convolution& conv, bool constant_weight) {
  const int64_t channels = std::min(conv.depth, conv.columns);
  if (!conv.has_window(1, conv.vertical().dilation) || channels < widest_vector / 2 ||
      conv.groups * channels < widest_vector)
    return std::nullopt;
  const Choice best = fastest_form(conv, constant_weight);
  const bool may_be_direct = best.candidates < 2 || !constant_weight;
  if (best.form < 0 || (may_be_direct && direct_cost(conv, constant_weight) <= best.time))
    return std::nullopt;
  const bool unpacked =
      !constant_weight && conv.groups == 1 && conv.depth >= widest_vector &&
      point_count(winograd_forms[best.form]) * conv.depth * conv.columns > most_packed_floats;
  return kernel_for(conv, best.form, unpacked ? Mode::unpacked : Mode::packed);
}

std::optional<Kernel> select_folded_winograd(const Convolution& conv, bool constant_weight) {
  if (!conv.has_window(2, 1)) return std::nullopt;
  const Convolution problem = folded(conv);
  const Choice best = fastest_form(problem, constant_weight);
  // Folding makes four times the channels. Smaller filters, which have two forms, gain too little.
  if (best.candidates != 1 || problem.taps() > most_folded_taps ||
      direct_cost(conv, constant_weight) <= 4 * best.time)
    return std::nullopt;
  Kernel kernel = kernel_for(problem, best.form, Mode::folded);
  kernel.packing.pack = pack_folded;
  return kernel;
}

}  // namespace ebb::cpu
