/* Arrays. */
#ifndef MXNET_C_API_NDARRAY_H_
#define MXNET_C_API_NDARRAY_H_

#include <stdbool.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An array with no shape or elements, which a call can fill when it is given as an output. */
MXNET_DLL int MXNDArrayCreateNone(NDArrayHandle* out);

/* Arrays of zeros. Memory is taken at the first write, whatever `delay_alloc` says. */
MXNET_DLL int MXNDArrayCreate(const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id, int delay_alloc,
                              NDArrayHandle* out);
MXNET_DLL int MXNDArrayCreateEx(const uint32_t* shape, uint32_t ndim, int dev_type, int dev_id,
                                int delay_alloc, int dtype, NDArrayHandle* out);
MXNET_DLL int MXNDArrayCreateEx64(const int64_t* shape, int ndim, int dev_type, int dev_id, int delay_alloc,
                                  int dtype, NDArrayHandle* out);

/* Freeing NULL does nothing. */
MXNET_DLL int MXNDArrayFree(NDArrayHandle handle);

/* The dimensions stay valid as long as the handle. */
MXNET_DLL int MXNDArrayGetShape(NDArrayHandle handle, uint32_t* out_dim, const uint32_t** out_pdata);
MXNET_DLL int MXNDArrayGetShapeEx(NDArrayHandle handle, int* out_dim, const int** out_pdata);
MXNET_DLL int MXNDArrayGetShapeEx64(NDArrayHandle handle, int* out_dim, const int64_t** out_pdata);
MXNET_DLL int MXNDArrayGetDType(NDArrayHandle handle, int* out_dtype);
MXNET_DLL int MXNDArrayGetStorageType(NDArrayHandle handle, int* out_storage_type);
MXNET_DLL int MXNDArrayGetContext(NDArrayHandle handle, int* out_dev_type, int* out_dev_id);

/* The elements in row-major order, which from now on stay at that address. Of a sparse array, the
 * stored values, which stay there until it is next written. */
MXNET_DLL int MXNDArrayGetData(NDArrayHandle handle, void** out_pdata);

/* New handles to the same elements. Only the first keeps what autograd has recorded of them. For
 * a sparse array, the last gives a dense copy of the stored values. */
MXNET_DLL int MXShallowCopyNDArray(NDArrayHandle src, NDArrayHandle* out);
MXNET_DLL int MXNDArrayDetach(NDArrayHandle handle, NDArrayHandle* out);
MXNET_DLL int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle* out);

/* Views of rows, of one row, and under another shape, which may hold the codes of the operator Reshape. */
MXNET_DLL int MXNDArraySlice(NDArrayHandle handle, uint32_t slice_begin, uint32_t slice_end,
                             NDArrayHandle* out);
MXNET_DLL int MXNDArraySlice64(NDArrayHandle handle, int64_t slice_begin, int64_t slice_end,
                               NDArrayHandle* out);
MXNET_DLL int MXNDArrayAt(NDArrayHandle handle, uint32_t idx, NDArrayHandle* out);
MXNET_DLL int MXNDArrayAt64(NDArrayHandle handle, int64_t idx, NDArrayHandle* out);
MXNET_DLL int MXNDArrayReshape(NDArrayHandle handle, int ndim, int* dims, NDArrayHandle* out);
MXNET_DLL int MXNDArrayReshape64(NDArrayHandle handle, int ndim, dim_t* dims, bool reverse,
                                 NDArrayHandle* out);

/* Copy the elements in or out. `size` must be their number, and the first two see a sparse array as dense.
 * From a dense array into a sparse one, the last replaces auxiliary array `i`, or the values if `i` is -1.
 * Otherwise `i` must be -1. */
MXNET_DLL int MXNDArraySyncCopyFromCPU(NDArrayHandle handle, const void* data, size_t size);
MXNET_DLL int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void* data, size_t size);
MXNET_DLL int MXNDArraySyncCopyFromNDArray(NDArrayHandle handle_dst, NDArrayHandle handle_src, int i);

/* Fails unless a sparse array's parts fit each other and, with `full_check`, its indices are in range and
 * rise. */
MXNET_DLL int MXNDArraySyncCheckFormat(NDArrayHandle handle, bool full_check);

/* Work on the CPU is done when the call that asked for it returns, so these never block. They fail, once, if
 * a kernel failed on the way to the array, or for the last one to any array. */
MXNET_DLL int MXNDArrayWaitToRead(NDArrayHandle handle);
MXNET_DLL int MXNDArrayWaitToWrite(NDArrayHandle handle);
MXNET_DLL int MXNDArrayWaitAll(void);

#ifdef __cplusplus
}
#endif

#endif
