// Fixed linear maps of the last axis: the Fourier transform and the count sketch.
#include <numbers>

#include "ops/family.h"
#include "trace/layers.h"

namespace ebb {
namespace {

struct SketchParams {
  int out_dim;
  int batch_size;
};

// (size, 2 * size): the real and imaginary parts of exp(-2 pi i j k / size), side by side. A product with it
// costs the square of the size.
Value fourier_basis(int64_t size, DType dtype) {
  const Value index = iota(size, DType::int64);
  const Value turns =
      cast(modulo(expand_dims(index, 1) * index, static_cast<double>(size)), working_type(dtype));
  const Value angle = turns * (-2 * std::numbers::pi / static_cast<double>(size));
  return cast(reshape(stack(Values{cos(angle), sin(angle)}, -1), {size, 2 * size}), dtype);
}

Value map_last_axis(const Value& x, const Value& matrix) {
  const Value rows = reshape(x, {x.shape().product(0, x.rank() - 1), x.dim(-1)});
  return reshape(matmul(rows, matrix), x.shape().with(x.rank() - 1, matrix.dim(1)));
}

const Registered fft =
    define<SketchParams>(
        "_contrib_fft",
        "Gives the Fourier transform of the last axis, with real and imaginary parts in turn.")
        .inputs("data")
        .param("compute_size", &SketchParams::batch_size, "128")
        .lower([](const Value& x) { return map_last_axis(x, fourier_basis(x.dim(-1), x.dtype())); });

const Registered ifft =
    define<SketchParams>("_contrib_ifft",
                         "Gives the real part of the inverse Fourier transform, not divided by the length.")
        .inputs("data")
        .param("compute_size", &SketchParams::batch_size, "128")
        .lower([](const Value& x) {
          require(x.dim(-1) % 2 == 0, "the last axis of shape {} must hold pairs", x.shape());
          return map_last_axis(x, swap_axes(fourier_basis(x.dim(-1) / 2, x.dtype()), 0, 1));
        });

const Registered count_sketch =
    define<SketchParams>("_contrib_count_sketch",
                         "Adds each feature, times its sign s, to the place that h gives it.")
        .inputs("data", "h", "s")
        .param("out_dim", &SketchParams::out_dim)
        .param("processing_batch_size", &SketchParams::batch_size, "32")
        .check([](const SketchParams& p) {
          require(p.out_dim > 0, "out_dim is {}, but must be positive", p.out_dim);
        })
        .lower([](const SketchParams& p, const Value& x, const Value& h, const Value& s) {
          const auto features = [&](const Value& list) {
            return along_axis(reshape(stop_gradient(list), {x.dim(-1)}), -1, x.rank());
          };
          return put_along_axis(full(x.shape().with(x.rank() - 1, p.out_dim), 0, x.dtype()), features(h),
                                x * features(s), -1, true);
        });

}  // namespace
}  // namespace ebb
