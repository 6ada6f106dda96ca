#include "gpu/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/setting.h"
#include "base/text.h"

namespace ebb::gpu {
namespace {

// Only files with this in front of their names are ever removed.
constexpr std::string_view prefix = "ebbnet-kernel-";

uint32_t checksum(std::string_view bytes) {
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

// A file is this, the key and the binary.
std::string header_for(std::string_view key, std::string_view binary) {
  return text("ebbnet kernel 1 {:016x} {:016x} {:08x}\n", key.size(), binary.size(), checksum(binary));
}

void make_folders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), 0700);
  }
}

}  // namespace

std::string DiskCache::usual_folder() {
  if (const std::string given = setting("EBB_GPU_CACHE"); !given.empty()) return given == "off" ? "" : given;
  std::string base = setting("XDG_CACHE_HOME");
  if (!base.starts_with('/')) base = setting("HOME").starts_with('/') ? setting("HOME") + "/.cache" : "";
  return base.empty() ? base : base + "/ebbnet/kernels";
}

std::string DiskCache::path_of(std::string_view key) const {
  return text("{}/{}{:016x}", folder_, prefix, std::hash<std::string_view>()(key));
}

std::string DiskCache::find(std::string_view key) const {
  const int file = folder_.empty() ? -1 : open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {};
  const std::unique_ptr<const int, void (*)(const int*)> closer(&file, [](const int* open) { close(*open); });
  // The file holds code, so another user's is not trusted.
  struct stat status{};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
      (status.st_uid != geteuid() && status.st_uid != 0) ||
      static_cast<size_t>(status.st_size) > most_bytes_) {
    return {};
  }
  std::string contents(static_cast<size_t>(status.st_size), '\0');
  const size_t start = header_for(key, {}).size() + key.size();
  if (read(file, contents.data(), contents.size()) != std::ssize(contents) || contents.size() < start)
    return {};
  std::string binary = contents.substr(start);
  if (!contents.starts_with(header_for(key, binary).append(key))) return {};
  futimens(file, nullptr);
  return binary;
}

void DiskCache::store(std::string_view key, std::string_view binary) const {
  if (folder_.empty() || binary.empty()) return;
  const std::string contents = header_for(key, binary).append(key).append(binary);
  const std::string path = path_of(key);
  std::string draft = path + ".XXXXXX";
  make_folders(folder_);
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool written = write(file, contents.data(), contents.size()) == std::ssize(contents);
  if (close(file) != 0 || !written || std::rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
  trim();
}

void DiskCache::trim() const {
  struct File {
    std::pair<int64_t, int64_t> used;
    size_t bytes;
    std::string name;
  };
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(folder_.c_str()), closedir);
  if (!folder) return;
  std::vector<File> files;
  size_t total = 0;
  while (const dirent* entry = readdir(folder.get())) {
    struct stat status{};
    if (!std::string_view(entry->d_name).starts_with(prefix) ||
        fstatat(dirfd(folder.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      continue;
    }
    files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                     static_cast<size_t>(status.st_size),
                     entry->d_name});
    total += files.back().bytes;
  }
  std::ranges::sort(files, {}, &File::used);
  for (const File& file : files) {
    if (total <= most_bytes_) break;
    unlinkat(dirfd(folder.get()), file.name.c_str(), 0);
    total -= file.bytes;
  }
}

}  // namespace ebb::gpu
