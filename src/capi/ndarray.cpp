// The functions that make, describe, view and copy arrays.
#include <mxnet/c_api/ndarray.h>
#include <mxnet/c_api/sparse.h>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "gpu/devices.h"
#include "ops/numpy_mode.h"
#include "runtime/deferred.h"
#include "runtime/history.h"
#include "runtime/sparse_buffer.h"
#include "trace/devices.h"

using namespace ebb;
using namespace ebb::capi;

namespace {

template <class Integer>
Dims dims_argument(const Integer* dims, int64_t rank, std::string_view argument) {
  require(rank >= 0 && rank <= limits::rank, "argument 'ndim' is {}, but must be from 0 to {}", rank,
          limits::rank);
  const auto given = array_argument(dims, static_cast<size_t>(rank), argument);
  return {given.begin(), given.end()};
}

int give_array(NDArrayHandle* out, FunctionRef<Array()> make, Caller caller = {}) {
  return guarded(caller, [&] {
    Handle& result = result_argument(out, "out");
    result = issue_array(make());
  });
}

template <class Integer>
int create(const Integer* shape, int64_t rank, int dev_type, int dev_id, int dtype, NDArrayHandle* out) {
  return give_array(out, [&] {
    return Array::zeros({dims_argument(shape, rank, "shape"), dtype_from_code(dtype)},
                        Context::from_code(dev_type, dev_id));
  });
}

template <class Integer>
int create_sparse(int storage, const Integer* shape, int64_t rank, int dev_type, int dev_id, int dtype,
                  uint32_t list_count, const int* list_types, NDArrayHandle* out) {
  return give_array(out, [&] {
    Array array = Array::zeros({dims_argument(shape, rank, "shape"), dtype_from_code(dtype)},
                               Context::from_code(dev_type, dev_id), storage_type_from_code(storage));
    require(list_count == 0 || list_count == static_cast<uint32_t>(storage),
            "argument 'num_aux' is {}, but {} storage has {} auxiliary arrays", list_count, array.storage(),
            storage);
    size_t list = 0;
    for (const int code : array_argument(list_types, list_count, "aux_type")) {
      array.sparse_buffer().set_list_type(list++, dtype_from_code(code));
    }
    return array;
  });
}

SparseTensor parts_of(const Array& array) {
  array.raise_failure();
  return array.sparse_buffer().parts();
}

int rank_for_caller(const Array& array) { return array ? array.shape().rank() : numpy_shapes() ? -1 : 0; }

// What the codes of the operator Reshape make of the array's shape.
Shape decode_shape(const Array& array, const Dims& codes, bool reverse) {
  if (std::ranges::all_of(codes, [](int64_t code) { return code > 0; })) return codes;
  const Operation reshape(*find_operator("Reshape"),
                          {{"shape", to_string(codes)}, {"reverse", reverse ? "1" : "0"}}, 1);
  const TypeTracer tracer;
  const Value input(array.type(), 0);
  return reshape.lower({{&input, 1}})[0].shape();
}

template <class Integer>
int reshape_view(NDArrayHandle handle, int rank, const Integer* dims, bool reverse, NDArrayHandle* out) {
  return give_array(out, [&] {
    const Array array = array_argument(handle);
    const Shape shape = decode_shape(array, dims_argument(dims, rank, "dims"), reverse);
    // MXNet quirk: outside NumPy's mode, a view may leave out the last elements.
    require(!numpy_shapes() || shape.elements() == array.shape().elements(),
            "shape {} cannot be viewed as {}, which has another number of elements", array.shape(), shape);
    return autograd::reshaped_view(array, shape);
  });
}

void require_size(const Array& array, size_t size) {
  if (std::cmp_not_equal(size, array.shape().elements())) {
    fail("argument 'size' is {}, but the array has {} elements, in shape {}", size, array.shape().elements(),
         array.shape());
  }
}

}  // namespace

int MXNDArrayCreateNone(NDArrayHandle* out) {
  return give_array(out, [] { return Array(); });
}

int MXNDArrayCreate(const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id, int /*delay_alloc*/,
                    NDArrayHandle* out) {
  return create(shape, ndim, dev_type, dev_id, static_cast<int>(DType::float32), out);
}

int MXNDArrayCreateEx(const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id, int /*delay_alloc*/,
                      int dtype, NDArrayHandle* out) {
  return create(shape, ndim, dev_type, dev_id, dtype, out);
}

int MXNDArrayCreateEx64(const int64_t* shape, int ndim, int dev_type, int dev_id, int /*delay_alloc*/,
                        int dtype, NDArrayHandle* out) {
  return create(shape, ndim, dev_type, dev_id, dtype, out);
}

