// The double's cuBLAS and cuDNN, as plain loops over what their documentation defines.
#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include "double.h"

namespace cuda_double {
namespace {

struct Library {
  Handle stream = nullptr;
};

Handle& stream_of(Handle handle) {
  expect_own(handle);
  return static_cast<Library*>(handle)->stream;
}

double error_of(const char* library) {
  const char* wrong = std::getenv("DOUBLE_WRONG");
  return wrong != nullptr && std::strcmp(wrong, library) == 0 ? 1.002 : 1;
}

// Column-major: C = alpha * op(A) * op(B), where op(A) is m by k.
template <class T>
int gemm(Handle handle, int op_a, int op_b, int m, int n, int k, const T* alpha, const T* a, int lda,
         long long step_a, const T* b, int ldb, long long step_b, const T* beta, T* c, int ldc,
         long long step_c, int batch) {
  const bool turns_a = op_a == blas_transposed;
  const bool turns_b = op_b == blas_transposed;
  expect(lda >= std::max(1, turns_a ? k : m) && ldb >= std::max(1, turns_b ? n : k) &&
             ldc >= std::max(1, m) && *beta == 0,
         "leading dimensions are at least the stored rows");
  const auto at_a = [=](long item, long i, long l) {
    return a + item * step_a + (turns_a ? l + i * lda : i + l * lda);
  };
  const auto at_b = [=](long item, long l, long j) {
    return b + item * step_b + (turns_b ? j + l * ldb : l + j * ldb);
  };
  const auto at_c = [=](long item, long i, long j) { return c + item * step_c + i + j * ldc; };
  expect_device_memory(a, (at_a(batch - 1, m - 1, k - 1) + 1 - a) * sizeof(T));
  expect_device_memory(b, (at_b(batch - 1, k - 1, n - 1) + 1 - b) * sizeof(T));
  expect_device_memory(c, (at_c(batch - 1, m - 1, n - 1) + 1 - c) * sizeof(T));
  enqueue(stream_of(handle), [=, scale = *alpha * error_of("cublas")] {
    for (long place = 0; place < long{batch} * m * n; ++place) {
      const long item = place / m / n;
      double sum = 0;
      for (long l = 0; l < k; ++l) sum += double{*at_a(item, place % m, l)} * *at_b(item, l, place / m % n);
      *at_c(item, place % m, place / m % n) = static_cast<T>(scale * sum);
    }
  });
  return 0;
}

// A tensor or a filter, always with three spatial axes.
struct Array {
  int type = -1;
  std::array<long, 5> extents = {1, 1, 1, 1, 1};
  std::array<long, 5> strides{};

