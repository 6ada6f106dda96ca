// A test double of libcuda, NVRTC, cuBLAS and cuDNN. It is no GPU: it runs kernels on the processor. It
// aborts on any call that NVIDIA's documentation forbids, and does a stream's work only when someone waits
// for it.
//
// DOUBLE_FOLDER holds its compiled kernels. DOUBLE_DEVICES, DOUBLE_BYTES and DOUBLE_VERSION describe the
// machine. DOUBLE_WRONG=cublas or cudnn makes that library's results wrong.
#pragma once

#include <cstdlib>
#include <functional>
#include <mutex>
#include <string>

#include "gpu/cuda/api.h"

namespace cuda_double {

using namespace ebb::gpu::cuda;

// With the signatures that the product expects, so that a definition which differs does not compile.
extern "C" {
#define EBB_ROW(Result, name, ...) Result name(__VA_ARGS__);
// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
EBB_DRIVER_FUNCTIONS(EBB_ROW)
EBB_NVRTC_FUNCTIONS(EBB_ROW)
EBB_CUBLAS_FUNCTIONS(EBB_ROW)
EBB_CUDNN_FUNCTIONS(EBB_ROW)
// NOLINTEND(readability-identifier-naming)
#undef EBB_ROW
}

void expect(bool condition, const char* rule);
long number_from(const char* variable, long unset);

// Counts a call, and gives the status that a test has asked it to fail with, or 0.
int enter(const char* function);
std::recursive_mutex& mutex();
#define DOUBLE_ENTER()                              \
  const std::lock_guard lock(cuda_double::mutex()); \
  if (const int planned = enter(__func__)) return planned

// Objects that belong to the current context, which must outlive them.
void adopt(const void* object);
void expect_own(const void* object);
void disown(const void* object);
void expect_device_memory(const void* start, size_t bytes);
void enqueue(Handle stream, std::function<void()> work);

}  // namespace cuda_double