int MXNDArrayCreateSparseEx(int storage_type, const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id,
                            int /*delay_alloc*/, int dtype, uint32_t num_aux, int* aux_type,
                            uint32_t* /*aux_ndims*/, const uint32_t* /*aux_shape*/, NDArrayHandle* out) {
  return create_sparse(storage_type, shape, ndim, dev_type, dev_id, dtype, num_aux, aux_type, out);
}

int MXNDArrayCreateSparseEx64(int storage_type, const int64_t* shape, int ndim, int dev_type, int dev_id,
                              int /*delay_alloc*/, int dtype, uint32_t num_aux, int* aux_type,
                              int* /*aux_ndims*/, const int64_t* /*aux_shape*/, NDArrayHandle* out) {
  return create_sparse(storage_type, shape, ndim, dev_type, dev_id, dtype, num_aux, aux_type, out);
}

int MXShallowCopyNDArray(NDArrayHandle src, NDArrayHandle* out) {
  return give_array(out, [&] { return array_or_none(src, "src"); });
}

int MXNDArrayFree(NDArrayHandle handle) {
  return guarded([&] {
    // Front ends wrap a null handle before they fill it, and free it if that fails.
    if (handle != nullptr) free_handle(ArrayObject::kind, handle);
  });
}

int MXNDArrayGetShape(NDArrayHandle handle, uint32_t* out_dim, const uint32_t** out_pdata) {
  return guarded([&] {
    const auto object = find<ArrayObject>(handle);
    const std::span<const int> dims = object->dims32();
    result_argument(out_pdata, "out_pdata") = reinterpret_cast<const uint32_t*>(dims.data());
    result_argument(out_dim, "out_dim") = static_cast<uint32_t>(dims.size());
  });
}

int MXNDArrayGetShapeEx(NDArrayHandle handle, int* out_dim, const int** out_pdata) {
  return guarded([&] {
    const auto object = find<ArrayObject>(handle);
    result_argument(out_pdata, "out_pdata") = object->dims32().data();
    result_argument(out_dim, "out_dim") = rank_for_caller(object->get());
  });
}

int MXNDArrayGetShapeEx64(NDArrayHandle handle, int* out_dim, const int64_t** out_pdata) {
  return guarded([&] {
    const auto object = find<ArrayObject>(handle);
    result_argument(out_pdata, "out_pdata") = object->dims64().data();
    result_argument(out_dim, "out_dim") = rank_for_caller(object->get());
  });
}

int MXNDArrayGetDType(NDArrayHandle handle, int* out_dtype) {
  return guarded(
      [&] { result_argument(out_dtype, "out_dtype") = static_cast<int>(array_or_none(handle).dtype()); });
}

int MXNDArrayGetStorageType(NDArrayHandle handle, int* out_storage_type) {
  return guarded([&] {
    const Array array = array_or_none(handle);
    result_argument(out_storage_type, "out_storage_type") = array ? static_cast<int>(array.storage()) : -1;
  });
}

int MXNDArrayGetContext(NDArrayHandle handle, int* out_dev_type, int* out_dev_id) {
  return guarded([&] {
    const Array array = array_or_none(handle);
    int& type = result_argument(out_dev_type, "out_dev_type");
    int& id = result_argument(out_dev_id, "out_dev_id");
    type = array ? static_cast<int>(array.context().kind) : 0;
    id = array.context().id;
  });
}

int MXNDArrayGetData(NDArrayHandle handle, void** out_pdata) {
  return guarded([&] {
    void*& result = result_argument(out_pdata, "out_pdata");
    const Array array = array_or_none(handle);
    if (array.is_sparse()) {
      array.raise_failure();
      result = array.sparse_buffer().expose_values().data();
    } else {
      result = array ? array.expose().data() : nullptr;
    }
  });
}

int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle* out) {
  return give_array(out, [&] {
    Array array = array_or_none(handle);
    array.history = {};
    return array.is_sparse() ? Array(parts_of(array).values, array.context()) : array;
  });
}

int MXNDArrayGetAuxNDArray(NDArrayHandle handle, uint32_t i, NDArrayHandle* out) {
  return give_array(out, [&] {
    const Array array = array_argument(handle);
    return Array(parts_of(array).list(i), array.context());
  });
}

int MXNDArrayGetAuxType(NDArrayHandle handle, uint32_t i, int* out_type) {
  return guarded([&] {
    result_argument(out_type, "out_type") =
        static_cast<int>(array_argument(handle).sparse_buffer().parts().list(i).dtype());
  });
}

