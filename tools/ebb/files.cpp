#include "ebb/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace ebb::cli {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const std::string& path, int error) {
  fail("cannot {} {}: {}", verb, quote_path(path), std::strerror(error));
}

bool write_all(const Descriptor& file, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = write(file.number(), contents.data(), contents.size());
    if (count < 0) return false;
    contents.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

mode_t mode_for_new_file() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string quote_path(std::string_view path) { return text("'{}'", path); }

std::string read_file(const std::string& path, size_t most_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) fail_to("read", path, errno);
  require(!S_ISCHR(status.st_mode), "{} is a device, not a file", quote_path(path));
  std::string contents;
  const auto reserve = [&](size_t bytes) {
    if (bytes > most_bytes)
      fail("{} is larger than the limit of {}", quote_path(path), byte_size(most_bytes));
    contents.reserve(bytes);
  };
  reserve(static_cast<size_t>(status.st_size));
  char buffer[1 << 16];
  while (const ssize_t count = read(file.number(), buffer, sizeof buffer)) {
    if (count < 0) fail_to("read", path, errno);
    reserve(contents.size() + static_cast<size_t>(count));
    contents.append(buffer, static_cast<size_t>(count));
  }
  return contents;
}

void write_file(const std::string& path, std::string_view contents) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // Renaming would replace the pipe or device itself.
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (stream.number() < 0 || !write_all(stream, contents)) fail_to("write", path, errno);
    return;
  }
  const std::filesystem::path target =
      exists ? std::filesystem::canonical(path) : std::filesystem::path(path);
  std::string temporary = target.parent_path() / ".ebb-XXXXXX";
  const Descriptor file(mkstemp(temporary.data()));
  if (file.number() < 0) fail_to("write", path, errno);
  // Some file systems have no modes, and the contents matter more.
  static_cast<void>(fchmod(file.number(), exists ? old.st_mode & 0777 : mode_for_new_file()));
  if (write_all(file, contents) && fsync(file.number()) == 0 &&
      rename(temporary.c_str(), target.c_str()) == 0)
    return;
  const int error = errno;
  unlink(temporary.c_str());
  fail_to("write", path, error);
}

}  // namespace ebb::cli
