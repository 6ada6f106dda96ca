// The functions that read and change the library's modes and settings.
#include <mxnet/c_api/library.h>

#include <array>
#include <cstdlib>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/boundary.h"
#include "ops/numpy_mode.h"
#include "runtime/array.h"
#include "trace/generator.h"

using namespace ebb;
using namespace ebb::capi;

namespace {

// Front ends look features up by name, so those that are off are listed too. OPENCV stands for the image
// functions, and INT64_TENSOR_SIZE makes a front end pass 64-bit shapes.
constexpr LibFeature features[] = {
    {"CUDA", false},
    {"CUDNN", false},
    {"NCCL", false},
    {"CUDA_RTC", false},
    {"TENSORRT", false},
    {"CPU_SSE", false},
    {"CPU_SSE2", false},
    {"CPU_SSE3", false},
    {"CPU_SSE4_1", false},
    {"CPU_SSE4_2", false},
    {"CPU_SSE4A", false},
    {"CPU_AVX", false},
    {"CPU_AVX2", false},
    {"OPENMP", false},
    {"SSE", false},
    {"F16C", false},
    {"JEMALLOC", false},
    {"BLAS_OPEN", false},
    {"BLAS_ATLAS", false},
    {"BLAS_MKL", false},
    {"BLAS_APPLE", false},
    {"LAPACK", false},
    {"MKLDNN", false},
    {"OPENCV", true},
    {"CAFFE", false},
    {"PROFILER", true},
    {"DIST_KVSTORE", true},
    {"CXX14", true},
    {"INT64_TENSOR_SIZE", true},
    {"SIGNAL_HANDLER", false},
    {"DEBUG", false},
    {"TVM_OP", false},
};

constinit thread_local int bulk_size_hint = 0;

std::string name_argument(const char* name) {
  return std::string(string_argument(name, limits::name_bytes, "name"));
}

}  // namespace

int MXLibInfoFeatures(const LibFeature** lib_feature, size_t* size) {
  return guarded([&] {
    result_argument(lib_feature, "lib_feature") = features;
    result_argument(size, "size") = std::size(features);
  });
}

int MXRandomSeed(int seed) {
  return guarded([&] { seed_random(seed); });
}

int MXRandomSeedContext(int seed, int dev_type, int dev_id) {
  return guarded([&] { seed_random(seed, Context::from_code(dev_type, dev_id).generator()); });
}

int MXIsNumpyShape(int* curr) {
  return guarded([&] { result_argument(curr, "curr") = static_cast<int>(numpy_mode()); });
}

int MXSetIsNumpyShape(int is_np_shape, int* prev) {
  return guarded([&] {
    int& previous = result_argument(prev, "prev");
    require(is_np_shape >= 0 && is_np_shape <= 2, "argument 'is_np_shape' is {}, but must be 0, 1 or 2",
            is_np_shape);
    previous = static_cast<int>(set_numpy_mode(static_cast<NumpyMode>(is_np_shape)));
  });
}

int MXEngineSetBulkSize(int bulk_size, int* prev_bulk_size) {
  return guarded([&] {
    int& previous = result_argument(prev_bulk_size, "prev_bulk_size");
    previous = std::exchange(bulk_size_hint, bulk_size);
  });
}

int MXSetNumOMPThreads(int thread_num) {
  return guarded(
      [&] { require(thread_num > 0, "argument 'thread_num' is {}, but must be positive", thread_num); });
}

// NOLINTBEGIN(concurrency-mt-unsafe): these are the C library's functions, under other names
int MXGetEnv(const char* name, const char** value) {
  return guarded([&] { result_argument(value, "value") = std::getenv(name_argument(name).c_str()); });
}

int MXSetEnv(const char* name, const char* value) {
  return guarded([&] {
    const std::string key = name_argument(name);
    const int status = value != nullptr ? setenv(key.c_str(), value, 1) : unsetenv(key.c_str());
    require(status == 0, "the environment variable {} cannot be set", quote(key));
  });
}
// NOLINTEND(concurrency-mt-unsafe)
