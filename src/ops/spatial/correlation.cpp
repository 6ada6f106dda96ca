// Compares patches of two images at a grid of displacements, as networks for optical flow do.
#include "ops/family.h"
#include "trace/layers.h"

namespace ebb {
namespace {

struct CorrelationParams {
  int kernel_size;
  int max_displacement;
  int stride1;
  int stride2;
  int pad_size;
  bool is_multiply;
};

void check_correlation(const CorrelationParams& p) {
  require(p.kernel_size > 0 && p.kernel_size % 2 == 1, "kernel_size must be odd and positive, not {}",
          p.kernel_size);
  require(p.stride1 > 0 && p.stride2 > 0, "the strides must be positive, not {} and {}", p.stride1,
          p.stride2);
  require(p.max_displacement >= 0 && p.pad_size >= 0, "max_displacement and pad_size cannot be {} and {}",
          p.max_displacement, p.pad_size);
}

Values correlate(const CorrelationParams& p, const Value& first, const Value& second) {
  require(first.rank() == 4, "the data must be (batch, channels, height, width), not {}", first.shape());
  const Dims widths = {0, 0, p.pad_size, p.pad_size};
  const Value a = pad(first, widths, widths, 0);
  const Value b = pad(second, widths, widths, 0);

  const int64_t margin = p.max_displacement;
  Shape region = a.shape();
  Dims output;
  for (const int axis : {2, 3}) {
    region[axis] -= 2 * margin;
    require(region[axis] >= p.kernel_size, "shape {} leaves no room for the patches and their displacements",
            first.shape());
    output.push_back((region[axis] - p.kernel_size) / p.stride1 + 1);
  }
  const auto displaced = [&](const Value& x, int64_t down, int64_t right) {
    return slice(x, {0, 0, margin + down, margin + right}, {1, 1, 1, 1}, region);
  };

  const Value centre = displaced(a, 0, 0);
  const int64_t reach = margin / p.stride2 * p.stride2;
  Values planes;
  for (int64_t down = -reach; down <= reach; down += p.stride2) {
    for (int64_t right = -reach; right <= reach; right += p.stride2) {
      const Value other = displaced(b, down, right);
      // MXNet quirk: where the patches agree, the distance has the slope of centre - other.
      planes.push_back(
          mean(p.is_multiply ? centre * other : where(centre >= other, centre - other, other - centre), {1}));
    }
  }
  const Value scores = pool(concat(planes, 1), Pooling::average, {p.kernel_size, p.kernel_size},
                            {p.stride1, p.stride1}, {0, 0}, output);
  return {scores, move_axis(a, 1, -1), move_axis(b, 1, -1)};
}

const Registered correlation =
    define<CorrelationParams>("Correlation",
                              "Gives the mean product, or distance, of patches at each displacement.")
        .inputs("data1", "data2")
        .param("kernel_size", &CorrelationParams::kernel_size, "1")
        .param("max_displacement", &CorrelationParams::max_displacement, "1")
        .param("stride1", &CorrelationParams::stride1, "1")
        .param("stride2", &CorrelationParams::stride2, "1")
        .param("pad_size", &CorrelationParams::pad_size, "0")
        .param("is_multiply", &CorrelationParams::is_multiply, "1")
        .outputs("output", "tmp1", "tmp2")
        .visible_outputs([] { return 1; })
        .check(check_correlation)
        .infer([](Inference& node) {
          node.set_input(0, node.input(1).shape);
          node.set_input(1, node.input(0).shape);
        })
        .lower(correlate);

}  // namespace
}  // namespace ebb
