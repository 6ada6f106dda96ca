#include "base/cores.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/shape.h"

namespace ebb {
namespace {

// Empty if the file cannot be read.
std::string read_small_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::array<char, 4096> buffer{};
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

// Reads "quota period", where "max" or -1 means that there is no quota.
std::optional<int> quota_cores(const std::string& pair) {
  char* rest = nullptr;
  const int64_t quota = std::strtoll(pair.c_str(), &rest, 10);
  const int64_t period = std::strtoll(rest, nullptr, 10);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<int64_t>(divide_up(quota, period), most_threads));
}

std::optional<int> folder_cores(const std::string& folder) {
  if (const auto cores = quota_cores(read_small_file(folder + "/cpu.max"))) return cores;
  return quota_cores(read_small_file(folder + "/cpu.cfs_quota_us") + " " +
                     read_small_file(folder + "/cpu.cfs_period_us"));
}

// Empty unless the variable holds a positive number.
std::optional<int> thread_setting(const char* name) {
  const char* setting = std::getenv(name);
  const int64_t count = setting == nullptr ? 0 : std::strtoll(setting, nullptr, 10);
  if (count <= 0) return std::nullopt;
  return static_cast<int>(std::min<int64_t>(count, most_threads));
}

}  // namespace

std::optional<int> cgroup_cores(const std::string& membership, const std::string& root) {
  std::optional<int> tightest;
  for (size_t begin = 0, end = 0; begin < membership.size(); begin = end + 1) {
    end = std::min(membership.find('\n', begin), membership.size());
    // A line is "id:controllers:path". Version 2 lists no controllers.
    const size_t first = membership.find(':', begin);
    const size_t second = membership.find(':', first + 1);
    if (first >= end || second >= end) continue;
    const std::string controllers = "," + membership.substr(first + 1, second - first - 1) + ",";
    if (controllers != ",," && controllers.find(",cpu,") == std::string::npos) continue;
    const std::string mount = controllers == ",," ? root : root + "/cpu";
    std::string path = membership.substr(second + 1, end - second - 1);
    while (true) {
      if (const auto cores = folder_cores(mount + path))
        tightest = std::min(*cores, tightest.value_or(*cores));
      const size_t slash = path.rfind('/');
      if (slash == std::string::npos) break;
      path.resize(slash);
    }
  }
  return tightest;
}

int usable_cores() {
  const int most = thread_setting("MXNET_OMP_MAX_THREADS").value_or(most_threads);
  if (const auto wanted = thread_setting("OMP_NUM_THREADS")) return std::min(*wanted, most);
  cpu_set_t mask;
  const bool has_mask = sched_getaffinity(getpid(), sizeof mask, &mask) == 0;
  const int allowed = has_mask ? CPU_COUNT(&mask) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  const auto quota = cgroup_cores(read_small_file("/proc/self/cgroup"), "/sys/fs/cgroup");
  return std::clamp(allowed, 1, std::min(quota.value_or(most), most));
}

}  // namespace ebb
