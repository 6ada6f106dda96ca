#include "base/parallel.h"

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/cores.h"
#include "base/error.h"

namespace ebb {
namespace {

TEST(Parallel, RunsEachTaskOnceAndNeverTwoOnOneWorker) {
  std::vector<std::atomic<int>> runs(1000);
  std::vector<std::atomic<int>> busy(thread_count());
  parallel_for(1000, [&](int64_t index, int worker) {
    EXPECT_EQ(busy.at(worker)++, 0);
    ++runs[index];
    --busy[worker];
  });
  for (const std::atomic<int>& count : runs) EXPECT_EQ(count, 1);
}

TEST(Parallel, RethrowsATasksErrorAndStaysUsable) {
  EXPECT_THROW(parallel_for(64, [](int64_t index, int) { require(index != 63, "the last task failed"); }),
               Error);
  std::atomic<int> runs = 0;
  parallel_for(64, [&](int64_t, int) { ++runs; });
  EXPECT_EQ(runs, 64);
}

TEST(Parallel, ServesNestedAndConcurrentCallersWhileWorkersAreStopped) {
  std::atomic<int64_t> total = 0;
  {
    std::vector<std::jthread> callers;
    callers.reserve(4);
    for (int caller = 0; caller < 4; ++caller) {
      callers.emplace_back([&] {
        for (int round = 0; round < 50; ++round) {
          parallel_for(4, [&](int64_t, int) {
            parallel_ranges(100, 7, [&](int64_t begin, int64_t end, int) { total += end - begin; });
          });
          if (round % 10 == 0) stop_workers();
        }
      });
    }
  }
  EXPECT_EQ(total, 4 * 50 * 4 * 100);
}

TEST(Cores, TakesTheTightestQuotaOnThePathInEitherCgroupVersion) {
  const std::filesystem::path root = testing::TempDir() + "cgroups-" + std::to_string(getpid());
  const auto write = [&](const std::string& name, const char* contents) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << contents;
  };
  write("pod/cpu.max", "250000 100000\n");
  write("pod/app/cpu.max", "max 100000\n");
  write("cpu/cpu.cfs_quota_us", "50000\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_cores("0::/pod/app\n", root), 3);
  EXPECT_EQ(cgroup_cores("5:cpuset:/pod\n4:cpu,cpuacct:/docker/1\n", root), 1);
  EXPECT_EQ(cgroup_cores("0::/\n", root), std::nullopt);
  std::filesystem::remove_all(root);
}

TEST(Cores, MxnetsLimitCapsTheThreads) {
  setenv("MXNET_OMP_MAX_THREADS", "1", 1);
  EXPECT_EQ(usable_cores(), 1);
  setenv("MXNET_OMP_MAX_THREADS", "many", 1);
  const int ignoring = usable_cores();
  unsetenv("MXNET_OMP_MAX_THREADS");
  EXPECT_EQ(ignoring, usable_cores());
}

}  // namespace
}  // namespace ebb
