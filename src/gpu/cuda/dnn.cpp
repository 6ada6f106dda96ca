// Convolution and its gradients through cuDNN 9.
#include <algorithm>
#include <array>

#include "base/error.h"
#include "gpu/cuda/libraries.h"

namespace ebb::gpu::cuda {
namespace {

constexpr size_t most_remembered = 1024;
// cuDNN's kernels load whole vectors.
constexpr uintptr_t alignment = 16;

std::array<int, 5> narrowed(const Dims& dims) {
  std::array<int, 5> result{};
  std::ranges::transform(dims, result.begin(), [](int64_t dim) { return static_cast<int>(dim); });
  return result;
}

std::vector<int64_t> key_of(const Convolution& problem) {
  std::vector<int64_t> key = {static_cast<int64_t>(problem.routine),
                              static_cast<int64_t>(problem.input.dtype()), problem.groups,
                              std::ssize(problem.workspace)};
  for (const Dims* dims : std::initializer_list<const Dims*>{&problem.input.shape(), &problem.weight.shape(),
                                                             &problem.window.stride, &problem.window.pad,
                                                             &problem.window.dilation}) {
    key.insert(key.end(), dims->begin(), dims->end());
  }
  return key;
}

}  // namespace

struct Dnn::Pass {
  decltype(DnnApi::cudnnGetConvolutionForwardAlgorithm_v7) suggest;
  decltype(DnnApi::cudnnGetConvolutionForwardWorkspaceSize) measure;
  decltype(DnnApi::cudnnConvolutionForward) run;
  // The two inputs, and the output.
  std::array<Handle, 3> descriptors;
  std::array<const std::byte*, 3> arrays;
};

bool Dnn::check(int status, const char* function) const {
  if (status == 0) return true;
  // The thousands of a status are its category.
  if (status / 1000 * 1000 == dnn_not_supported) return false;
  fail(status == dnn_out_of_memory ? ErrorKind::out_of_memory : ErrorKind::general, "{} failed: {}", function,
       api_.cudnnGetErrorString(status));
}

Owned Dnn::make(int (*create)(Handle*), int (*destroy)(Handle)) const {
  Handle handle = nullptr;
  const int status = create(&handle);
  if (!check(status, "starting cuDNN")) fail("cuDNN cannot start: {}", api_.cudnnGetErrorString(status));
  return {handle, destroy};
}

Dnn::Dnn(const DnnApi& api, Handle stream)
    : api_(api),
      handle_(make(api.cudnnCreate, api.cudnnDestroy)),
      input_(make(api.cudnnCreateTensorDescriptor, api.cudnnDestroyTensorDescriptor)),
      weight_(make(api.cudnnCreateFilterDescriptor, api.cudnnDestroyFilterDescriptor)),
      output_(make(api.cudnnCreateTensorDescriptor, api.cudnnDestroyTensorDescriptor)),
      convolution_(make(api.cudnnCreateConvolutionDescriptor, api.cudnnDestroyConvolutionDescriptor)) {
  require(check(api.cudnnSetStream(handle_.get(), stream), "cudnnSetStream"), "cuDNN refuses the stream");
}

bool Dnn::describe(const Convolution& convolution) {
  const int type = convolution.input.dtype() == DType::float32 ? dnn_float32 : dnn_float64;
  const int rank = convolution.input.shape().rank();
  const auto set_tensor = [&](const Owned& descriptor, const View& view) {
    // cuDNN reads the strides of axes of extent 1 too.
    const Layout layout = Layout::channels_last(*view.layout);
    return check(api_.cudnnSetTensorNdDescriptor(descriptor.get(), type, rank, narrowed(layout.shape).data(),
                                                 narrowed(layout.strides).data()),
                 "cudnnSetTensorNdDescriptor");
  };
  const primitive::Window& window = convolution.window;
  // The default math would round float32 inputs to TF32's ten bits.
  return set_tensor(input_, convolution.input) && set_tensor(output_, convolution.output) &&
         check(api_.cudnnSetFilterNdDescriptor(weight_.get(), type, dnn_channels_last, rank,
                                               narrowed(convolution.weight.shape()).data()),
               "cudnnSetFilterNdDescriptor") &&
         check(api_.cudnnSetConvolutionNdDescriptor(
                   convolution_.get(), rank - 2, narrowed(window.pad).data(), narrowed(window.stride).data(),
                   narrowed(window.dilation).data(), dnn_cross_correlation, type),
               "cudnnSetConvolutionNdDescriptor") &&
         check(api_.cudnnSetConvolutionGroupCount(convolution_.get(), static_cast<int>(convolution.groups)),
               "cudnnSetConvolutionGroupCount") &&
         check(api_.cudnnSetConvolutionMathType(convolution_.get(), dnn_fma_math),
               "cudnnSetConvolutionMathType");
}

// The fastest by cuDNN's estimate that is repeatable, exact and fits.
std::optional<int> Dnn::choose_algorithm(const Pass& pass, size_t workspace_bytes) const {
  const auto& [first, second, result] = pass.descriptors;
  std::array<Performance, 16> candidates{};
  int count = 0;
  if (!check(pass.suggest(handle_.get(), first, second, convolution_.get(), result, candidates.size(), &count,
                          candidates.data()),
             "choosing cuDNN's algorithm")) {
    return std::nullopt;
  }
  for (const Performance& candidate : std::span(candidates).first(static_cast<size_t>(count))) {
    const bool is_exact = candidate.math_type == dnn_fma_math || candidate.math_type == dnn_default_math;
    size_t needed = 0;
    if (candidate.status == 0 && candidate.determinism == dnn_deterministic && is_exact &&
        pass.measure(handle_.get(), first, second, convolution_.get(), result, candidate.algorithm,
                     &needed) == 0 &&
        needed <= workspace_bytes) {
      return candidate.algorithm;
    }
  }
  return std::nullopt;
}

bool Dnn::convolve(const Convolution& convolution, VendorLibraries::Resolve resolve) {
  const std::byte* x = convolution.input.data;
  const std::byte* w = convolution.weight.data;
  const std::byte* y = convolution.output.data;
  Pass pass{api_.cudnnGetConvolutionForwardAlgorithm_v7,
            api_.cudnnGetConvolutionForwardWorkspaceSize,
            api_.cudnnConvolutionForward,
            {input_.get(), weight_.get(), output_.get()},
            {x, w, y}};
  if (convolution.routine == Routine::conv_input_gradient) {
    pass = {api_.cudnnGetConvolutionBackwardDataAlgorithm_v7,
            api_.cudnnGetConvolutionBackwardDataWorkspaceSize,
            api_.cudnnConvolutionBackwardData,
            {weight_.get(), output_.get(), input_.get()},
            {w, y, x}};
  } else if (convolution.routine == Routine::conv_weight_gradient) {
    pass = {api_.cudnnGetConvolutionBackwardFilterAlgorithm_v7,
            api_.cudnnGetConvolutionBackwardFilterWorkspaceSize,
            api_.cudnnConvolutionBackwardFilter,
            {input_.get(), output_.get(), weight_.get()},
            {x, y, w}};
  }
  const auto is_aligned = [&](const std::byte* array) {
    return reinterpret_cast<uintptr_t>(resolve(array)) % alignment == 0;
  };
  if (!std::ranges::all_of(pass.arrays, is_aligned) || !describe(convolution)) return false;

  std::vector<int64_t> key = key_of(convolution);
  auto known = algorithms_.find(key);
  if (known == algorithms_.end()) {
    if (algorithms_.size() == most_remembered) algorithms_.clear();
    known = algorithms_.emplace(std::move(key), choose_algorithm(pass, convolution.workspace.size())).first;
  }
  if (!known->second) return false;
  const auto run = [&]<class T>(T one) {
    const T zero = 0;
    return pass.run(handle_.get(), &one, pass.descriptors[0], resolve(pass.arrays[0]), pass.descriptors[1],
                    resolve(pass.arrays[1]), convolution_.get(), *known->second,
                    resolve(convolution.workspace.data()), convolution.workspace.size(), &zero,
                    pass.descriptors[2], resolve(pass.arrays[2]));
  };
  return check(convolution.input.dtype() == DType::float32 ? run(1.0F) : run(1.0), "cuDNN's convolution");
}

}  // namespace ebb::gpu::cuda
