// Where memory lies: on the host, or on one of the GPUs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "memory/ledger.h"

namespace ebb {

// A GPU's memory has addresses of the library's own making, since OpenCL has none to give. They support
// arithmetic within a buffer, so views, plans and arenas need not know where they lie. No processor accepts
// one as a pointer.
struct GpuAddress {
  static constexpr int offset_bits = 38;
  static constexpr int buffer_bits = 20;
  static constexpr int gpu_bits = 4;
  static constexpr uint64_t mark = uint64_t{1} << (offset_bits + buffer_bits + gpu_bits);

  static bool is_one(const void* address) { return (reinterpret_cast<uintptr_t>(address) & mark) != 0; }
  static GpuAddress of(const void* address);
  std::byte* pointer() const;

  int gpu = 0;
  uint32_t buffer = 0;
  uint64_t offset = 0;
};

inline constexpr int most_gpus = 1 << GpuAddress::gpu_bits;

// What each GPU offers to the layers that only hold and move bytes. Calls take effect in their order.
class GpuMemory {
 public:
  // These two keep the ledger. The first fails as Block's constructor does.
  virtual std::byte* allocate(size_t bytes, Use use) = 0;
  virtual void release(std::byte* start) noexcept = 0;

  // These two are done with the host's memory when they return.
  virtual void write(std::byte* destination, const void* source, size_t bytes) = 0;
  virtual void read(void* destination, const std::byte* source, size_t bytes) = 0;
  virtual void zero(std::byte* start, size_t bytes) = 0;

 protected:
  ~GpuMemory() = default;
};

struct Location {
  int8_t gpu = -1;  // negative for the host

  static Location of(const void* address) {
    return GpuAddress::is_one(address) ? Location{static_cast<int8_t>(GpuAddress::of(address).gpu)}
                                       : Location();
  }
  bool is_host() const { return gpu < 0; }
  // For a GPU that has been registered.
  GpuMemory& memory() const;
  bool operator==(const Location&) const = default;
};

// `memory` is never destroyed.
void register_gpu(int number, GpuMemory& memory);

// As memcpy, between any two locations.
void transfer(void* destination, const void* source, size_t bytes);

}  // namespace ebb
