// Lends arrays to other libraries through DLPack, and borrows theirs.
#include <dlpack/dlpack.h>
#include <mxnet/c_api/exchange.h>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"

namespace ebb::capi {
namespace {

// kDLBool, which headers before DLPack 0.8 lack.
constexpr uint8_t boolean_code = 6;

struct TypeRow {
  DType dtype;
  uint8_t code;
  uint8_t bits;
};

// The first row of a type is the one that is lent. MXNet spells bool as in the last.
constexpr TypeRow type_rows[] = {
    {DType::float16, kDLFloat, 16},    {DType::float32, kDLFloat, 32}, {DType::float64, kDLFloat, 64},
    {DType::bfloat16, kDLBfloat, 16},  {DType::int8, kDLInt, 8},       {DType::int16, kDLInt, 16},
    {DType::int32, kDLInt, 32},        {DType::int64, kDLInt, 64},     {DType::uint8, kDLUInt, 8},
    {DType::uint16, kDLUInt, 16},      {DType::uint32, kDLUInt, 32},   {DType::uint64, kDLUInt, 64},
    {DType::boolean, boolean_code, 8}, {DType::boolean, kDLUInt, 1},
};

DLDataType to_dlpack(DType dtype) {
  for (const TypeRow& row : type_rows) {
    if (row.dtype == dtype) return {row.code, row.bits, 1};
  }
  fail("DLPack has no type {}", dtype);
}

DType from_dlpack(const DLDataType& type) {
  for (const TypeRow& row : type_rows) {
    if (row.code == type.code && row.bits == type.bits && type.lanes == 1) return row.dtype;
  }
  fail("the DLPack tensor has an unsupported type: code {}, {} bits, {} lanes", type.code, type.bits,
       type.lanes);
}

struct Lent {
  Tensor tensor;
  DLManagedTensor managed{.dl_tensor = {.device = {kDLCPU, 0}}};
};

DLManagedTensor* lend(Tensor tensor) {
  auto lent = std::make_unique<Lent>(std::move(tensor));
  Layout& layout = lent->tensor.layout;
  layout = Layout::row_major(layout);
  lent->managed.dl_tensor = {lent->tensor.data(),
                             {kDLCPU, 0},
                             layout.shape.rank(),
                             to_dlpack(layout.dtype),
                             layout.shape.data(),
                             layout.strides.data(),
                             0};
  lent->managed.manager_ctx = lent.get();
  lent->managed.deleter = [](DLManagedTensor* self) {
    guarded([&] {
      note_released(Released::object);
      delete static_cast<Lent*>(self->manager_ctx);
    });
  };
  return &lent.release()->managed;
}

// Gives the tensor back when the last array is gone. Until it is taken, the tensor stays the caller's.
class Borrowed {
 public:
  Borrowed() = default;
  ~Borrowed() {
    if (managed_ != nullptr && managed_->deleter != nullptr) managed_->deleter(managed_);
  }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  void take(DLManagedTensor& managed, bool transient) {
    managed_ = transient ? &copy_.emplace(managed) : &managed;
  }

 private:
  std::optional<DLManagedTensor> copy_;
  DLManagedTensor* managed_ = nullptr;
};

Layout layout_of(const DLTensor& tensor) {
  // Pinned memory is the host's too.
  constexpr int pinned_device = 3;
  const auto device = static_cast<int>(tensor.device.device_type);
  require(device == kDLCPU || device == pinned_device,
          "the DLPack tensor is on device type {}, but only the CPU is supported", device);
  require(tensor.ndim >= 0 && tensor.ndim <= limits::rank,
          "the DLPack tensor has {} dimensions, and the limit is {}", tensor.ndim, limits::rank);
  const auto rank = static_cast<size_t>(tensor.ndim);
  Shape shape;
  for (const int64_t dim : array_argument(tensor.shape, rank, "dlpack->shape")) shape.push_back(dim);
  require(shape.is_known(), "the DLPack tensor has a negative dimension");
  Layout layout = Layout::row_major({shape, from_dlpack(tensor.dtype)});
  if (tensor.strides == nullptr || shape.elements() == 0) return layout;
  for (size_t axis = 0; axis < rank; ++axis) {
    require(
        shape[axis] == 1 || tensor.strides[axis] == layout.strides[axis],
        "the DLPack tensor of shape {} is not dense and row-major: axis {} has stride {}. Make a contiguous "
        "copy first",
        shape, axis, tensor.strides[axis]);
  }
  return layout;
}

Handle borrow(DLManagedTensor& managed, bool transient) {
  const DLTensor& tensor = managed.dl_tensor;
  const Layout layout = layout_of(tensor);
  require(tensor.data != nullptr || layout.bytes() == 0, "the DLPack tensor has no data");
  std::byte* data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  require(reinterpret_cast<uintptr_t>(data) % size_of(layout.dtype) == 0,
          "the DLPack tensor's data is not aligned for {}", layout.dtype);
  const auto owner = std::make_shared<Borrowed>();
  Handle handle =
      issue_array(Array::wrap({std::make_shared<Storage>(data, layout.bytes(), owner), 0, layout}));
  owner->take(managed, transient);
  return handle;
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXNDArrayToDLPack(NDArrayHandle handle, DLManagedTensorHandle* out_dlpack) {
  return guarded([&] {
    auto& result = result_argument(out_dlpack, "out_dlpack");
    result = lend(array_argument(handle).expose());
  });
}

int MXNDArrayFromDLPack(DLManagedTensorHandle dlpack, NDArrayHandle* out_handle) {
  return MXNDArrayFromDLPackEx(dlpack, false, out_handle);
}

int MXNDArrayFromDLPackEx(DLManagedTensorHandle dlpack, bool transient_handle, NDArrayHandle* out_handle) {
  return guarded([&] {
    auto& handle = result_argument(out_handle, "out_handle");
    require_pointer(dlpack, "dlpack");
    handle = borrow(*static_cast<DLManagedTensor*>(dlpack), transient_handle);
  });
}

int MXNDArrayCallDLPackDeleter(DLManagedTensorHandle dlpack) {
  return guarded([&] {
    auto* managed = static_cast<DLManagedTensor*>(dlpack);
    if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
  });
}
