// The parts of NVIDIA's interfaces that are used, declared here so that building needs no CUDA. A test
// compares every row with NVIDIA's own headers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/shared_library.h"

namespace ebb::gpu::cuda {

using Handle = void*;
using Address = unsigned long long;  // NOLINT(*-runtime-int): CUdeviceptr

// One candidate from cuDNN's heuristics.
struct Performance {
  int algorithm;
  int status;
  float time;
  size_t memory;
  int determinism;
  int math_type;
  int reserved[3];
};

// Each row is ROW(result, name, parameters...). Enumerations are int.
// clang-format off
#define EBB_DRIVER_FUNCTIONS(ROW)                                                                           \
  ROW(int, cuInit, unsigned)                                                                                \
  ROW(int, cuDriverGetVersion, int*)                                                                        \
  ROW(int, cuGetErrorString, int, const char**)                                                             \
  ROW(int, cuDeviceGetCount, int*)                                                                          \
  ROW(int, cuDeviceGet, int*, int)                                                                          \
  ROW(int, cuDeviceGetName, char*, int, int)                                                                \
  ROW(int, cuDeviceGetAttribute, int*, int, int)                                                            \
  ROW(int, cuDeviceTotalMem_v2, size_t*, int)                                                               \
  ROW(int, cuCtxCreate_v2, Handle*, unsigned, int)                                                          \
  ROW(int, cuCtxDestroy_v2, Handle)                                                                         \
  ROW(int, cuCtxPushCurrent_v2, Handle)                                                                     \
  ROW(int, cuCtxPopCurrent_v2, Handle*)                                                                     \
  ROW(int, cuStreamCreate, Handle*, unsigned)                                                               \
  ROW(int, cuStreamDestroy_v2, Handle)                                                                      \
  ROW(int, cuStreamSynchronize, Handle)                                                                     \
  ROW(int, cuMemGetInfo_v2, size_t*, size_t*)                                                               \
  ROW(int, cuMemAlloc_v2, Address*, size_t)                                                                 \
  ROW(int, cuMemFree_v2, Address)                                                                           \
  ROW(int, cuMemcpyHtoDAsync_v2, Address, const void*, size_t, Handle)                                      \
  ROW(int, cuMemcpyDtoHAsync_v2, void*, Address, size_t, Handle)                                            \
  ROW(int, cuMemsetD8Async, Address, unsigned char, size_t, Handle)                                         \
  ROW(int, cuModuleLoadData, Handle*, const void*)                                                          \
  ROW(int, cuModuleUnload, Handle)                                                                          \
  ROW(int, cuModuleGetFunction, Handle*, Handle, const char*)                                               \
  ROW(int, cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,    \
      Handle, void**, void**)

#define EBB_NVRTC_FUNCTIONS(ROW)                                                                            \
  ROW(int, nvrtcVersion, int*, int*)                                                                        \
  ROW(const char*, nvrtcGetErrorString, int)                                                                \
  ROW(int, nvrtcGetNumSupportedArchs, int*)                                                                 \
  ROW(int, nvrtcGetSupportedArchs, int*)                                                                    \
  ROW(int, nvrtcCreateProgram, Handle*, const char*, const char*, int, const char* const*,                  \
      const char* const*)                                                                                   \
  ROW(int, nvrtcDestroyProgram, Handle*)                                                                    \
  ROW(int, nvrtcCompileProgram, Handle, int, const char* const*)                                            \
  ROW(int, nvrtcGetProgramLogSize, Handle, size_t*)                                                         \
  ROW(int, nvrtcGetProgramLog, Handle, char*)                                                               \
  ROW(int, nvrtcGetCUBINSize, Handle, size_t*)                                                              \
  ROW(int, nvrtcGetCUBIN, Handle, char*)                                                                    \
  ROW(int, nvrtcGetPTXSize, Handle, size_t*)                                                                \
  ROW(int, nvrtcGetPTX, Handle, char*)

#define EBB_GEMM_PARAMETERS(T)                                                                              \
  Handle, int, int, int, int, int, const T*, const T*, int, long long, const T*, int, long long, const T*,  \
  T*, int, long long, int
#define EBB_CUBLAS_FUNCTIONS(ROW)                                                                           \
  ROW(int, cublasCreate_v2, Handle*)                                                                        \
  ROW(int, cublasDestroy_v2, Handle)                                                                        \
  ROW(int, cublasSetStream_v2, Handle, Handle)                                                              \
  ROW(int, cublasSgemmStridedBatched, EBB_GEMM_PARAMETERS(float))                                           \
  ROW(int, cublasDgemmStridedBatched, EBB_GEMM_PARAMETERS(double))

// The three passes of a convolution take their two inputs, the convolution, and then their output.
#define EBB_CUDNN_PASS(ROW, Pass)                                                                           \
  ROW(int, cudnnGetConvolution##Pass##Algorithm_v7, Handle, Handle, Handle, Handle, Handle, int, int*,      \
      Performance*)                                                                                         \
  ROW(int, cudnnGetConvolution##Pass##WorkspaceSize, Handle, Handle, Handle, Handle, Handle, int, size_t*)  \
  ROW(int, cudnnConvolution##Pass, Handle, const void*, Handle, const void*, Handle, const void*, Handle,   \
      int, void*, size_t, const void*, Handle, void*)
#define EBB_CUDNN_FUNCTIONS(ROW)                                                                            \
  ROW(int, cudnnCreate, Handle*)                                                                            \
  ROW(int, cudnnDestroy, Handle)                                                                            \
  ROW(int, cudnnSetStream, Handle, Handle)                                                                  \
  ROW(const char*, cudnnGetErrorString, int)                                                                \
  ROW(int, cudnnCreateTensorDescriptor, Handle*)                                                            \
  ROW(int, cudnnDestroyTensorDescriptor, Handle)                                                            \
  ROW(int, cudnnSetTensorNdDescriptor, Handle, int, int, const int*, const int*)                            \
  ROW(int, cudnnCreateFilterDescriptor, Handle*)                                                            \
  ROW(int, cudnnDestroyFilterDescriptor, Handle)                                                            \
  ROW(int, cudnnSetFilterNdDescriptor, Handle, int, int, int, const int*)                                   \
  ROW(int, cudnnCreateConvolutionDescriptor, Handle*)                                                       \
  ROW(int, cudnnDestroyConvolutionDescriptor, Handle)                                                       \
  ROW(int, cudnnSetConvolutionNdDescriptor, Handle, int, const int*, const int*, const int*, int, int)      \
  ROW(int, cudnnSetConvolutionGroupCount, Handle, int)                                                      \
  ROW(int, cudnnSetConvolutionMathType, Handle, int)                                                        \
  EBB_CUDNN_PASS(ROW, Forward)                                                                              \
  EBB_CUDNN_PASS(ROW, BackwardData)                                                                         \
  EBB_CUDNN_PASS(ROW, BackwardFilter)

// Each row is ROW(our name, NVIDIA's, value).
#define EBB_CUDA_CONSTANTS(ROW)                                                                             \
  ROW(driver_out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                                    \
  ROW(capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                   \
  ROW(capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                   \
  ROW(stream_non_blocking, CU_STREAM_NON_BLOCKING, 1)                                                       \
  ROW(blas_as_is, CUBLAS_OP_N, 0)                                                                           \
  ROW(blas_transposed, CUBLAS_OP_T, 1)                                                                      \
  ROW(blas_out_of_memory, CUBLAS_STATUS_ALLOC_FAILED, 3)                                                    \
  ROW(blas_not_supported, CUBLAS_STATUS_NOT_SUPPORTED, 15)                                                  \
  ROW(dnn_not_supported, CUDNN_STATUS_NOT_SUPPORTED, 3000)                                                  \
  ROW(dnn_out_of_memory, CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED, 4004)                        \
  ROW(dnn_float32, CUDNN_DATA_FLOAT, 0)                                                                     \
  ROW(dnn_float64, CUDNN_DATA_DOUBLE, 1)                                                                    \
  ROW(dnn_channels_last, CUDNN_TENSOR_NHWC, 1)                                                              \
  ROW(dnn_cross_correlation, CUDNN_CROSS_CORRELATION, 1)                                                    \
  ROW(dnn_default_math, CUDNN_DEFAULT_MATH, 0)                                                              \
  ROW(dnn_fma_math, CUDNN_FMA_MATH, 3)                                                                      \
  ROW(dnn_deterministic, CUDNN_DETERMINISTIC, 1)
// clang-format on

#define EBB_ROW(name, theirs, value) inline constexpr int name = value;
EBB_CUDA_CONSTANTS(EBB_ROW)
#undef EBB_ROW

#define EBB_ROW(Result, name, ...) \
  Result (*name)(__VA_ARGS__) = reinterpret_cast<Result (*)(__VA_ARGS__)>(library.find(#name));
struct DriverApi {
  SharedLibrary library;
  EBB_DRIVER_FUNCTIONS(EBB_ROW)
};
struct NvrtcApi {
  SharedLibrary library;
  EBB_NVRTC_FUNCTIONS(EBB_ROW)
};
struct BlasApi {
  SharedLibrary library;
  EBB_CUBLAS_FUNCTIONS(EBB_ROW)
};
struct DnnApi {
  SharedLibrary library;
  EBB_CUDNN_FUNCTIONS(EBB_ROW)
};
#undef EBB_ROW

}  // namespace ebb::gpu::cuda
