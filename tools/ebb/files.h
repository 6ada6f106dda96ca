// Whole files in and out, with errors that name them.
#pragma once

#include <string>

#include "io/bytes.h"

namespace ebb::cli {

// An open file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

 private:
  int number_;
};

// A file's name for a message. Unlike quote(), it keeps all of a long path.
std::string quote_path(std::string_view path);

// Pipes work too. Fails past `most_bytes`.
std::string read_file(const std::string& path, size_t most_bytes = size_t{16} << 30);

// Afterwards the file holds all of `contents`, or is as it was.
void write_file(const std::string& path, std::string_view contents);

// Returns work(), and puts the file's name before any error from it.
template <class Work>
auto about_file(std::string_view path, Work&& work) {
  try {
    return work();
  } catch (Error& error) {
    error.locate(quote_path(path));
    throw;
  }
}

}  // namespace ebb::cli
