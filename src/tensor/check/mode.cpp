#include "tensor/check/mode.h"

#include <atomic>
#include <cmath>
#include <cstdio>

#include "base/error.h"
#include "base/setting.h"
#include "tensor/check/tolerance.h"

namespace ebb::check {
namespace {

constexpr int not_read = -1;
constinit std::atomic<int> chosen = not_read;

Mode read_mode() {
  const std::string own = setting("EBB_CHECK_KERNELS");
  if (own == "verbose") return Mode::verbose;
  require(own.empty() || own == "0" || own == "1", "EBB_CHECK_KERNELS is {}, but must be 0, 1 or verbose",
          quote(own));
  const std::string value = own.empty() ? setting("MXNET_MKLDNN_DEBUG") : own;
  return value == "1" || value == "true" ? Mode::on : Mode::off;
}

// The addresses from an array's lowest byte to just past its highest.
std::pair<uintptr_t, uintptr_t> span_of(const View& view) {
  const auto [first, last] = view.layout->reach();
  const auto origin = reinterpret_cast<uintptr_t>(view.data);
  return {origin + first, origin + last};
}

bool may_overwrite(const KernelCall& call, const View& input) {
  if (input.shape().elements() == 0) return false;
  const auto read = span_of(input);
  return std::ranges::any_of(call.outputs, [&](const View& output) {
    const auto written = span_of(output);
    return written.first < read.second && read.first < written.second;
  });
}

struct Difference {
  double share = 0;  // of the tolerance
  size_t output = 0;
  int64_t position = 0;  // in row-major order
  double actual = 0;
  double expected = 0;
  double allowed = 0;
  int64_t failures = 0;
};

Difference worst_difference(const View& result, const KernelCall& reference, size_t output) {
  Difference worst;
  if (are_identical(result, reference.outputs[output])) return worst;
  Numbers allowed = tolerance(reference, output);
  const Numbers actual(result);
  const Numbers expected(reference.outputs[output]);
  if (allowed.layout.shape != result.shape()) allowed = map(actual, [](double) { return 0.0; }) + allowed;
  int64_t failures = 0;
  for (size_t i = 0; i < actual.values.size(); ++i) {
    const double a = actual.values[i];
    const double b = expected.values[i];
    if (a == b || (std::isnan(a) && std::isnan(b)) || !std::isfinite(allowed.values[i])) continue;
    const double share = std::isfinite(a - b) ? std::abs(a - b) / allowed.values[i] : INFINITY;
    failures += share > 1;
    if (share > worst.share) worst = {share, output, static_cast<int64_t>(i), a, b, allowed.values[i]};
  }
  worst.failures = failures;
  // Large integers can differ by less than a double shows.
  require(worst.share > 0 || is_float(result.dtype()),
          "kernel check: '{}' gives other bits than its reference", reference.kernel.name);
  return worst;
}

std::string shapes_of(std::span<const View> views) {
  std::string list;
  for (const View& view : views) list += text("{}{}", list.empty() ? "" : ", ", view.shape());
  return list;
}

Dims index_at(int64_t position, const Shape& shape) {
  Dims index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return index;
}

void report(const KernelCall& call, const Difference& worst) {
  if (worst.share > 1) {
    const Shape& shape = call.outputs[worst.output].shape();
    fail(
        "kernel check: '{}' disagrees with its reference on inputs {}. Of output {}, with shape {}, {} of {} "
        "elements are out of tolerance. The worst is at {}: {:.9g} instead of {:.9g}, where the tolerance is "
        "{:.3g}",
        call.kernel.name, shapes_of(call.inputs), worst.output, shape, worst.failures, shape.elements(),
        index_at(worst.position, shape), worst.actual, worst.expected, worst.allowed);
  }
  if (mode() != Mode::verbose) return;
  const std::string line = text("kernel check: {} used {:.3g} of its tolerance on {}\n", call.kernel.name,
                                worst.share, shapes_of(call.inputs));
  std::fputs(line.c_str(), stderr);
}

}  // namespace

Mode mode() {
  if (chosen.load(std::memory_order_relaxed) == not_read) set_mode(read_mode());
  return static_cast<Mode>(chosen.load(std::memory_order_relaxed));
}

void set_mode(Mode mode) { chosen.store(static_cast<int>(mode), std::memory_order_relaxed); }

void run_and_compare(const KernelCall& call) {
  std::vector<Tensor> kept;
  kept.reserve(call.inputs.size() + call.outputs.size());  // views point into it
  std::vector<View> inputs;
  std::vector<View> expected;
  for (const View& input : call.inputs) {
    inputs.push_back(may_overwrite(call, input) ? kept.emplace_back(copy_of(input)).view() : input);
  }
  for (const View& output : call.outputs) {
    expected.push_back(kept.emplace_back(blank_like(*output.layout, output.dtype())).view());
  }
  call.kernel.run(call);
  const KernelCall reference = {call.primitive, call.kernel, inputs, expected};
  call.kernel.reference(reference);
  Difference worst;
  for (size_t output = 0; output < expected.size(); ++output) {
    const Difference difference = worst_difference(call.outputs[output], reference, output);
    if (difference.share > worst.share) worst = difference;
  }
  report(call, worst);
}

}  // namespace ebb::check
