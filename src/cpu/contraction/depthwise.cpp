// Depthwise convolution with the common square filters, a line of output at a time.
#include "base/parallel.h"
#include "cpu/contraction/convolution.h"

namespace ebb::cpu {
namespace {

void run_depthwise(const KernelCall& call) {
  const Convolution conv = Convolution::of(call);
  const ConvAxis& y = conv.vertical();
  const ConvAxis& x = conv.horizontal();
  const int size = x.kernel == 3 ? 0 : 1;
  const DepthwiseKernels::Line filter =
      x.spread == 2 ? depthwise_kernels().spread_lines[size] : depthwise_kernels().lines[size][x.stride - 1];
  const Output output = conv_output(call);
  auto* zeros = reinterpret_cast<float*>(call.scratch);
  std::fill_n(zeros, conv.groups, 0.0F);
  const int64_t grain = divide_up(static_cast<int64_t>(task_work) / 4, x.output * conv.groups * conv.taps());
  parallel_ranges(conv.batch * y.output, grain, [&](int64_t begin, int64_t end, int) {
    for (int64_t line = begin; line < end; ++line) {
      filter(conv.image(call, line / y.output, zeros), line % y.output * y.stride - y.pad, -x.pad, x.output,
             reinterpret_cast<const float*>(call.packed), part_from(output, line * x.output, 0));
    }
  });
}

}  // namespace

std::optional<Kernel> select_depthwise(const Convolution& conv) {
  const ConvAxis& y = conv.vertical();
  const ConvAxis& x = conv.horizontal();
  if (!conv.is_depthwise() || !conv.is_planar() || y.dilation != 1 || x.dilation != 1 ||
      y.spread != x.spread || x.spread > 2 || y.kernel != x.kernel || (x.kernel != 3 && x.kernel != 5) ||
      x.stride > 2) {
    return std::nullopt;
  }
  return Kernel{.name = x.kernel == 3 ? "depthwise_3x3" : "depthwise_5x5",
                .run = run_depthwise,
                .scratch_bytes = conv.groups * sizeof(float),
                .packing = direct_packing(conv)};
}

}  // namespace ebb::cpu
