// Each process's memory on NVIDIA cards, through NVML where the machine has it.
#pragma once

#include <map>
#include <vector>

namespace ebb::cli {

class GpuMeter {
 public:
  GpuMeter();
  GpuMeter(const GpuMeter&) = delete;
  GpuMeter& operator=(const GpuMeter&) = delete;
  ~GpuMeter();

  bool has_devices() const { return !devices_.empty(); }
  // Bytes by process, over all cards.
  std::map<int, double> read() const;

 private:
  struct Use;
  using List = int(void* device, unsigned* count, Use* uses);

  void* library_ = nullptr;
  std::vector<void*> devices_;
  std::vector<List*> lists_;
};

}  // namespace ebb::cli
