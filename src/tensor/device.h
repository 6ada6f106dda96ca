// What a device offers: for each primitive, the layouts that it wants and a kernel.
#pragma once

#include <array>

#include "memory/location.h"
#include "tensor/primitive.h"

namespace ebb {

// The layouts that a device wants for one use of a primitive. The caller copies inputs that lack them.
struct Arrangement {
  SmallVector<Order, 6> inputs;  // inputs past the end of this list may have any order
  // For the first output; further ones are row-major. With Order::any the kernel writes to any strides,
  // and the caller nests the axes as in the first input that has the output's rank and is not broadcast.
  Order output = Order::row_major;
  // Bit i says that the first output may be the very memory of input i, when their layouts are equal.
  uint32_t overwritable = 0;

  Order input(size_t index) const { return index < inputs.size() ? inputs[index] : Order::any; }
};

struct KernelRequest {
  const Primitive& primitive;
  LayoutList inputs;
  LayoutList outputs;  // empty when asking for an arrangement
  // Bit i says that input i is the same on every run, so packing it is paid once.
  uint32_t constant_inputs = 0;
};

struct Kernel;

struct KernelCall {
  const Primitive& primitive;
  const Kernel& kernel;
  std::span<const View> inputs;
  std::span<const View> outputs;
  std::byte* scratch = nullptr;       // kernel.scratch_bytes, aligned to 64 bytes
  const std::byte* packed = nullptr;  // what kernel.packing.pack wrote, aligned to 64 bytes
};

// A rearrangement of one input that a kernel reads instead of the input itself. The caller keeps it when
// the input is constant, and otherwise redoes it before each run. Over all shapes of the other inputs, a
// device asks for at most two formats of one weight.
struct Packing {
  int input = -1;       // -1 for none
  uint64_t format = 0;  // with the input's layout, this identifies the bytes that pack() writes
  size_t bytes = 0;
  void (*pack)(const Primitive& primitive, const Kernel& kernel, const View& source,
               std::byte* packed) = nullptr;
};

// A kernel never allocates on its device. It is not run when all its outputs are empty, but its inputs may be
// empty.
struct Kernel {
  const char* name = "";
  void (*run)(const KernelCall& call) = nullptr;
  // For a tuned kernel, the plain one that it must agree with. It needs no scratch and no packing.
  void (*reference)(const KernelCall& call) = nullptr;
  size_t scratch_bytes = 0;
  Packing packing{};
  std::array<int32_t, 8> tuning{};  // whatever select() wants run() to know, such as block sizes
};

class Device {
 public:
  // Where its kernels' operands, scratch and packed inputs must lie.
  Location location() const { return location_; }
  // Waits for the kernels that have been launched.
  virtual void synchronize() const {}

  // These two run for every step of every new shape, so they take well under a microsecond.
  virtual Arrangement arrange(const KernelRequest& request) const = 0;
  // The layouts satisfy what arrange() asked for.
  virtual Kernel select(const KernelRequest& request) const = 0;

 protected:
  constexpr explicit Device(Location location = {}) : location_(location) {}
  ~Device() = default;

 private:
  Location location_;
};

// The dense layout that an arrangement gives to output `index`.
Layout output_layout(const Arrangement& arrangement, size_t index, const TensorType& type, LayoutList inputs);

// The dense layout to copy an input to, when it lacks `order`.
Layout layout_in_order(const TensorType& type, Order order);

}  // namespace ebb
