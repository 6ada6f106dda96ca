// The driver interface over CUDA's driver API.
#include "gpu/driver.h"

#include <array>
#include <mutex>

#include "base/error.h"
#include "base/setting.h"
#include "gpu/cuda/compiler.h"
#include "gpu/cuda/libraries.h"
#include "gpu/cuda/search.h"
#include "gpu/kernels/arguments.h"

namespace ebb::gpu {
namespace {

using namespace cuda;

void check(const DriverApi& api, int status, const char* function) {
  if (status == 0) return;
  const char* cause = nullptr;
  api.cuGetErrorString(status, &cause);
  fail(status == driver_out_of_memory ? ErrorKind::out_of_memory : ErrorKind::general,
       "{} failed with CUDA error {}: {}", function, status, cause != nullptr ? cause : "unknown");
}

#define EBB_CUDA(function, ...) check(api_, api_.function(__VA_ARGS__), #function)

// An optional library, which is loaded when first asked for.
template <class Api>
class OnDemand {
 public:
  // The names are tried in turn.
  OnDemand(std::vector<std::string> names, const char* companion)
      : names_(std::move(names)), companion_(companion) {}

  const Api* get() const {
    const std::lock_guard lock(mutex_);
    for (; !api_ && tried_ < names_.size(); ++tried_) {
      try {
        api_.emplace(Api{open_nvidia(names_[tried_], companion_)});
      } catch (const Error&) {
        continue;
      }
    }
    return api_ ? &*api_ : nullptr;
  }

 private:
  std::vector<std::string> names_;
  const char* companion_;
  mutable std::mutex mutex_;
  mutable size_t tried_ = 0;
  mutable std::optional<Api> api_;
};

// What a session needs to know of its device.
struct Card {
  DriverApi api;
  int device;
  int architecture;
  Compiler compiler;
  OnDemand<BlasApi> blas;
  OnDemand<DnnApi> dnn;
};

// The context is private, rather than the primary one, so that it can be destroyed whatever else the process
// does with CUDA. It is current only within a call: the thread may be using another.
class CudaSession final : public Session, VendorLibraries {
 public:
  explicit CudaSession(const Card& card) : card_(card), api_(card.api) {
    EBB_CUDA(cuCtxCreate_v2, &context_, 0, card.device);
    const int status = api_.cuStreamCreate(&stream_, stream_non_blocking);
    Handle popped = nullptr;
    api_.cuCtxPopCurrent_v2(&popped);
    if (status != 0) api_.cuCtxDestroy_v2(context_);
    check(api_, status, "cuStreamCreate");
  }

  ~CudaSession() override {
    when_idle([&] {
      dnn_.reset();
      blas_.reset();
      api_.cuStreamDestroy_v2(stream_);
    });
    api_.cuCtxDestroy_v2(context_);
  }
  CudaSession(const CudaSession&) = delete;
  CudaSession& operator=(const CudaSession&) = delete;

  Buffer allocate(size_t bytes) override {
    const Current current(*this);
    Address address = 0;
    const int status = api_.cuMemAlloc_v2(&address, bytes);
    if (status == driver_out_of_memory) return 0;
    check(api_, status, "cuMemAlloc_v2");
    return address;
  }

  void release(Buffer buffer) noexcept override {
    when_idle([&] { api_.cuMemFree_v2(buffer); });
  }

  void unload(Program program) noexcept override {
    const std::unique_ptr<Module> module(reinterpret_cast<Module*>(program));
    when_idle([&] { api_.cuModuleUnload(module->handle); });
  }

  void write(Operand to, const void* source, size_t bytes) override {
    const Current current(*this);
    EBB_CUDA(cuMemcpyHtoDAsync_v2, to.buffer + to.offset, source, bytes, stream_);
    EBB_CUDA(cuStreamSynchronize, stream_);
  }

  void read(void* destination, Operand from, size_t bytes) override {
    const Current current(*this);
    EBB_CUDA(cuMemcpyDtoHAsync_v2, destination, from.buffer + from.offset, bytes, stream_);
    EBB_CUDA(cuStreamSynchronize, stream_);
  }

  void zero(Operand start, size_t bytes) override {
    const Current current(*this);
    EBB_CUDA(cuMemsetD8Async, start.buffer + start.offset, 0, bytes, stream_);
  }

  Program compile(const std::string& source, std::string& binary) override {
    binary = card_.compiler.compile(source, card_.architecture);
    return load_or_fail(binary);
  }

  Program load(const std::string& binary) override {
    try {
      return load_or_fail(binary);
    } catch (const Error&) {
      return 0;
    }
  }

  void launch(Program program, int64_t groups, std::span<const std::byte> arguments,
              std::span<const Operand> operands) override {
    SmallVector<void*, 32> parameters = {const_cast<std::byte*>(arguments.data())};
    for (const Operand& operand : operands) {
      parameters.push_back(const_cast<Buffer*>(&operand.buffer));
      parameters.push_back(const_cast<int64_t*>(&operand.offset));
    }
    const Current current(*this);
    EBB_CUDA(cuLaunchKernel, reinterpret_cast<Module*>(program)->function, static_cast<unsigned>(groups), 1,
             1, group_size, 1, 1, 0, stream_, parameters.data(), nullptr);
  }

  void fence() override {
    const Current current(*this);
    EBB_CUDA(cuStreamSynchronize, stream_);
  }

  std::optional<size_t> free_bytes() override {
    const Current current(*this);
    size_t free = 0;
    size_t total = 0;
    EBB_CUDA(cuMemGetInfo_v2, &free, &total);
    return free;
  }

