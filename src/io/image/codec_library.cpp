#include "io/image/codec_library.h"

#include <dlfcn.h>

#include <string>

#include "base/error.h"

namespace ebb {
namespace {

void* open_codec(const char* file_name) {
  Dl_info self{};
  if (dladdr(reinterpret_cast<const void*>(&open_codec), &self) != 0 && self.dli_fname != nullptr) {
    const std::string path = self.dli_fname;
    // A relative path would follow the current folder, which may have changed since this library was loaded.
    if (path.starts_with('/')) {
      const std::string beside = path.substr(0, path.rfind('/') + 1) + file_name;
      if (void* handle = dlopen(beside.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    }
  }
  return dlopen(file_name, RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

CodecLibrary::~CodecLibrary() {
  uint64_t idle = 0;
  if (users_.compare_exchange_strong(idle, closed) && handle_ != nullptr) dlclose(handle_);
}

CodecLibrary::Session::Session(CodecLibrary& library) : library_(library) {
  if ((library.users_.fetch_add(1) & closed) != 0) fail("images cannot be decoded while the process exits");
  if (library.handle_ != nullptr) return;
  void* handle = open_codec(library.file_name_);
  if (handle == nullptr) {
    library.users_.fetch_sub(1);
    const char* cause = dlerror();
    fail("decoding this image needs {}, which cannot be loaded: {}. Install the package that has it",
         library.file_name_, cause != nullptr ? cause : "no cause was given");
  }
  void* none = nullptr;
  if (!library.handle_.compare_exchange_strong(none, handle)) dlclose(handle);
}

void* CodecLibrary::Session::find(const char* name) const {
  void* address = dlsym(library_.handle_, name);
  if (address == nullptr) fail("{} has no function {}", library_.file_name_, name);
  return address;
}

}  // namespace ebb
