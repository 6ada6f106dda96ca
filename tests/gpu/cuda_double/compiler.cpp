// The double's NVRTC, which has the C++ compiler build a kernel as a shared library.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "double.h"

namespace cuda_double {
namespace {

struct Program {
  std::string source;
  std::string path;
};

Program& program_of(Handle handle) { return *static_cast<Program*>(handle); }

bool build(const std::string& source, const std::string& path) {
  const std::string draft = path + "." + std::to_string(getpid());
  const std::string file = draft + ".cpp";
  const bool has_barriers =
      source.find("#define TILED") != std::string::npos || source.find("#define FOLD_") != std::string::npos;
  std::ofstream(file) << source << "EXPORT_KERNEL(" << has_barriers << ")\n";
  const char* const words[] = {EBB_COMPILER, "-std=c++17",    "-O1",        "-w", "-fPIC",       "-shared",
                               "-include",   EBB_KERNEL_SHIM, file.c_str(), "-o", draft.c_str(), nullptr};
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, words[0], nullptr, nullptr, const_cast<char* const*>(words), environ) == 0)
    waitpid(child, &status, 0);
  std::filesystem::remove(file);
  return status == 0 && std::rename(draft.c_str(), path.c_str()) == 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = 12;
  *minor = 0;
  return 0;
}

const char* nvrtcGetErrorString(int /*status*/) { return "a planned failure"; }

int nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return 0;
}

int nvrtcGetSupportedArchs(int* architectures) {
  *architectures = 75;
  return 0;
}

int nvrtcCreateProgram(Handle* program, const char* source, const char* /*name*/, int /*count*/,
                       const char* const* /*headers*/, const char* const* /*names*/) {
  DOUBLE_ENTER();
  *program = new Program{source};
  return 0;
}

int nvrtcDestroyProgram(Handle* program) {
  DOUBLE_ENTER();
  delete &program_of(*program);
  return 0;
}

int nvrtcCompileProgram(Handle handle, int /*count*/, const char* const* options) {
  DOUBLE_ENTER();
  constexpr int compilation_error = 6;
  const char* folder = std::getenv("DOUBLE_FOLDER");
  expect(folder != nullptr, "DOUBLE_FOLDER is set");
  expect(std::strcmp(options[0], "--gpu-architecture=sm_75") == 0,
         "machine code is for the device's architecture");
  Program& program = program_of(handle);
  std::filesystem::create_directories(folder);
  program.path = std::string(folder) + "/" + std::to_string(std::hash<std::string>()(program.source)) + ".so";
  return std::filesystem::exists(program.path) || build(program.source, program.path) ? 0 : compilation_error;
}

int nvrtcGetProgramLogSize(Handle /*program*/, size_t* size) {
  *size = 1;
  return 0;
}

int nvrtcGetProgramLog(Handle /*program*/, char* log) {
  *log = '\0';
  return 0;
}

int nvrtcGetCUBINSize(Handle program, size_t* size) {
  *size = program_of(program).path.size() + 1;
  return 0;
}

int nvrtcGetCUBIN(Handle program, char* image) {
  std::memcpy(image, program_of(program).path.c_str(), program_of(program).path.size() + 1);
  return 0;
}

int nvrtcGetPTXSize(Handle program, size_t* size) { return nvrtcGetCUBINSize(program, size); }
int nvrtcGetPTX(Handle program, char* image) { return nvrtcGetCUBIN(program, image); }
}
// NOLINTEND(readability-identifier-naming)

}  // namespace cuda_double