  long size() const { return extents[0] * extents[1] * extents[2] * extents[3] * extents[4]; }
  long at(long first, long second, const std::array<long, 3>& place) const {
    return first * strides[0] + second * strides[1] + place[0] * strides[2] + place[1] * strides[3] +
           place[2] * strides[4];
  }
  std::array<long, 3> place_of(long number) const {
    return {number / extents[4] / extents[3], number / extents[4] % extents[3], number % extents[4]};
  }
  long places() const { return extents[2] * extents[3] * extents[4]; }
};

struct Window {
  std::array<long, 3> pad{};
  std::array<long, 3> stride = {1, 1, 1};
  std::array<long, 3> dilation = {1, 1, 1};
  long groups = 1;
  int math = dnn_default_math;
};

Array& array_of(Handle handle) { return *static_cast<Array*>(handle); }
Window& window_of(Handle handle) { return *static_cast<Window*>(handle); }

template <class T>
int make(Handle* handle) {
  adopt(*handle = new T());
  return 0;
}

template <class T>
int unmake(Handle handle) {
  disown(handle);
  delete static_cast<T*>(handle);
  return 0;
}

// Only the last of the algorithms that are suggested is fit to use.
constexpr int fit_algorithm = 4;
constexpr size_t fit_workspace = 64;

int suggest(int room, int* count, Performance* list) {
  const Performance all[] = {{0, dnn_not_supported, 0, 0, dnn_deterministic, dnn_fma_math},
                             {1, 0, 0, 0, 0, dnn_fma_math},
                             {2, 0, 0, 0, dnn_deterministic, 2},
                             {3, 0, 0, 0, dnn_deterministic, dnn_fma_math},
                             {fit_algorithm, 0, 0, 0, dnn_deterministic, dnn_fma_math}};
  *count = std::min<int>(room, std::size(all));
  std::copy_n(all, *count, list);
  return 0;
}

// Each array is one of (x, w, y), and the one numbered `written` is the sum of products of the other two.
template <class T>
void accumulate(const std::array<Array, 3>& arrays, const std::array<const void*, 3>& data,
                const Window& window, size_t written) {
  const auto& [x, w, y] = arrays;
  std::vector<double> sums(static_cast<size_t>(arrays[written].size()));
  for (long number = 0; number < y.size() * w.places(); ++number) {
    const auto tap = w.place_of(number % w.places());
    const auto to = y.place_of(number / w.places() % y.places());
    const long output = number / w.places() / y.places() % y.extents[1];
    const long image = number / w.places() / y.places() / y.extents[1];
    std::array<long, 3> from{};
    bool is_inside = true;
    for (size_t axis = 0; axis < 3; ++axis) {
      from[axis] = to[axis] * window.stride[axis] - window.pad[axis] + tap[axis] * window.dilation[axis];
      is_inside = is_inside && from[axis] >= 0 && from[axis] < x.extents[axis + 2];
    }
    for (long input = 0; is_inside && input < w.extents[1]; ++input) {
      const long channel = output / (y.extents[1] / window.groups) * w.extents[1] + input;
      const long at[] = {x.at(image, channel, from), w.at(output, input, tap), y.at(image, output, to)};
      const auto value = [&](size_t which) -> double {
        return static_cast<const T*>(data[which % 3])[at[which % 3]];
      };
      sums[at[written]] += value(written + 1) * value(written + 2);
    }
  }
  std::ranges::transform(sums, static_cast<T*>(const_cast<void*>(data[written])),
                         [scale = error_of("cudnn")](double sum) { return static_cast<T>(scale * sum); });
}

int convolve(Handle handle, const std::array<Handle, 3>& descriptors, const std::array<const void*, 3>& data,
             Handle convolution, size_t written, int algorithm, void* workspace, size_t workspace_bytes) {
  const std::array arrays = {array_of(descriptors[0]), array_of(descriptors[1]), array_of(descriptors[2])};
  const auto& [x, w, y] = arrays;
  const Window window = window_of(convolution);
  expect(window.math == dnn_fma_math, "the default math may use TF32");
  expect(algorithm == fit_algorithm && workspace_bytes >= fit_workspace,
         "the algorithm is exact and repeatable, and has its workspace");
  expect(x.extents[0] == y.extents[0] && x.extents[1] == w.extents[1] * window.groups &&
             w.extents[0] == y.extents[1],
         "the channels agree");
  for (size_t axis = 0; axis < 3; ++axis) {
    const long reach = (w.extents[axis + 2] - 1) * window.dilation[axis] + 1;
    expect(
        y.extents[axis + 2] == 1 + (x.extents[axis + 2] + 2 * window.pad[axis] - reach) / window.stride[axis],
        "the extents agree");
  }
  const bool is_single = x.type == dnn_float32;
  for (size_t i = 0; i < 3; ++i) expect_device_memory(data[i], arrays[i].size() * (is_single ? 4 : 8));
  expect_device_memory(workspace, workspace_bytes);
  enqueue(stream_of(handle), [=] {
    std::memset(workspace, 0xFF, workspace_bytes);
    (is_single ? accumulate<float> : accumulate<double>)(arrays, data, window, written);
  });
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

#define DOUBLE_FUNCTION(name, parameters, ...) \
  int name parameters {                        \
    DOUBLE_ENTER();                            \
    return __VA_ARGS__;                        \
  }

DOUBLE_FUNCTION(cublasCreate_v2, (Handle * handle), make<Library>(handle))
DOUBLE_FUNCTION(cudnnCreate, (Handle * handle), make<Library>(handle))
DOUBLE_FUNCTION(cublasDestroy_v2, (Handle handle), unmake<Library>(handle))
DOUBLE_FUNCTION(cudnnDestroy, (Handle handle), unmake<Library>(handle))
DOUBLE_FUNCTION(cublasSetStream_v2, (Handle handle, Handle stream), stream_of(handle) = stream, 0)
DOUBLE_FUNCTION(cudnnSetStream, (Handle handle, Handle stream), stream_of(handle) = stream, 0)
DOUBLE_FUNCTION(cudnnCreateTensorDescriptor, (Handle * handle), make<Array>(handle))
DOUBLE_FUNCTION(cudnnCreateFilterDescriptor, (Handle * handle), make<Array>(handle))
DOUBLE_FUNCTION(cudnnCreateConvolutionDescriptor, (Handle * handle), make<Window>(handle))
DOUBLE_FUNCTION(cudnnDestroyTensorDescriptor, (Handle handle), unmake<Array>(handle))
DOUBLE_FUNCTION(cudnnDestroyFilterDescriptor, (Handle handle), unmake<Array>(handle))
DOUBLE_FUNCTION(cudnnDestroyConvolutionDescriptor, (Handle handle), unmake<Window>(handle))
DOUBLE_FUNCTION(cudnnSetConvolutionGroupCount, (Handle handle, int groups), window_of(handle).groups = groups,
                0)
DOUBLE_FUNCTION(cudnnSetConvolutionMathType, (Handle handle, int math), window_of(handle).math = math, 0)

#define DOUBLE_GEMM(name, T)                                                                        \
  DOUBLE_FUNCTION(                                                                                  \
      name,                                                                                         \
      (Handle handle, int op_a, int op_b, int m, int n, int k, const T* alpha, const T* a, int lda, \
       long long step_a, const T* b, int ldb, long long step_b, const T* beta, T* c, int ldc,       \
       long long step_c, int batch),                                                                \
      gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, step_a, b, ldb, step_b, beta, c, ldc, step_c, batch))
DOUBLE_GEMM(cublasSgemmStridedBatched, float)
DOUBLE_GEMM(cublasDgemmStridedBatched, double)

// The arguments name the pass's two inputs and its output, in the order of its parameters.
#define DOUBLE_PASS(Pass, first, second, result, written)                                            \
  DOUBLE_FUNCTION(cudnnGetConvolution##Pass##Algorithm_v7,                                           \
                  (Handle, Handle, Handle, Handle, Handle, int room, int* count, Performance* list), \
                  suggest(room, count, list))                                                        \
  DOUBLE_FUNCTION(cudnnGetConvolution##Pass##WorkspaceSize,                                          \
                  (Handle, Handle, Handle, Handle, Handle, int algorithm, size_t* bytes),            \
                  *bytes = algorithm == 3 ? size_t{1} << 40 : fit_workspace, 0)                      \
  DOUBLE_FUNCTION(                                                                                   \
      cudnnConvolution##Pass,                                                                        \
      (Handle handle, const void*, Handle first##_form, const void* first, Handle second##_form,     \
       const void* second, Handle window, int algorithm, void* workspace, size_t bytes, const void*, \
       Handle result##_form, void* result),                                                          \
      convolve(handle, {x_form, w_form, y_form}, {x, w, y}, window, written, algorithm, workspace, bytes))
DOUBLE_PASS(Forward, x, w, y, 2)
DOUBLE_PASS(BackwardData, w, y, x, 0)
DOUBLE_PASS(BackwardFilter, x, y, w, 1)

const char* cudnnGetErrorString(int /*status*/) { return "a planned failure"; }

int cudnnSetTensorNdDescriptor(Handle handle, int type, int rank, const int* extents, const int* strides) {
  DOUBLE_ENTER();
  Array& array = array_of(handle) = {type};
  for (int axis = 0; axis < rank; ++axis) {
    expect(extents[axis] > 0 && strides[axis] > 0, "a tensor's extents and strides are positive");
    array.extents.at(axis < 2 ? axis : axis + 5 - rank) = extents[axis];
    array.strides.at(axis < 2 ? axis : axis + 5 - rank) = strides[axis];
  }
  return 0;
}

// The extents are (outputs, inputs, spatial...) in every format.
int cudnnSetFilterNdDescriptor(Handle handle, int type, int format, int rank, const int* extents) {
  expect(format == dnn_channels_last, "filters are channels-last");
  std::array<int, 5> strides{0, 1};
  strides[0] = extents[1];
  for (int axis = rank - 1; axis >= 2; --axis) {
    strides.at(axis) = strides[0];
    strides[0] *= extents[axis];
  }
  return cudnnSetTensorNdDescriptor(handle, type, rank, extents, strides.data());
}

int cudnnSetConvolutionNdDescriptor(Handle handle, int rank, const int* pad, const int* stride,
                                    const int* dilation, int mode, int /*type*/) {
  DOUBLE_ENTER();
  expect(mode == dnn_cross_correlation, "MXNet's convolution does not flip its kernel");
  Window& window = window_of(handle) = {};
  std::copy_n(pad, rank, window.pad.end() - rank);
  std::copy_n(stride, rank, window.stride.end() - rank);
  std::copy_n(dilation, rank, window.dilation.end() - rank);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace cuda_double
