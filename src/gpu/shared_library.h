// Opens drivers and their libraries at run time, so that one binary serves every machine.
#pragma once

#include <string>

namespace ebb::gpu {

// The file is never closed: drivers start threads, and do not expect to be unloaded.
class SharedLibrary {
 public:
  // Looks where the system keeps libraries, and fails with the loader's reason.
  static SharedLibrary open(const std::string& file_name);
  // Also looks in CUDA's usual folders, and in NVIDIA's packages for the Pythons that are at hand. The files
  // beside it whose names start with `companion` are opened first, since it may not find them by itself.
  static SharedLibrary open_nvidia(const std::string& file_name, const char* companion = nullptr);

  // Fails if there is none.
  void* find(const char* name) const;

 private:
  SharedLibrary(void* handle, std::string file_name) : handle_(handle), file_name_(std::move(file_name)) {}

  void* handle_;
  std::string file_name_;
};

// The value of an environment variable without blanks at its ends, or "".
std::string setting(const char* name);
// For a variable that is 0 or 1. Fails for anything else.
bool flag_setting(const char* name, bool unset);

}  // namespace ebb::gpu
