// Matmul through cuBLAS, whose default mode keeps float32's full precision.
#include "base/error.h"
#include "gpu/cuda/libraries.h"

namespace ebb::gpu::cuda {
namespace {

void check(int status, const char* function) {
  if (status == 0) return;
  fail(status == blas_out_of_memory ? ErrorKind::out_of_memory : ErrorKind::general,
       "{} failed with status {}", function, status);
}

// How cuBLAS, which is column-major, reads the transpose of one of our matrices.
struct Reading {
  int operation;
  int leading;
};

std::optional<Reading> reading_of(const MatrixProduct::Factor& factor, int64_t rows, int64_t columns) {
  if (factor.batch_stride < 0) return std::nullopt;
  if ((columns == 1 || factor.column_stride == 1) && (rows == 1 || factor.row_stride >= columns)) {
    return Reading{blas_as_is, static_cast<int>(rows == 1 ? columns : factor.row_stride)};
  }
  if ((rows == 1 || factor.row_stride == 1) && (columns == 1 || factor.column_stride >= rows)) {
    return Reading{blas_transposed, static_cast<int>(columns == 1 ? rows : factor.column_stride)};
  }
  return std::nullopt;
}

}  // namespace

Blas::Blas(const BlasApi& api, Handle stream) : api_(api), handle_(nullptr, api.cublasDestroy_v2) {
  Handle handle = nullptr;
  check(api.cublasCreate_v2(&handle), "cublasCreate");
  handle_.reset(handle);
  check(api.cublasSetStream_v2(handle, stream), "cublasSetStream");
}

// The result's transpose is the product of the factors' transposes, in the other order.
bool Blas::multiply(const MatrixProduct& product, VendorLibraries::Resolve resolve) {
  const std::optional<Reading> left = reading_of(product.left, product.height, product.depth);
  const std::optional<Reading> right = reading_of(product.right, product.depth, product.width);
  if (!left || !right) return false;
  const auto call = [&]<class T>(auto gemm, T one) {
    const T zero = 0;
    const auto width = static_cast<int>(product.width);
    return gemm(handle_.get(), right->operation, left->operation, width, static_cast<int>(product.height),
                static_cast<int>(product.depth), &one, static_cast<const T*>(resolve(product.right.data)),
                right->leading, product.right.batch_stride, static_cast<const T*>(resolve(product.left.data)),
                left->leading, product.left.batch_stride, &zero, static_cast<T*>(resolve(product.result)),
                width, product.height * product.width, static_cast<int>(product.batch));
  };
  const int status = product.dtype == DType::float32 ? call(api_.cublasSgemmStridedBatched, 1.0F)
                                                     : call(api_.cublasDgemmStridedBatched, 1.0);
  if (status == blas_not_supported) return false;
  check(status, "cublasGemmStridedBatched");
  return true;
}

}  // namespace ebb::gpu::cuda
