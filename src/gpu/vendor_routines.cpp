// Hands contractions to cuBLAS and cuDNN, once each routine has agreed with the portable kernel.
#include <cmath>
#include <cstdio>

#include "base/element.h"
#include "gpu/contraction.h"
#include "tensor/tensor.h"

namespace ebb::gpu {
namespace {

using Trust = Gpu::Trust;

constexpr size_t most_workspace = size_t{64} << 20;

size_t aligned(size_t bytes) { return static_cast<size_t>(round_up(static_cast<int64_t>(bytes), 256)); }

bool is_dense_channels_last(const View& view) { return *view.layout == Layout::channels_last(*view.layout); }

std::optional<MatrixProduct> as_product(const Contraction& problem) {
  const Shape& shape = problem.output.shape();
  const int row = shape.rank() - 2;
  const Layout* const layouts[] = {problem.output.layout, problem.inputs[0].layout, problem.inputs[1].layout};
  const Walk batch = walk_over(shape, layouts, ~(only(row) | only(row + 1)));
  if (batch.rank > 1 || !problem.output.layout->has_order(Order::row_major)) return std::nullopt;
  const auto factor = [&](size_t index) {
    const View& view = problem.inputs[index];
    return MatrixProduct::Factor{view.data, batch.strides[index + 1][0], view.strides()[row],
                                 view.strides()[row + 1]};
  };
  return MatrixProduct{problem.output.dtype(),
                       batch.count,
                       shape[row],
                       shape[row + 1],
                       problem.inputs[0].shape()[row + 1],
                       factor(0),
                       factor(1),
                       problem.output.data};
}

// Leaves the epilogue undone.
bool run_routine(const Contraction& problem, Gpu& gpu) {
  if (problem.routine == Routine::matmul) {
    return gpu.use_libraries([&](VendorLibraries& libraries, VendorLibraries::Resolve resolve) {
      return libraries.multiply(*as_product(problem), resolve);
    });
  }
  Convolution convolution{problem.routine, problem.image(), problem.weight(), problem.response(),
                          problem.window,  problem.groups,  problem.scratch};
  // The library writes a weight's gradient channels-last.
  const Layout staged = Layout::channels_last(*problem.weight().layout);
  const bool stages = !is_dense_channels_last(problem.weight());
  if (stages) {
    convolution.weight = {problem.scratch.data(), &staged};
    convolution.workspace = problem.scratch.subspan(aligned(staged.bytes()));
  }
  const bool is_done = gpu.use_libraries([&](VendorLibraries& libraries, VendorLibraries::Resolve resolve) {
    return libraries.convolve(convolution, resolve);
  });
  if (is_done && stages) launch_copy(convolution.weight, problem.output);
  return is_done;
}

// Numbers in [-1, 1] with all their digits, so that reduced precision shows too.
Tensor sample(const Layout& layout, Location location) {
  const Tensor numbers = Tensor::allocate(layout, Use::arrays);
  visit_element(layout.dtype, [&]<class T>() {
    const int64_t count = layout.shape.elements();
    for (int64_t i = 0; i < count; ++i)
      numbers.as<T>()[i] = convert<T>(std::sin(static_cast<double>(i * i + count)));
  });
  Tensor result = Tensor::allocate(layout, Use::arrays, location);
  transfer(result.data(), numbers.data(), layout.bytes());
  return result;
}

std::vector<double> numbers_of(const Tensor& tensor) {
  const Tensor copy = Tensor::allocate(tensor.layout, Use::arrays);
  transfer(copy.data(), tensor.data(), tensor.bytes());
  std::vector<double> numbers(static_cast<size_t>(tensor.shape().elements()));
  visit_element(tensor.dtype(), [&]<class T>() {
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = convert<double>(copy.as<T>()[i]);
  });
  return numbers;
}

// Runs a small problem both ways, and fails if the results differ. Its extents all differ, so that no two can
// be confused unnoticed.
void compare_with_portable(Routine routine, DType dtype, Gpu& gpu) {
  const auto image = [&](const Shape& shape) {
    return sample(Layout::channels_last({shape, dtype}), gpu.location());
  };
  const auto matrices = [&](const Shape& shape) {
    return sample(Layout::row_major({shape, dtype}), gpu.location());
  };
  std::array<Tensor, 3> arrays;  // the inputs, then the output
  if (routine == Routine::matmul) {
    arrays = {matrices({2, 24, 40}), matrices({2, 40, 56}), matrices({2, 24, 56})};
  } else {
    arrays = {image({2, 8, 11, 13}), image({16, 8, 3, 5}), image({2, 16, 6, 9})};
    if (routine != Routine::conv)
      std::swap(arrays[routine == Routine::conv_input_gradient ? 0 : 1], arrays[2]);
  }
  Contraction problem{routine,         {{2, 1}, {1, 0}, {1, 1}}, 1, {}, {arrays[0].view(), arrays[1].view()},
                      arrays[2].view()};
  const Block scratch(std::max(portable_scratch_bytes(problem), size_t{4} << 20), Use::packed,
                      gpu.location());
  problem.scratch = {scratch.data(), scratch.size()};

  require(run_routine(problem, gpu), "it declines an ordinary problem");
  const std::vector<double> theirs = numbers_of(arrays[2]);
  run_portable(problem);
  const std::vector<double> ours = numbers_of(arrays[2]);
  const double tolerance = dtype == DType::float32 ? 2e-4 : 1e-10;
  for (size_t i = 0; i < ours.size(); ++i) {
    if (std::abs(theirs[i] - ours[i]) <= tolerance * (1 + std::abs(ours[i]))) continue;
    fail("it gives {:.9g} where the portable kernel gives {:.9g}", theirs[i], ours[i]);
  }
}

// One failure ends the use of the whole library.
void refuse(Routine routine, const Gpu& gpu, const Error& cause) {
  const bool is_blas = routine == Routine::matmul;
  const Routine first = is_blas ? routine : Routine::conv;
  const bool is_news = gpu.trust(first, DType::float32).exchange(Trust::refused) != Trust::refused;
  for (const Routine other :
       {Routine::matmul, Routine::conv, Routine::conv_input_gradient, Routine::conv_weight_gradient}) {
    if ((other == Routine::matmul) != is_blas) continue;
    for (const DType dtype : {DType::float32, DType::float64}) gpu.trust(other, dtype) = Trust::refused;
  }
  if (!is_news) return;
  const std::string warning =
      text("ebbnet: warning: {} is not used on gpu({}), which may be slower for it: {}\n",
           is_blas ? "cuBLAS" : "cuDNN", gpu.location().gpu, cause.what());
  std::fputs(warning.c_str(), stderr);
}

}  // namespace

std::optional<size_t> vendor_scratch_bytes(const Contraction& contraction, const Gpu& gpu) {
  const auto is_empty = [](const View& view) { return view.shape().elements() == 0; };
  if (is_depthwise(contraction) || std::ranges::any_of(contraction.inputs, is_empty) ||
      gpu.trust(contraction.routine, contraction.output.dtype()) == Trust::refused ||
      !gpu.adapter().offers(contraction.routine)) {
    return std::nullopt;
  }
  if (contraction.routine == Routine::matmul)
    return as_product(contraction) ? std::optional<size_t>(0) : std::nullopt;
  if (!is_dense_channels_last(contraction.image()) || !is_dense_channels_last(contraction.response()))
    return std::nullopt;
  // Room for the library to rearrange all three arrays, after the staged gradient.
  const size_t weight = aligned(contraction.weight().layout->bytes());
  const size_t workspace = std::min(
      contraction.image().layout->bytes() + contraction.response().layout->bytes() + weight, most_workspace);
  return workspace + (is_dense_channels_last(contraction.weight()) ? 0 : weight);
}

bool try_vendor(const Contraction& contraction) {
  Gpu& gpu = Gpu::at(contraction.output.data);
  std::atomic<Trust>& trust = gpu.trust(contraction.routine, contraction.output.dtype());
  try {
    if (Trust known = trust; known == Trust::unknown) {
      compare_with_portable(contraction.routine, contraction.output.dtype(), gpu);
      trust.compare_exchange_strong(known, Trust::trusted);
    }
    if (trust != Trust::trusted || !run_routine(contraction, gpu)) return false;
  } catch (const Error& error) {
    // A lack of memory says nothing about the library, and the portable kernel needs no more.
    if (error.kind() != ErrorKind::out_of_memory) refuse(contraction.routine, gpu, error);
    return false;
  }
  run_epilogue(contraction);
  return true;
}

}  // namespace ebb::gpu
