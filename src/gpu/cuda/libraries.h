// cuBLAS and cuDNN within one context, which must be current for every call, destructors included.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "gpu/cuda/api.h"
#include "gpu/vendor_libraries.h"

namespace ebb::gpu::cuda {

using Owned = std::unique_ptr<void, int (*)(Handle)>;

class Blas {
 public:
  Blas(const BlasApi& api, Handle stream);
  bool multiply(const MatrixProduct& product, VendorLibraries::Resolve resolve);

 private:
  const BlasApi& api_;
  Owned handle_;
};

class Dnn {
 public:
  Dnn(const DnnApi& api, Handle stream);
  bool convolve(const Convolution& convolution, VendorLibraries::Resolve resolve);

 private:
  struct Pass;

  // Returns false if the status only says that the problem is not supported.
  bool check(int status, const char* function) const;
  Owned make(int (*create)(Handle*), int (*destroy)(Handle)) const;
  bool describe(const Convolution& convolution);
  std::optional<int> choose_algorithm(const Pass& pass, size_t workspace_bytes) const;

  const DnnApi& api_;
  Owned handle_;
  Owned input_;
  Owned weight_;
  Owned output_;
  Owned convolution_;
  std::map<std::vector<int64_t>, std::optional<int>> algorithms_;  // by all that describes a problem
};

}  // namespace ebb::gpu::cuda