int MXNDArrayDetach(NDArrayHandle handle, NDArrayHandle* out) {
  return give_array(out, [&] {
    Array array = array_or_none(handle);
    array.history = {};
    return array;
  });
}

int MXNDArraySlice(NDArrayHandle handle, uint32_t slice_begin, uint32_t slice_end, NDArrayHandle* out) {
  return MXNDArraySlice64(handle, slice_begin, slice_end, out);
}

int MXNDArraySlice64(NDArrayHandle handle, int64_t slice_begin, int64_t slice_end, NDArrayHandle* out) {
  return give_array(out, [&] { return autograd::rows_view(array_argument(handle), slice_begin, slice_end); });
}

int MXNDArrayAt(NDArrayHandle handle, uint32_t idx, NDArrayHandle* out) {
  return MXNDArrayAt64(handle, idx, out);
}

int MXNDArrayAt64(NDArrayHandle handle, int64_t idx, NDArrayHandle* out) {
  return give_array(out, [&] {
    const Array array = array_argument(handle);
    const Shape& shape = array.shape();
    if (shape.rank() == 0 || idx < 0 || idx >= shape[0]) {
      fail(ErrorKind::index, "index {} is outside the rows of shape {}", idx, shape);
    }
    Array row = autograd::rows_view(array, idx, idx + 1);
    if (shape.rank() == 1 && !numpy_shapes()) return row;
    return autograd::reshaped_view(row, Dims(shape.begin() + 1, shape.end()));
  });
}

int MXNDArrayReshape(NDArrayHandle handle, int ndim, int* dims, NDArrayHandle* out) {
  return reshape_view(handle, ndim, dims, false, out);
}

int MXNDArrayReshape64(NDArrayHandle handle, int ndim, dim_t* dims, bool reverse, NDArrayHandle* out) {
  return reshape_view(handle, ndim, dims, reverse, out);
}

int MXNDArraySyncCopyFromCPU(NDArrayHandle handle, const void* data, size_t size) {
  return guarded([&] {
    const Array array = array_argument(handle);
    require_size(array, size);
    const auto source = array_argument(static_cast<const std::byte*>(data), array.type().bytes(), "data");
    if (source.empty()) return;
    const auto fill = [&](std::byte* elements) { transfer(elements, source.data(), source.size()); };
    array.is_sparse() ? array.update(true, fill) : array.update_in_place(true, fill);
  });
}

int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void* data, size_t size) {
  return guarded([&] {
    const Array array = array_argument(handle);
    require_size(array, size);
    const auto destination = array_argument(static_cast<std::byte*>(data), array.type().bytes(), "data");
    // A kernel may assume that elements are aligned, which the caller's memory need not be.
    if (reinterpret_cast<uintptr_t>(data) % size_of(array.dtype()) != 0) {
      std::copy_n(array.read_to_host().data(), destination.size(), destination.data());
      return;
    }
    const Layout layout = Layout::row_major(array.type());
    copy(array.read().view(), {destination.data(), &layout});
  });
}

int MXNDArraySyncCopyFromNDArray(NDArrayHandle handle_dst, NDArrayHandle handle_src, int i) {
  return guarded([&] {
    const Array destination = array_argument(handle_dst, "handle_dst");
    const Array source = array_argument(handle_src, "handle_src");
    if (destination.is_sparse() && !source.is_sparse()) {
      return destination.sparse_buffer().set_part(i < 0 ? std::nullopt : std::optional<size_t>(i),
                                                  source.read());
    }
    require(i < 0, "argument 'i' is {}, but only a copy from a dense array into a sparse one can name a part",
            i);
    if (source.is_sparse()) return destination.assign(source.value());
    require_size(destination, static_cast<size_t>(source.shape().elements()));
    destination.write(source.view(0, destination.shape()).read());
  });
}

int MXNDArraySyncCheckFormat(NDArrayHandle handle, bool full_check) {
  return guarded([&] {
    const Array array = array_or_none(handle);
    if (array) array.raise_failure();
    if (array.is_sparse()) array.sparse_buffer().check(full_check);
  });
}

int MXNDArrayWaitToRead(NDArrayHandle handle) {
  return guarded([&] {
    const Array array = array_or_none(handle);
    if (!array) return;
    array.raise_failure();
    device_at(array.context().location()).synchronize();
  });
}

int MXNDArrayWaitToWrite(NDArrayHandle handle) { return MXNDArrayWaitToRead(handle); }

int MXNDArrayWaitAll() {
  return guarded([] {
    deferred::finish_all();
    gpu::synchronize();
    Array::raise_any_failure();
  });
}
