// Compiled kernels, kept between processes. Any of its failures only costs a compilation.
#pragma once

#include <string>
#include <string_view>

namespace ebb::gpu {

class DiskCache {
 public:
  // With an empty folder it keeps nothing. The least recently used files go when all pass `most_bytes`.
  explicit DiskCache(std::string folder, size_t most_bytes = size_t{256} << 20)
      : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  // EBB_GPU_CACHE, or else the user's folder for caches.
  static std::string usual_folder();

  // Empty unless a whole, undamaged file has this very key.
  std::string find(std::string_view key) const;
  // A file appears at once or not at all, so any number of processes may do this together.
  void store(std::string_view key, std::string_view binary) const;

 private:
  std::string path_of(std::string_view key) const;
  void trim() const;

  std::string folder_;
  size_t most_bytes_;
};

}  // namespace ebb::gpu
