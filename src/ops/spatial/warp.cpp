// Operators that warp images by a grid. A grid is (batch, 2, height, width): x then y, each from -1 to 1.
#include "ops/spatial/bilinear.h"
#include "trace/layers.h"

namespace ebb {
namespace {

enum class Transform { affine, warp };
enum class Sampler { bilinear };

struct WarpParams {
  Dims target_shape;
  Transform transform_type = Transform::affine;
  Sampler sampler_type;
  std::optional<bool> cudnn_off;
};

void check_target(const WarpParams& p) {
  const Dims& target = p.target_shape;
  require(p.transform_type != Transform::affine || (target.size() == 2 && target[0] > 0 && target[1] > 0),
          "target_shape must be a height and a width, not {}", target);
}

double half_span(int64_t extent) { return static_cast<double>(extent - 1) / 2; }

Value resample(const Value& images, const Value& grid) {
  require(
      images.rank() == 4 && grid.rank() == 4 && grid.dim(0) == images.dim(0) && grid.dim(1) == 2,
      "data must be (batch, channels, height, width) and the grid (batch, 2, height, width), not {} and {}",
      images.shape(), grid.shape());
  const DType dtype = working_type(images.dtype());
  const auto in_pixels = [&](int64_t plane, int64_t extent) -> Value {
    const Value coordinates = cast(slice_axis(grid, 1, plane, plane + 1), dtype);
    return (reshape(coordinates, {grid.dim(0), grid.dim(2) * grid.dim(3)}) + 1) * half_span(extent);
  };
  const Value samples =
      sample_bilinear(cast(images, dtype), in_pixels(1, images.dim(2)), in_pixels(0, images.dim(3)));
  return cast(reshape(samples, grid.shape().with(1, images.dim(1))), images.dtype());
}

// (2, height, width): each pixel's x and y.
Value pixel_grid(int64_t height, int64_t width, DType dtype) {
  const Value planes[] = {broadcast_to(iota(width, dtype), {height, width}),
                          broadcast_to(expand_dims(iota(height, dtype), 1), {height, width})};
  return stack(planes, 0);
}

Value normalized(const Value& pixels) {
  const Value spans =
      literal({{2, 1, 1}, pixels.dtype()}, {half_span(pixels.dim(-1)), half_span(pixels.dim(-2))});
  return pixels / spans - 1;
}

// The grid, and the target's own points as rows of x, y and 1.
Values affine_grid(const WarpParams& p, const Value& matrices) {
  require(matrices.rank() == 2 && matrices.dim(1) == 6,
          "each affine transform needs 6 numbers, but the shape is {}", matrices.shape());
  const int64_t batch = matrices.dim(0);
  const Shape target = p.target_shape;
  const Value plane = normalized(pixel_grid(target[0], target[1], working_type(matrices.dtype())));
  const Value points = cast(pad(reshape(plane, {2, target.elements()}), {0, 0}, {1, 0}, 1), matrices.dtype());
  return {reshape(matmul(reshape(matrices, {2 * batch, 3}), points), {batch, 2, target[0], target[1]}),
          points};
}

const Registered bilinear_sampler =
    define<WarpParams>("BilinearSampler", "Reads each image at the points of its grid.")
        .inputs("data", "grid")
        .param("cudnn_off", &WarpParams::cudnn_off, "None")
        .outputs("output", "tmp")
        .visible_outputs([] { return 1; })
        .lower([](const Value& images, const Value& grid) {
          return Values{resample(images, grid), move_axis(stop_gradient(grid), 1, -1)};
        });

const Registered grid_generator =
    define<WarpParams>("GridGenerator",
                       "Makes grids from affine transforms, or from each pixel's displacement.")
        .inputs("data")
        .choice("transform_type", &WarpParams::transform_type, {"affine", "warp"})
        .param("target_shape", &WarpParams::target_shape, "[0,0]")
        .outputs("output", "grid_dst")
        .visible_outputs([] { return 1; })
        .check(check_target)
        .lower([](const WarpParams& p, const Value& x) {
          if (p.transform_type == Transform::affine) return affine_grid(p, x);
          require(x.rank() == 4 && x.dim(1) == 2, "a flow must be (batch, 2, height, width), not {}",
                  x.shape());
          const Value pixels = pixel_grid(x.dim(2), x.dim(3), x.dtype());
          return Values{normalized(x + pixels), pixels};
        });

const Registered spatial_transformer =
    define<WarpParams>("SpatialTransformer", "Warps each image by its own affine transform.")
        .inputs("data", "loc")
        .param("target_shape", &WarpParams::target_shape, "[0,0]")
        .choice("transform_type", &WarpParams::transform_type, {"affine"})
        .choice("sampler_type", &WarpParams::sampler_type, {"bilinear"})
        .param("cudnn_off", &WarpParams::cudnn_off, "None")
        .outputs("output", "grid_dst", "grid_src")
        .visible_outputs([] { return 1; })
        .check(check_target)
        .lower([](const WarpParams& p, const Value& images, const Value& matrices) {
          const Values grid = affine_grid(p, matrices);
          return Values{resample(images, grid[0]), grid[1],
                        reshape(grid[0], {matrices.dim(0), 2, grid[1].dim(1)})};
        });

}  // namespace
}  // namespace ebb
