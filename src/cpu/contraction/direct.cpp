// Convolution as a matrix product whose rows are found through pointers, so that windows are never copied.
#include <cstring>
#include <numeric>

#include "cpu/contraction/convolution.h"

namespace ebb::cpu {
namespace {

// Outputs that lie a spread apart meet the input at the same taps. Along one axis, output i of such a phase
// and its tap j read input position origin + i * stride + j * dilation.
struct PhaseAxis {
  int64_t first_output = 0;
  int64_t outputs = 1;
  int64_t first_tap = 0;
  int64_t tap_step = 1;
  int64_t taps = 0;
  int64_t origin = 0;
  int64_t dilation = 1;
};
using Phase = std::array<PhaseAxis, 3>;

int64_t phases_along(const ConvAxis& axis) { return std::min(axis.spread, axis.output); }

int64_t phase_count(const Convolution& conv) {
  return phases_along(conv.axes[0]) * phases_along(conv.axes[1]) * phases_along(conv.axes[2]);
}

PhaseAxis phase_along(const ConvAxis& axis, int64_t first) {
  if (axis.spread == 1) return {0, axis.output, 0, 1, axis.kernel, -axis.pad, axis.dilation};
  const int64_t common = std::gcd(axis.spread, axis.dilation);
  PhaseAxis phase{.first_output = first,
                  .outputs = divide_up(axis.output - first, axis.spread),
                  .tap_step = axis.spread / common,
                  .dilation = axis.dilation / common};
  for (; phase.first_tap < std::min(axis.kernel, phase.tap_step); ++phase.first_tap) {
    const int64_t position = first + phase.first_tap * axis.dilation - axis.pad;
    if (position % axis.spread != 0) continue;
    phase.origin = position / axis.spread;
    phase.taps = divide_up(axis.kernel - phase.first_tap, phase.tap_step);
    break;
  }
  return phase;
}

// Walks over the pixels of a phase in row-major order.
struct Cursor {
  int64_t image = 0;
  std::array<int64_t, 3> at{};

  Cursor() = default;
  Cursor(const Phase& phase, int64_t row) : image(row) {
    for (int axis = 2; axis >= 0; --axis) {
      at[axis] = image % phase[axis].outputs;
      image /= phase[axis].outputs;
    }
  }

  void advance(const Phase& phase) {
    for (int axis = 2; axis >= 0; --axis) {
      if (++at[axis] < phase[axis].outputs) return;
      at[axis] = 0;
    }
    ++image;
  }
};

class DirectConv {
 public:
  explicit DirectConv(const Convolution& conv)
      : conv_(conv),
        narrow_(conv.has_narrow_groups()),
        pointwise_(!narrow_ && std::ranges::all_of(conv.axes, &ConvAxis::is_identity)),
        phases_(phase_count(conv)),
        groups_(narrow_ ? 1 : conv.groups),
        columns_(narrow_ ? conv.groups * conv.columns : conv.columns),
        width_(gemm_kernels().panel_width),
        group_panels_(divide_up(columns_, width_)) {
    int64_t rows = conv.batch;
    int64_t fresh_pixels = 1;
    for (const ConvAxis& axis : conv.axes) {
      rows *= divide_up(axis.output, axis.spread);
      most_taps_ *= divide_up(axis.kernel, axis.spread / std::gcd(axis.spread, axis.dilation));
      fresh_pixels *= std::min(axis.kernel, axis.stride);
    }
    const int64_t pointer_floats = pointwise_ ? 0 : 3 * most_taps_;
    const int64_t staged_floats = phases_ > 1 ? groups_ * columns_ : 0;
    blocks_ =
        choose_blocks({.rows = rows,
                       .panels = groups_ * group_panels_,
                       .depth = most_taps_ * conv.depth,
                       .row_floats = fresh_pixels * conv.groups * conv.depth + pointer_floats + staged_floats,
                       .repeats = phases_});
  }

