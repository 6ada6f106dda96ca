// Opens another library at run time, so that this one loads where that is absent.
#pragma once

#include <optional>
#include <string>

namespace ebb {

// The file is never closed: drivers and numerical libraries start threads, and do not expect to be unloaded.
class SharedLibrary {
 public:
  // Takes a path, or a name to seek where the system keeps libraries. The second fails with the loader's
  // reason.
  static std::optional<SharedLibrary> try_open(const std::string& file);
  static SharedLibrary open(const std::string& file);

  // Fails if there is none.
  void* find(const char* name) const;
  // The same for a variable. A program that is linked with the library has the copy that counts.
  void* find_variable(const char* name) const;
  bool has(const char* name) const;

 private:
  SharedLibrary(void* handle, std::string file) : handle_(handle), file_(std::move(file)) {}

  void* handle_;
  std::string file_;
};

}  // namespace ebb
