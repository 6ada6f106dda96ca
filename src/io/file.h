// Files in and out, with errors that name the path and the cause.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"

namespace ebb {

// An open file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// A file's name for a message. Unlike quote(), it keeps all of a long path.
std::string quote_path(std::string_view path);

// "cannot <verb> '<path>': " and the text of errno.
[[noreturn]] void fail_to(std::string_view verb, std::string_view path);

// Returns work(), and puts the file's name before any error from it.
template <class Work>
auto about_file(std::string_view path, const Work& work) {
  try {
    return work();
  } catch (Error& error) {
    error.locate(quote_path(path));
    throw;
  }
}

// Every path may start with "file://". Other schemes, such as s3://, are refused.
std::string local_path(const std::string& path);

// The files that "a.rec;b.rec" names. A folder stands for the files in it that are not hidden, in the order
// of their names.
std::vector<std::string> list_files(const std::string& paths);

// Refuses a folder, and a device, which may never end.
Descriptor open_to_read(const std::string& path);
// Reads less than `size` bytes only at the end of the file.
size_t read_up_to(const Descriptor& file, char* to, size_t size, std::string_view path);
void write_all(const Descriptor& file, std::string_view bytes, std::string_view path);

// Pipes work too. Fails past `most_bytes`.
std::string read_file(const std::string& path, size_t most_bytes = size_t{64} << 30);

// Takes the next part of a file's contents.
using Append = FunctionRef<void(std::string_view bytes)>;

// Afterwards the file holds all of the bytes or is as it was, even after a crash. It keeps its permissions,
// and a symbolic link stays one. A pipe or device is simply written to.
void write_file_atomically(const std::string& path, std::string_view bytes);
// The same, for contents that are too large to gather first.
void write_file_in_parts(const std::string& path, FunctionRef<void(Append append)> produce);

}  // namespace ebb
