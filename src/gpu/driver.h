// The little that the GPU device needs of CUDA or of OpenCL.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/vendor_libraries.h"

namespace ebb::gpu {

// The driver's own handles. 0 is none.
using Buffer = uint64_t;
using Program = uint64_t;

struct Operand {
  Buffer buffer;
  int64_t offset;
};

// A private context with one ordered stream. Calls come from any thread, one at a time, and throw an Error
// that names the driver's function. The owner gives back all buffers and programs before it destroys this.
class Session {
 public:
  virtual ~Session() = default;

  // 0 if the device has no room.
  virtual Buffer allocate(size_t bytes) = 0;
  // Both wait for the stream first.
  virtual void release(Buffer buffer) noexcept = 0;
  virtual void unload(Program program) noexcept = 0;

  // Both are done with the host's memory when they return.
  virtual void write(Operand destination, const void* source, size_t bytes) = 0;
  virtual void read(void* destination, Operand source, size_t bytes) = 0;
  virtual void zero(Operand start, size_t bytes) = 0;

  // The source has one kernel, named "run". `binary` is given what load() takes, or nothing.
  virtual Program compile(const std::string& source, std::string& binary) = 0;
  // 0 if the driver refuses the binary.
  virtual Program load(const std::string& binary) = 0;
  // Runs groups of group_size threads. The kernel takes the arguments, and then a buffer and an offset for
  // each operand.
  virtual void launch(Program program, int64_t groups, std::span<const std::byte> arguments,
                      std::span<const Operand> operands) = 0;
  virtual void fence() = 0;

  // Empty if the driver does not tell.
  virtual std::optional<size_t> free_bytes() = 0;
  // Null if the driver has none.
  virtual VendorLibraries* libraries() { return nullptr; }
};

struct Description {
  std::string driver;  // "CUDA" or "OpenCL"
  std::string name;
  std::string compiler;  // with the name, all that a compiled kernel depends on beside its source
  size_t bytes = 0;
  bool has_float64 = true;
};

// A device that has been found. That takes none of its memory.
class Adapter {
 public:
  virtual ~Adapter() = default;
  virtual std::unique_ptr<Session> open() const = 0;
  // Whether the library for it is installed.
  virtual bool offers(Routine /*routine*/) const { return false; }

  Description description;
};

using Adapters = std::vector<std::unique_ptr<Adapter>>;

// Each gives at least one device, or fails with what is missing.
Adapters find_cuda_devices();
Adapters find_opencl_devices(bool processors_too);

}  // namespace ebb::gpu
