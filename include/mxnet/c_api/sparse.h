/* Arrays with row-sparse or CSR storage. The storage types are 0 for dense, 1 for row_sparse and 2 for csr.
 * A row-sparse array has one auxiliary array, its row indices. A CSR matrix has two: indptr, then its column
 * indices. MXNDArraySyncCopyFromNDArray fills the parts, and MXNDArrayGetDataNDArray gives the values. */
#ifndef MXNET_C_API_SPARSE_H_
#define MXNET_C_API_SPARSE_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An array of zeros, which stores nothing. `aux_type` holds int64 or int32 for each auxiliary array, and
 * `num_aux` may be 0 for int64. Each part takes the size of what is copied into it, so the last two lists are
 * not read. */
MXNET_DLL int MXNDArrayCreateSparseEx(int storage_type, const uint32_t* shape, uint32_t ndim, int dev_type,
                                      int dev_id, int delay_alloc, int dtype, uint32_t num_aux, int* aux_type,
                                      uint32_t* aux_ndims, const uint32_t* aux_shape, NDArrayHandle* out);
MXNET_DLL int MXNDArrayCreateSparseEx64(int storage_type, const int64_t* shape, int ndim, int dev_type,
                                        int dev_id, int delay_alloc, int dtype, uint32_t num_aux,
                                        int* aux_type, int* aux_ndims, const int64_t* aux_shape,
                                        NDArrayHandle* out);

/* A dense copy of auxiliary array `i`, and its element type. */
MXNET_DLL int MXNDArrayGetAuxNDArray(NDArrayHandle handle, uint32_t i, NDArrayHandle* out);
MXNET_DLL int MXNDArrayGetAuxType(NDArrayHandle handle, uint32_t i, int* out_type);

#ifdef __cplusplus
}
#endif

#endif
