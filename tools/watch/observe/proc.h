// What /proc says of a process. Any of it may be gone by the time that it is read.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ebb::watch::proc {

// Empty if it cannot be read.
std::string read(int pid, std::string_view name);

struct Status {
  int parent = 0;
  int threads = 0;
  uint64_t start_time = 0;  // tells it from a later process with its number
};

// Empty once it has ended, even if it has not been waited for.
std::optional<Status> status(int pid);

std::string command(int pid);
int count_descriptors(int pid);

// The children of any of these, and theirs in turn.
std::vector<int> descendants(std::vector<int> ancestors);

}  // namespace ebb::watch::proc
