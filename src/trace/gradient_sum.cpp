#include "trace/gradient_sum.h"

#include "trace/arrays.h"
#include "trace/sparse.h"

namespace ebb {
namespace {

// The only axis that the slice cuts, if it takes adjacent positions there.
std::optional<int> band_axis(const TapeNode::Part& part) {
  std::optional<int> found;
  for (int axis = 0; axis < part.whole.rank(); ++axis) {
    if (part.slice.step[axis] != 1 && part.slice.shape[axis] > 1) return std::nullopt;
    if (part.slice.shape[axis] == part.whole[axis]) continue;
    if (found) return std::nullopt;
    found = axis;
  }
  return found;
}

// Zeros, with the gradient in the slice's positions.
Value spread(const TapeNode::Part& part, Value gradient) {
  const size_t rank = part.whole.size();
  Dims before(rank);
  Dims after(rank);
  Dims between(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t step = part.slice.shape[axis] > 1 ? part.slice.step[axis] : 1;
    const int64_t reach = (part.slice.shape[axis] - 1) * step;
    if (step < 0) gradient = flip(gradient, static_cast<int64_t>(axis));
    before[axis] = part.slice.start[axis] + std::min<int64_t>(reach, 0);
    after[axis] = part.whole[axis] - before[axis] - std::abs(reach) - 1;
    between[axis] = std::abs(step) - 1;
  }
  return pad(gradient, before, after, 0, between);
}

}  // namespace

void GradientSum::add(Value gradient) {
  total_ = total_ ? add_keeping_storage(total_, gradient) : std::move(gradient);
}

void GradientSum::add_part(const TapeNode::Part& part, Value gradient) {
  if (gradient.elements() == 0) return;
  const std::optional<int> axis = band_axis(part);
  if (!axis || (!bands_.empty() && *axis != axis_)) return add(spread(part, std::move(gradient)));
  axis_ = *axis;
  extent_ = part.whole[axis_];
  covered_ += gradient.dim(axis_);
  bands_.push_back({part.slice.start[axis_], std::move(gradient)});
  // Bands that overlap must not pile up.
  if (covered_ > 2 * extent_) join_bands();
}

void GradientSum::join_bands() {
  std::vector<Band> bands = std::exchange(bands_, {});
  covered_ = 0;
  std::ranges::stable_sort(bands, {}, &Band::start);
  // Each round takes bands that do not overlap, and leaves the others for the next.
  while (!bands.empty()) {
    const TensorType type = bands[0].gradient.type();
    Values pieces;
    std::vector<Band> later;
    int64_t position = 0;
    const auto fill_to = [&](int64_t end) {
      if (end > position) pieces.push_back(full(type.shape.with(axis_, end - position), 0, type.dtype));
    };
    for (Band& band : bands) {
      if (band.start < position) {
        later.push_back(std::move(band));
        continue;
      }
      fill_to(band.start);
      position = band.start + band.gradient.dim(axis_);
      pieces.push_back(std::move(band.gradient));
    }
    fill_to(extent_);
    add(concat(pieces, axis_));
    bands = std::move(later);
  }
}

Value GradientSum::take() {
  if (!bands_.empty()) join_bands();
  return std::exchange(total_, {});
}

}  // namespace ebb
