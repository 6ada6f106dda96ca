// The one pool of worker threads that kernels share.
#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace ebb {

// The most threads that one kernel uses, the caller included. It is fixed at first use, from the affinity
// mask, the cgroup quota and the environment, so scratch may be sized by it.
int thread_count();

// Runs task(index, worker) for each index in [0, count), and returns when all are done. `worker` is below
// thread_count() and no two tasks run at once with the same one. Each worker starts on its own contiguous
// share and then takes from the others, so a result must not depend on which worker ran a task. When the
// pool is busy, or this is called from a task, the caller runs everything. The first exception is rethrown.
void parallel_for(int64_t count, FunctionRef<void(int64_t index, int worker)> task);

// Splits [0, count) into ranges of at least `grain` items. The split depends only on the arguments and
// thread_count().
void parallel_ranges(int64_t count, int64_t grain,
                     FunctionRef<void(int64_t begin, int64_t end, int worker)> task);

// Marks the calling thread as computing. Each such thread beyond the first takes the place of a worker, so
// that concurrent requests do not oversubscribe the cores.
class ComputeScope {
 public:
  ComputeScope();
  ~ComputeScope();
  ComputeScope(const ComputeScope&) = delete;
  ComputeScope& operator=(const ComputeScope&) = delete;
};

// Joins the workers, unless a kernel is using them. They start again on demand.
void stop_workers();

}  // namespace ebb