  const char* name() const {
    if (narrow_) return conv_.is_depthwise() ? "depthwise" : "conv_narrow_groups";
    return pointwise_ ? "conv_1x1" : "conv_indirect";
  }

  size_t scratch_bytes() const {
    return scratch_for_workers([&](Carver& carver) { carve(carver); });
  }

  void run(const KernelCall& call) const {
    const Output output = conv_output(call);
    const Input input{call.inputs[0].as<float>(), call.inputs[0].layout->pitch()};
    run_blocks(call, phases_ * blocks_.row_blocks, blocks_.panel_blocks, [&](const BlockTask& task) {
      run_task(task, input, reinterpret_cast<const float*>(call.packed), output);
    });
  }

 private:
  struct Input {
    const float* data;
    int64_t pitch;
  };

  struct Scratch {
    float* zeros = nullptr;
    TileTaps* tiles = nullptr;
    Tap* taps = nullptr;
    float* staged = nullptr;  // a phase's outputs, which do not lie at one pitch
  };

  Scratch carve(Carver& carver) const {
    if (pointwise_) return {};
    const int64_t tiles = divide_up(blocks_.most_rows, tile_rows);
    return {carver.take<float>(conv_.groups * conv_.depth), carver.take<TileTaps>(tiles),
            carver.take<Tap>(tiles * most_taps_),
            carver.take<float>(phases_ > 1 ? blocks_.most_rows * columns_ : 0)};
  }

  Phase phase_at(int64_t index) const {
    Phase phase;
    for (int axis = 2; axis >= 0; --axis) {
      phase[axis] = phase_along(conv_.axes[axis], index % phases_along(conv_.axes[axis]));
      index /= phases_along(conv_.axes[axis]);
    }
    return phase;
  }

  // Lists one tile's taps from `tap` on, and returns their end. Rows that the tile lacks read zeros.
  Tap* list_taps(const Phase& phase, Cursor& cursor, int64_t rows, const Input& input, const float* zeros,
                 Tap* tap) const {
    const auto& axes = conv_.axes;
    std::array<std::array<int64_t, 3>, tile_rows> corners{};
    std::array<int64_t, tile_rows> images{};
    for (int64_t r = 0; r < rows; ++r, cursor.advance(phase)) {
      images[r] = cursor.image * axes[0].input;
      for (int i = 0; i < 3; ++i) corners[r][i] = phase[i].origin + cursor.at[i] * axes[i].stride;
    }
    const auto inside = [&](int axis, int64_t position) {
      return position >= 0 && position < axes[axis].input;
    };
    const auto tap_along = [&](int axis, int64_t j) {
      return phase[axis].first_tap + j * phase[axis].tap_step;
    };
    for (int64_t line = 0; line < phase[0].taps * phase[1].taps; ++line) {
      const int64_t jz = phase[0].taps == 1 ? 0 : line / phase[1].taps;
      const int64_t jy = line - jz * phase[1].taps;
      std::array<const float*, tile_rows> lines{};
      for (int64_t r = 0; r < rows; ++r) {
        const int64_t z = corners[r][0] + jz * phase[0].dilation;
        const int64_t y = corners[r][1] + jy * phase[1].dilation;
        if (!inside(0, z) || !inside(1, y)) continue;
        lines[r] = input.data + ((images[r] + z) * axes[1].input + y) * axes[2].input * input.pitch;
      }
      for (int64_t jx = 0; jx < phase[2].taps; ++jx) {
        tap->index =
            (tap_along(0, jz) * axes[1].kernel + tap_along(1, jy)) * axes[2].kernel + tap_along(2, jx);
        bool reaches_input = false;
        for (int r = 0; r < tile_rows; ++r) {
          const int64_t x = corners[r][2] + jx * phase[2].dilation;
          const bool found = lines[r] != nullptr && inside(2, x);
          tap->pixels[r] = found ? lines[r] + x * input.pitch : zeros;
          reaches_input |= found;
        }
        if (reaches_input) ++tap;
      }
    }
    return tap;
  }

