// The functions that concern the library as a whole, and its unloading.
#include <ebbnet/memory.h>
#include <mxnet/c_api/library.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "base/parallel.h"
#include "capi/arguments.h"
#include "capi/boundary.h"
#include "capi/handles.h"
#include "gpu/devices.h"
#include "memory/ledger.h"
#include "memory/slab.h"
#include "memory/spare.h"
#include "runtime/context.h"
#include "runtime/deferred.h"

// Frees the block that libstdc++ takes from malloc when it is loaded, for throwing when memory has run out.
// It is there for leak checkers, and no header declares it.
namespace __gnu_cxx {       // NOLINT(readability-identifier-naming)
void __freeres() noexcept;  // NOLINT(readability-identifier-naming)
}  // namespace __gnu_cxx

using namespace ebb;
using namespace ebb::capi;

namespace {

// Runs at dlclose, and also at exit(), when other threads may still be predicting: then everything stays.
// The priority puts it after every other finalizer in the library.
[[gnu::destructor(101)]] void unload() {
  const bool closed = close_if_idle();
  stop_workers();
  gpu::stop_threads();
  release_spare_memory();
  if (!closed) return;
#ifndef EBB_SANITIZED  // where the C++ runtime and the heap are the host's
  __gnu_cxx::__freeres();
  slab::unmap_everything();
#endif
}

}  // namespace

int MXGetVersion(int* out) {
  return guarded([&] { result_argument(out, "out") = 10901; });
}

int MXGetGPUCount(int* out) {
  return guarded([&] {
    int& count = result_argument(out, "out");
    count = static_cast<int>(gpu::survey().devices.size());
  });
}

int MXGetGPUMemoryInformation(int dev, int* free_mem, int* total_mem) {
  return guarded([&] {
    // A number that 32 bits cannot hold is given as their largest.
    const auto narrow = [](size_t bytes) { return static_cast<int>(std::min<size_t>(bytes, INT_MAX)); };
    const gpu::MemoryInformation memory = gpu::memory_information(dev);
    result_argument(free_mem, "free_mem") = narrow(memory.free_bytes);
    result_argument(total_mem, "total_mem") = narrow(memory.total_bytes);
  });
}

int MXGetGPUMemoryInformation64(int dev, uint64_t* free_mem, uint64_t* total_mem) {
  return guarded([&] {
    const gpu::MemoryInformation memory = gpu::memory_information(dev);
    result_argument(free_mem, "free_mem") = memory.free_bytes;
    result_argument(total_mem, "total_mem") = memory.total_bytes;
  });
}

int MXStorageEmptyCache(int dev_type, int dev_id) {
  return guarded([&] {
    Context::from_code(dev_type, dev_id);
    gpu::release_unused();
    release_spare_memory();
  });
}

int MXNotifyShutdown() {
  return guarded([] {
    deferred::finish_all();
    stop_workers();
    gpu::release_unused(true);
    release_spare_memory();
    gpu::synchronize();
  });
}

int EbbGetMemoryStatistics(EbbMemoryStatistics* out, size_t size) {
  return guarded([&] {
    require_pointer(out, "out");
    if (size == 0 || size % sizeof(uint64_t) != 0) {
      fail("argument 'size' is {}, but must be sizeof(EbbMemoryStatistics)", size);
    }
    const MemoryStatistics held = ledger::statistics();
    const EbbMemoryStatistics statistics = {
        .tensor_bytes = held.tensor_bytes,
        .peak_tensor_bytes = held.peak_tensor_bytes,
        .limit_bytes = held.limit,
        .weight_bytes = held[Use::weights],
        .packed_bytes = held[Use::packed],
        .activation_bytes = held[Use::activations],
        .array_bytes = held[Use::arrays] + held[Use::bindings],
        .metadata_bytes = held[Use::metadata],
        .live_handles = live_handles(),
        .cached_bytes = held[Use::cached],
        .gpu_bytes = gpu::memory_use().bytes,
        .peak_gpu_bytes = gpu::memory_use().peak_bytes,
    };
    std::memset(out, 0, size);
    std::memcpy(out, &statistics, std::min(size, sizeof statistics));
  });
}

int EbbSetMemoryLimit(uint64_t bytes) {
  return guarded([&] {
    // Otherwise the first predictor would see the variable as new, and undo this call.
    ledger::read_limit_from_environment();
    ledger::set_limit(bytes);
  });
}
