#include "io/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstring>
#include <memory>

namespace ebb {
namespace {

// With its final slash; empty for the current folder.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// The name that a chain of symbolic links ends in, which need not exist. It is empty if the chain leads
// through /proc to an open descriptor, as /dev/stdout does: that file cannot be replaced.
std::string follow_links(std::string path) {
  constexpr int most_links = 40;
  struct stat processes{};
  const bool has_proc = stat("/proc/self", &processes) == 0;
  for (int links = 0; links < most_links; ++links) {
    std::string target(PATH_MAX, '\0');
    const ssize_t length = readlink(path.c_str(), target.data(), target.size());
    if (length <= 0) break;
    struct stat link{};
    if (has_proc && lstat(path.c_str(), &link) == 0 && link.st_dev == processes.st_dev) return {};
    target.resize(static_cast<size_t>(length));
    path = target.starts_with('/') ? target : folder_of(path).append(target);
  }
  return path;
}

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

std::vector<std::string> files_at(const std::string& path) {
  const std::unique_ptr<DIR, CloseFolder> folder(opendir(path.c_str()));
  if (folder == nullptr) return {path};
  std::vector<std::string> files;
  while (const dirent* entry = readdir(folder.get())) {
    std::string file = text("{}/{}", path, entry->d_name);
    struct stat status{};
    if (entry->d_name[0] == '.' || stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    files.push_back(std::move(file));
  }
  require(!files.empty(), "the folder {} has no files", quote_path(path));
  std::ranges::sort(files);
  return files;
}

// A file that takes another's place once it is complete. Where the file system allows, it has no name until
// then, so that a killed process leaves nothing behind.
class Replacement {
 public:
  Replacement(std::string target, std::string_view path) : target_(std::move(target)), path_(path) {
    file_ = Descriptor(open((folder_of(target_) + ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    if (file_.number() >= 0 && access(link_in_proc().c_str(), F_OK) == 0) return;
    take_name([&](const char* name) {
      file_ = Descriptor(open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
      return file_.number() >= 0;
    });
  }
  ~Replacement() {
    if (!name_.empty()) unlink(name_.c_str());
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  const Descriptor& file() const { return file_; }

  void commit() {
    // EINVAL: the file system cannot synchronise.
    if (fsync(file_.number()) != 0 && errno != EINVAL) fail_to("write", path_);
    if (name_.empty()) {
      const std::string source = link_in_proc();
      take_name([&](const char* name) {
        return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
      });
    }
    if (rename(name_.c_str(), target_.c_str()) != 0) fail_to("write", path_);
    name_.clear();
  }

 private:
  std::string link_in_proc() const { return text("/proc/self/fd/{}", file_.number()); }

  void take_name(FunctionRef<bool(const char* name)> create) {
    static constinit std::atomic<uint64_t> serial = 0;
    while (true) {
      std::string name = text("{}.ebb-{}-{}.tmp", folder_of(target_), getpid(), serial++);
      if (create(name.c_str())) {
        name_ = std::move(name);
        return;
      }
      if (errno != EEXIST) fail_to("write", path_);
    }
  }

  std::string target_;
  std::string_view path_;  // as the caller gave it
  std::string name_;
  Descriptor file_;
};

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string quote_path(std::string_view path) { return text("'{}'", path); }

void fail_to(std::string_view verb, std::string_view path) {
  const char* cause = std::strerror(errno);
  fail("cannot {} {}: {}", verb, quote_path(path), cause);
}

std::string local_path(const std::string& path) {
  constexpr std::string_view local = "file://";
  if (path.starts_with(local)) return path.substr(local.size());
  const size_t scheme_end = path.find("://");
  if (scheme_end != std::string::npos && scheme_end < path.find('/')) {
    fail(ErrorKind::not_implemented, "cannot open {}: only local files are supported", quote_path(path));
  }
  return path;
}

std::vector<std::string> list_files(const std::string& paths) {
  std::vector<std::string> files;
  const bool is_one = access(paths.c_str(), F_OK) == 0;
  for (size_t start = 0; start < paths.size();) {
    const size_t end = is_one ? paths.size() : std::min(paths.find(';', start), paths.size());
    for (std::string& file : files_at(local_path(paths.substr(start, end - start))))
      files.push_back(std::move(file));
    start = end + 1;
  }
  require(!files.empty(), "the path is empty");
  return files;
}

Descriptor open_to_read(const std::string& path) {
  Descriptor file(open(local_path(path).c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) fail_to("read", path);
  require(!S_ISCHR(status.st_mode), "{} is a device, not a file", quote_path(path));
  require(!S_ISDIR(status.st_mode), "cannot read {}: {}", quote_path(path), std::strerror(EISDIR));
  return file;
}

size_t read_up_to(const Descriptor& file, char* to, size_t size, std::string_view path) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = read(file.number(), to + done, size - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to("read", path);
    if (count > 0) done += static_cast<size_t>(count);
  }
  return done;
}

void write_all(const Descriptor& file, std::string_view bytes, std::string_view path) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.number(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_to("write", path);
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

std::string read_file(const std::string& path, size_t most_bytes) {
  constexpr size_t least_step = size_t{1} << 16;
  const Descriptor file = open_to_read(path);
  const auto check_size = [&](size_t bytes) {
    if (bytes <= most_bytes) return;
    fail("{} is larger than the limit of {}", quote_path(path), byte_size(most_bytes));
  };
  struct stat status{};
  if (fstat(file.number(), &status) != 0) fail_to("read", path);
  check_size(static_cast<size_t>(status.st_size));
  std::string contents;
  // Asking for one byte too many finds the end in the first round.
  for (auto step = static_cast<size_t>(status.st_size) + 1;; step = std::max(least_step, contents.size())) {
    const size_t known = contents.size();
    contents.resize(known + step);
    const size_t count = read_up_to(file, contents.data() + known, step, path);
    contents.resize(known + count);
    check_size(contents.size());
    if (count < step) return contents;
  }
}

void write_file_atomically(const std::string& path, std::string_view bytes) {
  write_file_in_parts(path, [&](Append append) { append(bytes); });
}

void write_file_in_parts(const std::string& path, FunctionRef<void(Append append)> produce) {
  const std::string name = local_path(path);
  const auto fill = [&](const Descriptor& file) {
    produce([&](std::string_view bytes) { write_all(file, bytes, path); });
  };
  struct stat old{};
  const bool exists = stat(name.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail_to("write", path);
  std::string target = follow_links(name);
  if (target.empty() || (exists && !S_ISREG(old.st_mode))) {
    const Descriptor stream(open(name.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
    if (stream.number() < 0) fail_to("write", path);
    fill(stream);
    return;
  }
  // Renaming would get round a file's write protection.
  if (exists && access(target.c_str(), W_OK) != 0) fail_to("write", path);
  Replacement replacement(std::move(target), path);
  // Some file systems have no modes, and the contents matter more.
  if (exists) static_cast<void>(fchmod(replacement.file().number(), old.st_mode & 0777));
  fill(replacement.file());
  replacement.commit();
}

}  // namespace ebb
