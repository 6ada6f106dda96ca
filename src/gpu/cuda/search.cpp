#include "gpu/cuda/search.h"

#include <dlfcn.h>
#include <glob.h>
#include <sys/auxv.h>

#include <algorithm>
#include <vector>

#include "base/setting.h"
#include "base/text.h"

namespace ebb::gpu::cuda {
namespace {

using Paths = std::vector<std::string>;

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

std::string escaped(const std::string& path) {
  std::string pattern;
  for (const char letter : path) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

Paths matches(const std::string& pattern) {
  glob_t found{};
  Paths paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// Patterns for the folders that may hold NVIDIA's libraries, the likeliest first. None is relative, since the
// current folder may be anyone's.
Paths nvidia_folders() {
  Paths folders;
  const auto add = [&](const std::string& root, const char* pattern) {
    if (root.starts_with('/')) folders.push_back(escaped(root) + pattern);
  };
  const auto add_python = [&](const std::string& prefix) {
    add(prefix, "/lib/python3*/*-packages/nvidia/*/lib");
  };

  if (Dl_info self{};
      dladdr(reinterpret_cast<const void*>(&nvidia_folders), &self) != 0 && self.dli_fname != nullptr) {
    // This library may lie in a Python package itself.
    add(folder_of(folder_of(self.dli_fname)), "/nvidia/*/lib");
    add(folder_of(folder_of(folder_of(self.dli_fname))), "/nvidia/*/lib");
  }
  // The path by which the program was started leads to its virtual environment, as the real one does not.
  if (const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN)))
    add_python(folder_of(folder_of(program)));
  const std::string python_path = setting("PYTHONPATH");
  for (size_t start = 0; start < python_path.size();) {
    const size_t end = std::min(python_path.find(':', start), python_path.size());
    add(python_path.substr(start, end - start), "/nvidia/*/lib");
    start = end + 1;
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) add_python(setting(variable));
  add(setting("CONDA_PREFIX"), "/lib");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) add(setting(variable), "/lib64");
  add("/usr/local", "/cuda*/lib64");
  add_python(setting("HOME") + "/.local");
  add_python("/usr/local");
  return folders;
}

}  // namespace

SharedLibrary open_nvidia(const std::string& file_name, const char* companion) {
  if (auto library = SharedLibrary::try_open(file_name)) return std::move(*library);
  for (const std::string& folder : nvidia_folders()) {
    for (const std::string& path : matches(text("{}/{}", folder, file_name))) {
      if (companion != nullptr) {
        for (const std::string& other : matches(text("{}/{}*", escaped(folder_of(path)), companion))) {
          dlopen(other.c_str(), RTLD_LAZY | RTLD_LOCAL);
        }
      }
      if (auto library = SharedLibrary::try_open(path)) return std::move(*library);
    }
  }
  return SharedLibrary::open(file_name);
}

}  // namespace ebb::gpu::cuda
