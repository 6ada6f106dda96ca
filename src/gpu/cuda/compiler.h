// Compiles kernels with NVRTC, which needs no GPU.
#pragma once

#include <vector>

#include "gpu/cuda/api.h"

namespace ebb::gpu::cuda {

// An architecture is a compute capability times ten: 75 for sm_75.
class Compiler {
 public:
  // Of that major version. Fails if it is not installed.
  explicit Compiler(int major);

  bool can_target(int architecture) const;
  // "NVRTC 12.9"
  std::string name() const;
  // Machine code, or PTX for a GPU that is newer than the compiler.
  std::string compile(const std::string& source, int architecture) const;

 private:
  void check(int status, const char* function) const;

  NvrtcApi api_;
  std::vector<int> architectures_;  // rising
};

}  // namespace ebb::gpu::cuda
