#include "cpu/device.h"

#include "base/error.h"
#include "cpu/primitives.h"

namespace ebb {
namespace {

template <class Kind>
concept HasKernel = requires(const Kind& kind, const KernelRequest& request) { cpu::select(kind, request); };

class CpuDevice final : public Device {
 public:
  constexpr CpuDevice() = default;

  Arrangement arrange(const KernelRequest& request) const override {
    return request.primitive.visit([&]<class Kind>(const Kind& kind) -> Arrangement {
      if constexpr (HasKernel<Kind>) return cpu::arrange(kind, request);
      fail("a view has no kernel");
    });
  }

  Kernel select(const KernelRequest& request) const override {
    return request.primitive.visit([&]<class Kind>(const Kind& kind) -> Kernel {
      if constexpr (HasKernel<Kind>) return cpu::select(kind, request);
      fail("a view has no kernel");
    });
  }
};

constinit const CpuDevice device;

}  // namespace

const Device& cpu_device() { return device; }

}  // namespace ebb
