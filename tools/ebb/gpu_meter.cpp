#include "ebb/gpu_meter.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>

namespace ebb::cli {

// nvmlProcessInfo_v2_t.
struct GpuMeter::Use {
  unsigned pid;
  uint64_t bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

namespace {

constexpr int success = 0;
constexpr int insufficient_size = 7;
constexpr uint64_t not_available = UINT64_MAX;

template <class Function>
Function* find(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

GpuMeter::GpuMeter() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return;
  auto* start = find<int()>(library, "nvmlInit_v2");
  auto* count_devices = find<int(unsigned*)>(library, "nvmlDeviceGetCount_v2");
  auto* get_device = find<int(unsigned, void**)>(library, "nvmlDeviceGetHandleByIndex_v2");
  if (start == nullptr || count_devices == nullptr || get_device == nullptr || start() != success) return;
  library_ = library;
  unsigned count = 0;
  if (count_devices(&count) != success) return;
  for (unsigned i = 0; i < count; ++i) {
    if (void* device = nullptr; get_device(i, &device) == success) devices_.push_back(device);
  }
  for (const char* name :
       {"nvmlDeviceGetComputeRunningProcesses_v2", "nvmlDeviceGetGraphicsRunningProcesses_v2"}) {
    if (List* list = find<List>(library, name)) lists_.push_back(list);
  }
}

GpuMeter::~GpuMeter() {
  if (auto* stop = library_ != nullptr ? find<int()>(library_, "nvmlShutdown") : nullptr) stop();
}

std::map<int, double> GpuMeter::read() const {
  std::map<int, double> totals;
  for (void* device : devices_) {
    // A process that both computes and draws is in both lists, with the same amount.
    std::map<int, uint64_t> on_device;
    for (List* list : lists_) {
      unsigned count = 64;
      std::vector<Use> uses(count);
      int status = list(device, &count, uses.data());
      if (status == insufficient_size) {
        uses.resize(count *= 2);
        status = list(device, &count, uses.data());
      }
      uses.resize(status == success ? std::min<size_t>(count, uses.size()) : 0);
      for (const Use& use : uses) {
        if (use.bytes != not_available) on_device[static_cast<int>(use.pid)] = use.bytes;
      }
    }
    for (const auto& [pid, bytes] : on_device) totals[pid] += static_cast<double>(bytes);
  }
  return totals;
}

}  // namespace ebb::cli