  VendorLibraries* libraries() override { return this; }

 private:
  struct Module {
    Handle handle = nullptr;
    Handle function = nullptr;
  };

  class Current {
   public:
    explicit Current(const CudaSession& session) : api_(session.api_) {
      EBB_CUDA(cuCtxPushCurrent_v2, session.context_);
    }
    ~Current() {
      Handle popped = nullptr;
      api_.cuCtxPopCurrent_v2(&popped);
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    const DriverApi& api_;
  };

  // For giving things back, where errors can only be ignored. What a broken context keeps goes when it is
  // destroyed.
  void when_idle(FunctionRef<void()> action) noexcept {
    if (api_.cuCtxPushCurrent_v2(context_) != 0) return;
    api_.cuStreamSynchronize(stream_);
    action();
    Handle popped = nullptr;
    api_.cuCtxPopCurrent_v2(&popped);
  }

  Program load_or_fail(const std::string& binary) {
    const Current current(*this);
    auto module = std::make_unique<Module>();
    EBB_CUDA(cuModuleLoadData, &module->handle, binary.c_str());
    const int status = api_.cuModuleGetFunction(&module->function, module->handle, "run");
    if (status != 0) when_idle([&] { api_.cuModuleUnload(module->handle); });
    check(api_, status, "cuModuleGetFunction");
    return reinterpret_cast<Program>(module.release());
  }

  bool multiply(const MatrixProduct& product, Resolve resolve) override {
    const Current current(*this);
    if (!blas_) blas_.emplace(*card_.blas.get(), stream_);
    return blas_->multiply(product, resolve);
  }

  bool convolve(const Convolution& convolution, Resolve resolve) override {
    const Current current(*this);
    if (!dnn_) dnn_.emplace(*card_.dnn.get(), stream_);
    return dnn_->convolve(convolution, resolve);
  }

  const Card& card_;
  const DriverApi& api_;
  Handle context_ = nullptr;
  Handle stream_ = nullptr;
  std::optional<Blas> blas_;
  std::optional<Dnn> dnn_;
};

// A driver runs what the toolkits up to its own major version make.
std::vector<int> usable_majors(int driver_version) {
  return driver_version >= 13000 ? std::vector{13, 12} : std::vector{12};
}

Compiler find_compiler(int driver_version, int architecture) {
  for (const int major : usable_majors(driver_version)) {
    try {
      if (Compiler compiler(major); compiler.can_target(architecture)) return compiler;
    } catch (const Error&) {
      continue;
    }
  }
  fail(
      "there is a GPU (sm_{}), but no NVRTC that can compile for it. Install NVIDIA's toolkit, or run 'pip "
      "install nvidia-cuda-nvrtc-cu12'",
      architecture);
}

int architecture_of(const DriverApi& api, int device) {
  int major = 0;
  int minor = 0;
  check(api, api.cuDeviceGetAttribute(&major, capability_major, device), "cuDeviceGetAttribute");
  check(api, api.cuDeviceGetAttribute(&minor, capability_minor, device), "cuDeviceGetAttribute");
  return 10 * major + minor;
}

std::vector<std::string> blas_names(int driver_version) {
  std::vector<std::string> names;
  for (const int major : usable_majors(driver_version)) names.push_back(text("libcublas.so.{}", major));
  return names;
}

class CudaAdapter final : public Adapter {
 public:
  CudaAdapter(const DriverApi& api, int version, int device)
      : card_{api,
              device,
              architecture_of(api, device),
              find_compiler(version, architecture_of(api, device)),
              {blas_names(version), "libcublasLt.so."},
              {{"libcudnn.so.9"}, nullptr}},
        uses_libraries_(flag_setting("EBB_GPU_LIBRARIES", true)) {
    std::array<char, 256> name{};
    check(api, api.cuDeviceGetName(name.data(), name.size() - 1, device), "cuDeviceGetName");
    description = {"CUDA", name.data(), text("{} for sm_{}", card_.compiler.name(), card_.architecture)};
    check(api, api.cuDeviceTotalMem_v2(&description.bytes, device), "cuDeviceTotalMem_v2");
  }

  std::unique_ptr<Session> open() const override { return std::make_unique<CudaSession>(card_); }

  // cuDNN loads cuBLAS's libraries by name, and finds them only if they are already open.
  bool offers(Routine routine) const override {
    if (!uses_libraries_) return false;
    const bool has_blas = card_.blas.get() != nullptr;
    return routine == Routine::matmul ? has_blas : card_.dnn.get() != nullptr;
  }

 private:
  Card card_;
  bool uses_libraries_;
};

}  // namespace

Adapters find_cuda_devices() {
  const DriverApi api{SharedLibrary::open("libcuda.so.1")};
  int version = 0;
  check(api, api.cuDriverGetVersion(&version), "cuDriverGetVersion");
  require(version >= 12000, "NVIDIA's driver is for CUDA {}.{}, but must be for 12 or later", version / 1000,
          version % 1000 / 10);
  check(api, api.cuInit(0), "cuInit");
  int count = 0;
  check(api, api.cuDeviceGetCount(&count), "cuDeviceGetCount");
  require(count > 0, "NVIDIA's driver finds no device");
  Adapters adapters;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    check(api, api.cuDeviceGet(&device, ordinal), "cuDeviceGet");
    adapters.push_back(std::make_unique<CudaAdapter>(api, version, device));
  }
  return adapters;
}

}  // namespace ebb::gpu
