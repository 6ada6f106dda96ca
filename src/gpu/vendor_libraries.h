// The work that a driver's own libraries, cuBLAS and cuDNN, may take over.
#pragma once

#include <optional>

#include "base/function_ref.h"
#include "tensor/primitives.h"

namespace ebb::gpu {

enum class Routine : uint8_t { matmul, conv, conv_input_gradient, conv_weight_gradient };
inline constexpr size_t routine_count = 4;

// result = left * right for each of `batch` items. The result's rows are dense.
struct MatrixProduct {
  struct Factor {
    const std::byte* data;
    int64_t batch_stride;
    int64_t row_stride;
    int64_t column_stride;
  };

  DType dtype;
  int64_t batch;
  int64_t height;
  int64_t width;
  int64_t depth;
  Factor left;
  Factor right;
  std::byte* result;
};

// All three arrays are dense and channels-last. The routine says which is written.
struct Convolution {
  Routine routine;
  View input;
  View weight;
  View output;
  const primitive::Window& window;
  int64_t groups;
  std::span<std::byte> workspace;
};

// Each returns false, having changed nothing, for a problem that the library does not take.
class VendorLibraries {
 public:
  // Turns one of our addresses into the device's own.
  using Resolve = FunctionRef<void*(const std::byte* address)>;

  virtual bool multiply(const MatrixProduct& product, Resolve resolve) = 0;
  virtual bool convolve(const Convolution& convolution, Resolve resolve) = 0;

 protected:
  ~VendorLibraries() = default;
};

}  // namespace ebb::gpu