  void list_tiles(const Phase& phase, Range rows, const Input& input, const Scratch& scratch) const {
    std::fill_n(scratch.zeros, conv_.groups * conv_.depth, 0.0F);
    const int64_t tiles = divide_up(rows.size(), tile_rows);
    Cursor cursor(phase, rows.begin);
    Tap* next = scratch.taps;
    for (int64_t tile = 0; tile < tiles; ++tile) {
      const int64_t count = share(rows.size(), tiles, tile).size();
      Tap* first = next;
      next = list_taps(phase, cursor, count, input, scratch.zeros, first);
      scratch.tiles[tile] = {count, first, next};
    }
  }

  void scatter(const Phase& phase, Range rows, const float* staged, int64_t columns,
               const Output& output) const {
    Cursor cursor(phase, rows.begin);
    for (int64_t row = 0; row < rows.size(); ++row, cursor.advance(phase)) {
      int64_t pixel = cursor.image;
      for (int i = 0; i < 3; ++i) {
        pixel = pixel * conv_.axes[i].output + phase[i].first_output + cursor.at[i] * conv_.axes[i].spread;
      }
      std::memcpy(output.data + pixel * output.pitch, staged + row * columns, columns * sizeof(float));
    }
  }

  void run_task(const BlockTask& task, const Input& input, const float* weights, const Output& output) const {
    const Phase phase = phase_at(task.row_block / blocks_.row_blocks);
    const Range rows = share_of_rows(conv_.batch * phase[0].outputs * phase[1].outputs * phase[2].outputs,
                                     blocks_.row_blocks, task.row_block % blocks_.row_blocks);
    if (rows.size() == 0) return;
    Carver carver(task.scratch);
    const Scratch scratch = carve(carver);
    if (task.new_rows && !pointwise_) list_tiles(phase, rows, input, scratch);

    Product product{.rows = rows.size(),
                    .depth = conv_.depth,
                    .input_pitch = input.pitch,
                    .tiles = scratch.tiles,
                    .panel_stride = conv_.taps() * conv_.depth * width_,
                    .streams_weights = blocks_.streams_weights};
    const Range panels = share(groups_ * group_panels_, blocks_.panel_blocks, task.panel_block);
    for (int64_t panel = panels.begin; panel < panels.end;) {
      const int64_t group = panel / group_panels_;
      const int64_t end = std::min(panels.end, (group + 1) * group_panels_);
      const int64_t first = (panel - group * group_panels_) * width_;
      const int64_t column = group * columns_ + first;
      product.columns = std::min((end - panel) * width_, columns_ - first);
      product.channel = (narrow_ ? first / conv_.columns : group) * conv_.depth;
      if (pointwise_) product.input = input.data + rows.begin * input.pitch + product.channel;
      product.weights = weights + panel * product.panel_stride;
      product.output =
          phases_ > 1 ? Output{scratch.staged, product.columns} : part_from(output, rows.begin, column);
      if (narrow_) {
        depthwise_kernels().multiply(product, static_cast<int>(conv_.columns));
      } else {
        gemm_kernels().multiply(product);
      }
      if (phases_ > 1) scatter(phase, rows, scratch.staged, product.columns, part_from(output, 0, column));
      panel = end;
    }
  }

  Convolution conv_;
  bool narrow_;
  bool pointwise_;
  int64_t phases_;
  // Narrow groups count as one, with all their columns.
  int64_t groups_;
  int64_t columns_;
  int64_t width_;
  int64_t group_panels_;
  int64_t most_taps_ = 1;  // in one phase
  Blocks blocks_;
};

}  // namespace

Kernel select_direct(const Convolution& conv) {
  const DirectConv direct(conv);
  return {.name = direct.name(),
          .run = [](const KernelCall& call) { DirectConv(Convolution::of(call)).run(call); },
          .scratch_bytes = direct.scratch_bytes(),
          .packing = direct_packing(conv)};
}

}  // namespace ebb::cpu
