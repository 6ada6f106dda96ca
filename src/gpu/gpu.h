// One GPU: its memory, its compiled kernels, and the context that lives only while it has buffers.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "gpu/buffers.h"
#include "gpu/source.h"
#include "tensor/device.h"

namespace ebb::gpu {

// Thread-safe, and never destroyed.
class Gpu final : public Device, public GpuMemory {  // NOLINT(*-virtual-class-destructor)
 public:
  Gpu(int number, std::unique_ptr<Adapter> adapter);

  // The GPU on which an address lies.
  static Gpu& at(const void* address) { return static_cast<Gpu&>(Location::of(address).memory()); }

  const Adapter& adapter() const { return *adapter_; }

  // These two are in primitives.cpp.
  Arrangement arrange(const KernelRequest& request) const override;
  Kernel select(const KernelRequest& request) const override;
  void synchronize() const override;

  std::byte* allocate(size_t bytes, Use use) override;
  void release(std::byte* start) noexcept override;
  void write(std::byte* destination, const void* source, size_t bytes) override;
  void read(void* destination, const std::byte* source, size_t bytes) override;
  void zero(std::byte* start, size_t bytes) override;

  // Operands that the kernel does not read may be null, or left off the end.
  using Operands = SmallVector<const std::byte*, 16>;
  template <class Arguments>
  void launch(const Recipe& recipe, int64_t groups, const Arguments& arguments, const Operands& operands) {
    launch_with_bytes(recipe, groups, std::as_bytes(std::span(&arguments, 1)), operands);
  }

  bool use_libraries(FunctionRef<bool(VendorLibraries&, VendorLibraries::Resolve)> work);
  // What is known of a library's routine, for float32 and for float64.
  enum class Trust : uint8_t { unknown, trusted, refused };
  std::atomic<Trust>& trust(Routine routine, DType dtype) const {
    return trust_[static_cast<size_t>(routine)][dtype == DType::float64 ? 1 : 0];
  }

  size_t free_bytes();

  // Empties the cache, and closes the context if no buffer is left, unless a setting keeps it and `at_end` is
  // false.
  void release_unused(bool at_end) noexcept;
  // The same, if nothing has happened since the last call. Returns whether to call again.
  bool release_if_idle() noexcept;

 private:
  std::unique_lock<std::mutex> enter() const;
  Session& open();
  void close_if_unused(bool at_end) noexcept;
  void unload_programs() noexcept;
  Operand resolve(const std::byte* address) const;
  Program program_for(const Recipe& recipe);
  void launch_with_bytes(const Recipe& recipe, int64_t groups, std::span<const std::byte> arguments,
                         const Operands& operands);

  struct Hash {
    size_t operator()(const Recipe& recipe) const { return recipe.hash(); }
  };

  const std::unique_ptr<Adapter> adapter_;
  mutable std::atomic<Trust> trust_[routine_count][2]{};

  mutable std::mutex mutex_;  // guards the rest, and keeps the session to one call at a time
  std::unique_ptr<Session> session_;
  Buffers buffers_;
  std::unordered_map<Recipe, Program, Hash> programs_;
  bool keeps_context_ = false;
  bool was_used_ = false;
  unsigned looks_ = 0;
};

// Neither driver works in the child of a fork, which has none of its threads.
bool is_after_fork();
// Has release_if_idle() called on every GPU for as long as one wants it. False if no thread can be had.
bool watch_for_idleness() noexcept;

}  // namespace ebb::gpu
