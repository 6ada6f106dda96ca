#include "memory/location.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "memory/block.h"

namespace ebb {
namespace {

constinit std::array<GpuMemory*, most_gpus> gpus{};

constexpr uint64_t low_bits(uint64_t word, int count) { return word & ((uint64_t{1} << count) - 1); }

}  // namespace

GpuAddress GpuAddress::of(const void* address) {
  const auto word = reinterpret_cast<uintptr_t>(address);
  return {static_cast<int>(low_bits(word >> (offset_bits + buffer_bits), gpu_bits)),
          static_cast<uint32_t>(low_bits(word >> offset_bits, buffer_bits)), low_bits(word, offset_bits)};
}

std::byte* GpuAddress::pointer() const {
  const uint64_t number = static_cast<uint64_t>(gpu) << buffer_bits | buffer;
  return reinterpret_cast<std::byte*>(mark | number << offset_bits | offset);
}

GpuMemory& Location::memory() const { return *gpus[gpu]; }

void register_gpu(int number, GpuMemory& memory) { gpus[number] = &memory; }

void transfer(void* destination, const void* source, size_t bytes) {
  if (bytes == 0) return;
  const Location to = Location::of(destination);
  const Location from = Location::of(source);
  auto* target = static_cast<std::byte*>(destination);
  const auto* origin = static_cast<const std::byte*>(source);
  if (to.is_host() && from.is_host()) {
    std::memcpy(target, origin, bytes);
  } else if (from.is_host()) {
    to.memory().write(target, origin, bytes);
  } else if (to.is_host()) {
    from.memory().read(target, origin, bytes);
  } else {
    const Block stage(std::min(bytes, size_t{16} << 20), Use::arrays);
    for (size_t done = 0; done < bytes; done += stage.size()) {
      const size_t part = std::min(stage.size(), bytes - done);
      from.memory().read(stage.data(), origin + done, part);
      to.memory().write(target + done, stage.data(), part);
    }
  }
}

}  // namespace ebb
