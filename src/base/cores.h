// How many cores this process may use.
#pragma once

#include <optional>
#include <string>

namespace ebb {

inline constexpr int most_threads = 256;

// OMP_NUM_THREADS if it is set, and otherwise the smaller of the affinity mask and the cgroup quota.
// MXNET_OMP_MAX_THREADS caps either.
int usable_cores();

// The tightest CPU quota, in cores rounded up, on the cgroup named in `membership` (the text of
// /proc/self/cgroup) or on any above it. `root` is where cgroups are mounted.
std::optional<int> cgroup_cores(const std::string& membership, const std::string& root);

}  // namespace ebb
