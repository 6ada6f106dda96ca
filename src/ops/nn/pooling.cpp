// Pooling over windows of a fixed size.
#include "ops/define.h"
#include "ops/nn/rules.h"
#include "ops/nn/window.h"

namespace ebb {
namespace {

enum class PoolType : int { average, maximum, sum, lp };
enum class Convention : int { full, valid, same };

struct PoolingParams : WindowParams {
  PoolType pool_type;
  bool global_pool;
  bool cudnn_off;
  Convention pooling_convention;
  std::optional<int> p_value;
  std::optional<bool> count_include_pad;
};
using P = PoolingParams;

void check_pooling(const P& p) {
  if (p.pool_type == PoolType::lp)
    require(p.p_value.value_or(0) > 0, "pool_type 'lp' needs a positive p_value");
  if (p.global_pool) return;
  // MXNet quirk: a stride or pad may have more elements than the kernel, and the rest are ignored.
  WindowParams window = p;
  for (Dims* values : {&window.stride, &window.pad})
    values->resize(std::min(values->size(), p.kernel.size()));
  window.check();
  if (p.pooling_convention == Convention::same) {
    require(p.spatial_rank() == 1 && p.pad_at(0) == 0,
            "pooling_convention 'same' needs a one-dimensional kernel and no padding");
  }
}

int64_t pooled_extent(const P& p, int axis, int64_t extent) {
  const int64_t travel = extent + 2 * p.pad_at(axis) - p.kernel[axis];
  if (p.pooling_convention == Convention::valid) return travel / p.stride_at(axis) + 1;
  if (p.pooling_convention == Convention::full) return divide_up(travel, p.stride_at(axis)) + 1;
  return divide_up(extent, p.stride_at(axis));
}

void infer_pooling(const P& p, Inference& node) {
  if (!(p.global_pool ? has_rank(node, 0, 3, 5, "(batch, channels, one to three spatial axes)")
                      : p.has_data_rank(node))) {
    return;
  }
  Shape shape = p.to_channels_first(node.input(0).shape);
  for (int axis = 0; axis < shape.rank() - 2; ++axis) {
    int64_t& extent = shape[axis + 2];
    if (p.global_pool) {
      if (extent == 0) fail("{} has an empty spatial axis: {}", node.describe_input(0), node.input(0).shape);
      extent = 1;
    } else if (extent >= 0) {
      p.travel(node, axis, extent);
      extent = pooled_extent(p, axis, extent);
    }
  }
  node.set_output(0, p.from_channels_first(shape));
}

Dims spatial_extents(const Value& x) { return {x.shape().begin() + 2, x.shape().end()}; }

Dims pooled_extents(const P& p, const Value& x) {
  Dims extents = spatial_extents(x);
  for (int axis = 0; axis < p.spatial_rank(); ++axis) extents[axis] = pooled_extent(p, axis, extents[axis]);
  return extents;
}

Value pool_windows(const P& p, const Value& x, Pooling pooling) {
  if (p.global_pool) {
    const Dims kernel = spatial_extents(x);
    const Dims ones(kernel.size(), 1);
    return pool(x, pooling, kernel, ones, Dims(kernel.size(), 0), ones);
  }
  const Window window = p.window();
  return pool(x, pooling, p.kernel, window.stride, window.pad, pooled_extents(p, x));
}

// MXNet quirk: odd powers keep their sign, so this is not quite a norm.
Value pool_powers(const P& p, const Value& x) {
  const int exponent = p.p_value.value_or(1);
  if (exponent == 1) return pool_windows(p, x, Pooling::sum);
  const Value wide = cast(x, widened(x.dtype()));
  const Value sums = pool_windows(p, exponent == 2 ? square(wide) : power(wide, exponent), Pooling::sum);
  return cast(exponent == 2   ? sqrt(sums)
              : exponent == 3 ? cbrt(sums)
                              : power(sums, 1.0 / exponent),
              x.dtype());
}

Value pool_channels_first(const P& p, const Value& x) {
  if (p.pool_type == PoolType::lp) return pool_powers(p, x);
  if (p.pool_type == PoolType::maximum) return pool_windows(p, x, Pooling::maximum);
  if (p.pool_type == PoolType::sum) return pool_windows(p, x, Pooling::sum);
  return pool_windows(p, x, p.count_include_pad.value_or(true) ? Pooling::padded_average : Pooling::average);
}

const Registered pooling =
    define<P>("Pooling")
        .alias("_npx_pooling")
        .summary("Reduces each window of each channel to its maximum, mean, sum or p-norm.")
        .inputs("data")
        .param("kernel", &P::kernel, "[]")
        .choice("pool_type", &P::pool_type, {"avg", "max", "sum", "lp"}, "max")
        .param("global_pool", &P::global_pool, "0")
        .param("cudnn_off", &P::cudnn_off, "0")
        .choice("pooling_convention", &P::pooling_convention, {"full", "valid", "same"}, "valid")
        .param("stride", &P::stride, "[]")
        .param("pad", &P::pad, "[]")
        .param("p_value", &P::p_value, "None")
        .param("count_include_pad", &P::count_include_pad, "None")
        .choice("layout", &P::layout, layout_names(), "None")
        .check(check_pooling)
        .infer(infer_pooling)
        .lower([](const P& p, const Value& x) {
          return p.from_channels_first(pool_channels_first(p, p.to_channels_first(x)));
        });

// MXNet quirk: here padding counts as zeros even for a maximum, and a mean always divides by the whole
// kernel.
Value lower_pooling_v1(const P& p, const Value& x) {
  if (p.global_pool) return pool_channels_first(p, x);
  if (p.pool_type != PoolType::maximum) {
    Value sums = pool_windows(p, x, Pooling::sum);
    if (p.pool_type == PoolType::sum) return sums;
    return sums / static_cast<double>(Shape(p.kernel).elements());
  }
  const Window window = p.window();
  Dims margin = {0, 0};
  margin.append(window.pad.begin(), window.pad.end());
  return pool(pad(x, margin, margin, 0), Pooling::maximum, p.kernel, window.stride, Dims(p.kernel.size(), 0),
              pooled_extents(p, x));
}

const Registered pooling_v1 =
    define<P>("Pooling_v1")
        .summary("The older Pooling, which pads with zeros.")
        .inputs("data")
        .param("kernel", &P::kernel, "[]")
        .choice("pool_type", &P::pool_type, {"avg", "max", "sum"}, "max")
        .param("global_pool", &P::global_pool, "0")
        .choice("pooling_convention", &P::pooling_convention, {"full", "valid"}, "valid")
        .param("stride", &P::stride, "[]")
        .param("pad", &P::pad, "[]")
        .check(check_pooling)
        .infer(infer_pooling)
        .lower(lower_pooling_v1);

}  // namespace
}  // namespace ebb
