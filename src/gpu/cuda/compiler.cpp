#include "gpu/cuda/compiler.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "gpu/cuda/search.h"

namespace ebb::gpu::cuda {

Compiler::Compiler(int major) : api_{open_nvidia(text("libnvrtc.so.{}", major), "libnvrtc-builtins.so.")} {
  int count = 0;
  check(api_.nvrtcGetNumSupportedArchs(&count), "nvrtcGetNumSupportedArchs");
  architectures_.resize(static_cast<size_t>(count));
  check(api_.nvrtcGetSupportedArchs(architectures_.data()), "nvrtcGetSupportedArchs");
}

void Compiler::check(int status, const char* function) const {
  if (status != 0) fail("{} failed: {}", function, api_.nvrtcGetErrorString(status));
}

bool Compiler::can_target(int architecture) const {
  return !architectures_.empty() && architectures_[0] <= architecture;
}

std::string Compiler::name() const {
  int major = 0;
  int minor = 0;
  check(api_.nvrtcVersion(&major, &minor), "nvrtcVersion");
  return text("NVRTC {}.{}", major, minor);
}

std::string Compiler::compile(const std::string& source, int architecture) const {
  require(can_target(architecture), "{} cannot compile for sm_{}", name(), architecture);
  Handle program = nullptr;
  check(api_.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr),
        "nvrtcCreateProgram");
  const std::unique_ptr<Handle, int (*)(Handle*)> owner(&program, api_.nvrtcDestroyProgram);
  const auto fetch = [&](int (*measure)(Handle, size_t*), int (*get)(Handle, char*)) {
    size_t size = 0;
    check(measure(program, &size), "reading from NVRTC");
    std::string result(size, '\0');
    check(get(program, result.data()), "reading from NVRTC");
    return result;
  };

  // A driver runs machine code from a later NVRTC of its own major version, but not PTX.
  const int nearest = *(std::ranges::upper_bound(architectures_, architecture) - 1);
  const bool is_known = nearest == architecture;
  const std::string target = text("--gpu-architecture={}_{}", is_known ? "sm" : "compute", nearest);
  const char* const options[] = {target.c_str(), "--disable-warnings"};
  if (const int status = api_.nvrtcCompileProgram(program, std::size(options), options); status != 0) {
    fail("{} cannot compile a kernel: {}: {}", name(), api_.nvrtcGetErrorString(status),
         fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog).c_str());
  }
  return is_known ? fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN)
                  : fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX);
}

}  // namespace ebb::gpu::cuda
