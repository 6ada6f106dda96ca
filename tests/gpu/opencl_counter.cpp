// A layer for the OpenCL loader, which counts the objects that are made and given back at the driver's
// boundary.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

namespace {

enum Kind : unsigned char { context, queue, buffer, program, kernel, kind_count };

cl_icd_dispatch below;
cl_icd_dispatch own;
std::array<std::atomic<long>, kind_count> made;
std::array<std::atomic<long>, kind_count> released;

template <auto Member, Kind Counted, class Result, class... Arguments>
void count_creation(Result (*&entry)(Arguments...)) {
  entry = [](Arguments... arguments) {
    Result object = (below.*Member)(arguments...);
    made[Counted] += object != nullptr ? 1 : 0;
    return object;
  };
}

template <auto Member, Kind Counted, class Object>
void count_release(cl_int (*&entry)(Object)) {
  entry = [](Object object) {
    const cl_int status = (below.*Member)(object);
    released[Counted] += status == CL_SUCCESS ? 1 : 0;
    return status;
  };
}

#define COUNT(how, function, kind) how<&cl_icd_dispatch::function, kind>(own.function)

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the loader's names
#pragma GCC visibility push(default)
extern "C" {

long opencl_objects_made(int kind) { return made.at(kind); }
long opencl_objects_live(int kind) { return made.at(kind) - released.at(kind); }

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info what, size_t /*size*/, void* value,
                                                     size_t* needed) {
  if (what != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (value != nullptr) *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
  if (needed != nullptr) *needed = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target,
                                                  cl_uint* own_entries, const cl_icd_dispatch** dispatch) {
  *own_entries = std::min<cl_uint>(entries, sizeof below / sizeof(void*));
  std::memcpy(&below, target, *own_entries * sizeof(void*));
  own = below;
  COUNT(count_creation, clCreateContext, context);
  COUNT(count_release, clReleaseContext, context);
  COUNT(count_creation, clCreateCommandQueue, queue);
  COUNT(count_release, clReleaseCommandQueue, queue);
  COUNT(count_creation, clCreateBuffer, buffer);
  COUNT(count_release, clReleaseMemObject, buffer);
  COUNT(count_creation, clCreateProgramWithSource, program);
  COUNT(count_creation, clCreateProgramWithBinary, program);
  COUNT(count_release, clReleaseProgram, program);
  COUNT(count_creation, clCreateKernel, kernel);
  COUNT(count_release, clReleaseKernel, kernel);
  *dispatch = &own;
  return CL_SUCCESS;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
