// Stands in for NVML: one card, on which the process in GPU_PID takes 10 MB more each second.

#include <chrono>
#include <cstdint>
#include <cstdlib>

struct ProcessInfo {
  unsigned pid;
  uint64_t bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

// NOLINTBEGIN(readability-identifier-naming): NVML's names
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 1;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned, void** device) {
  *device = static_cast<void*>(device);
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void*, unsigned* count, ProcessInfo* processes) {
  constexpr unsigned listed = 100;
  constexpr int insufficient_size = 7;
  const unsigned room = *count;
  *count = listed;
  if (room < listed) return insufficient_size;
  static const auto start = std::chrono::steady_clock::now();
  const std::chrono::duration<double> age = std::chrono::steady_clock::now() - start;
  for (unsigned i = 0; i < listed; ++i) processes[i] = {.pid = 0, .bytes = UINT64_MAX};
  processes[listed - 1] = {.pid = static_cast<unsigned>(std::strtoul(std::getenv("GPU_PID"), nullptr, 10)),
                           .bytes = static_cast<uint64_t>(age.count() * 1e7)};
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
