// The GPUs of this machine. No driver is loaded until one of the first three functions is called.
#pragma once

#include "gpu/buffers.h"
#include "tensor/device.h"

namespace ebb::gpu {

struct Survey {
  std::vector<const Adapter*> devices;
  std::vector<std::string> absences;  // why a driver that was tried gave no device
};

// As EBB_GPU chooses, which is read once. Fails if that is malformed.
Survey survey();
// Fails with what is missing, if there is no such device.
const Device& device(int number);

struct MemoryInformation {
  size_t free_bytes;
  size_t total_bytes;
};
MemoryInformation memory_information(int number);

// Waits for every GPU's kernels.
void synchronize();
// Empties the caches, and closes each context that has no buffer. `at_end` overrides EBB_GPU_KEEP_CONTEXT.
void release_unused(bool at_end = false) noexcept;
// For exit() and dlclose, when a driver may already have shut down.
void stop_threads() noexcept;

}  // namespace ebb::gpu
