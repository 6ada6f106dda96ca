#include "process.h"

#include <filesystem>
#include <fstream>
#include <latch>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace ebb::test {
namespace {

int64_t status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stoll(line.substr(key.size())) * 1024;
  }
  throw std::runtime_error("/proc/self/status has no " + key);
}

}  // namespace

int64_t resident_bytes() { return status_bytes("RssAnon:") + status_bytes("RssShmem:"); }

int64_t address_space_bytes() { return status_bytes("VmSize:"); }

int running_threads() {
  constexpr uint64_t exiting_flag = 0x4;
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream stat(task.path() / "stat");
    std::string line;
    if (!std::getline(stat, line)) continue;
    // The flags are the seventh field after the name.
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    std::string flags;
    for (int field = 0; field < 7; ++field) fields >> flags;
    if ((std::stoull(flags) & exiting_flag) == 0) ++count;
  }
  return count;
}

void on_threads(int count, const std::function<void(int)>& body) {
  std::latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<size_t>(count));
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      body(index);
    });
  }
}

}  // namespace ebb::test
