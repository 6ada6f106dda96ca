#include "gpu/gpu.h"

#include "base/error.h"
#include "base/setting.h"
#include "gpu/disk_cache.h"

namespace ebb::gpu {
namespace {

constexpr size_t most_programs = 512;
// The recent peak is that of the last one or two such periods.
constexpr unsigned looks_in_period = 10;

}  // namespace

Gpu::Gpu(int number, std::unique_ptr<Adapter> adapter)
    : Device(Location{static_cast<int8_t>(number)}), adapter_(std::move(adapter)) {}

std::unique_lock<std::mutex> Gpu::enter() const {
  require(!is_after_fork(),
          "a GPU cannot be used in a process that was forked after its driver was loaded. Start the process "
          "afresh, as multiprocessing's 'spawn' does");
  return std::unique_lock(mutex_);
}

Session& Gpu::open() {
  if (!session_) {
    keeps_context_ = flag_setting("EBB_GPU_KEEP_CONTEXT", false);
    session_ = adapter_->open();
  }
  was_used_ = true;
  return *session_;
}

void Gpu::unload_programs() noexcept {
  for (const auto& [recipe, program] : programs_) session_->unload(program);
  programs_ = decltype(programs_)();
}

void Gpu::close_if_unused(bool at_end) noexcept {
  if (!session_) return;
  buffers_.empty_cache(*session_);
  buffers_.age(*session_);
  if (buffers_.has_live()) return;
  buffers_ = Buffers();
  if (keeps_context_ && !at_end) return;
  unload_programs();
  session_.reset();
}

void Gpu::release_unused(bool at_end) noexcept {
  const std::lock_guard lock(mutex_);
  close_if_unused(at_end);
}

bool Gpu::release_if_idle() noexcept {
  const std::lock_guard lock(mutex_);
  if (!session_ || !std::exchange(was_used_, false)) {
    close_if_unused(false);
    return false;
  }
  if (++looks_ % looks_in_period == 0) buffers_.age(*session_);
  return true;
}

void Gpu::synchronize() const {
  if (is_after_fork()) return;
  const std::lock_guard lock(mutex_);
  if (session_) session_->fence();
}

std::byte* Gpu::allocate(size_t bytes, Use use) {
  const auto lock = enter();
  try {
    return GpuAddress{location().gpu, buffers_.take(open(), bytes, use)}.pointer();
  } catch (Error& error) {
    if (!buffers_.has_live()) close_if_unused(false);
    error.locate(text("gpu({})", location().gpu));
    throw;
  }
}

void Gpu::release(std::byte* start) noexcept {
  if (is_after_fork()) return;  // the buffer is the parent's
  std::unique_lock lock(mutex_);
  buffers_.give(open(), GpuAddress::of(start).buffer);
  if (buffers_.has_live() && buffers_.cached_bytes() == 0) return;
  lock.unlock();
  if (!watch_for_idleness()) release_unused(false);
}

Operand Gpu::resolve(const std::byte* address) const {
  require(Location::of(address) == location(), "an operand is on another device than its kernel");
  const GpuAddress parts = GpuAddress::of(address);
  return {buffers_[parts.buffer], static_cast<int64_t>(parts.offset)};
}

void Gpu::write(std::byte* destination, const void* source, size_t bytes) {
  const auto lock = enter();
  open().write(resolve(destination), source, bytes);
}

void Gpu::read(void* destination, const std::byte* source, size_t bytes) {
  const auto lock = enter();
  open().read(destination, resolve(source), bytes);
}

void Gpu::zero(std::byte* start, size_t bytes) {
  const auto lock = enter();
  open().zero(resolve(start), bytes);
}

Program Gpu::program_for(const Recipe& recipe) {
  if (const auto found = programs_.find(recipe); found != programs_.end()) return found->second;
  if (programs_.size() == most_programs) unload_programs();
  const Description& device = adapter_->description;
  const std::string source = source_of(recipe);
  const std::string key = text("{}\n{}\n{}", device.name, device.compiler, source);
  const DiskCache cache(DiskCache::usual_folder());
  std::string binary = cache.find(key);
  Program program = binary.empty() ? 0 : session_->load(binary);
  const bool is_new = program == 0;
  if (is_new) program = session_->compile(source, binary);
  try {
    if (is_new) cache.store(key, binary);
    programs_.emplace(recipe, program);
  } catch (...) {
    session_->unload(program);
    throw;
  }
  return program;
}

void Gpu::launch_with_bytes(const Recipe& recipe, int64_t groups, std::span<const std::byte> arguments,
                            const Operands& operands) {
  if (groups == 0) return;
  const auto lock = enter();
  SmallVector<Operand, 16> resolved(recipe.operand_count(), resolve(operands[0]));
  for (size_t i = 1; i < std::min(operands.size(), resolved.size()); ++i) {
    if (operands[i] != nullptr) resolved[i] = resolve(operands[i]);
  }
  open().launch(program_for(recipe), groups, arguments, resolved);
}

bool Gpu::use_libraries(FunctionRef<bool(VendorLibraries&, VendorLibraries::Resolve)> work) {
  const auto lock = enter();
  VendorLibraries* libraries = open().libraries();
  return libraries != nullptr && work(*libraries, [&](const std::byte* address) {
           const Operand operand = resolve(address);
           return reinterpret_cast<void*>(operand.buffer + operand.offset);
         });
}

size_t Gpu::free_bytes() {
  const auto lock = enter();
  const bool was_open = session_ != nullptr;
  const size_t total = adapter_->description.bytes;
  const std::optional<size_t> told = was_open ? session_->free_bytes() : adapter_->open()->free_bytes();
  return told.value_or(total - std::min(total, buffers_.bytes()));
}

}  // namespace ebb::gpu
