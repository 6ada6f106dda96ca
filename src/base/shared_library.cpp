#include "base/shared_library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace ebb {

std::optional<SharedLibrary> SharedLibrary::try_open(const std::string& file) {
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  return handle != nullptr ? std::optional(SharedLibrary(handle, file)) : std::nullopt;
}

SharedLibrary SharedLibrary::open(const std::string& file) {
  if (std::optional<SharedLibrary> library = try_open(file)) return std::move(*library);
  const char* cause = dlerror();
  fail("{}", cause != nullptr ? cause : file + " cannot be loaded");
}

void* SharedLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{} has no function {}", file_, name);
  return address;
}

void* SharedLibrary::find_variable(const char* name) const {
  void* address = dlsym(RTLD_DEFAULT, name);
  return address != nullptr ? address : find(name);
}

bool SharedLibrary::has(const char* name) const { return dlsym(handle_, name) != nullptr; }

}  // namespace ebb
