/* Arrays in files, in shared memory and in other libraries. */
#ifndef MXNET_C_API_EXCHANGE_H_
#define MXNET_C_API_EXCHANGE_H_

#include <stdbool.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Saves a .params file. `keys` may be null, for arrays without names. Whatever happens, the file afterwards
 * is either complete or as it was. */
MXNET_DLL int MXNDArraySave(const char* fname, uint32_t num_args, NDArrayHandle* args, const char** keys);
/* The caller frees each array. There is a name for every array, or for none. */
MXNET_DLL int MXNDArrayLoad(const char* fname, uint32_t* out_size, NDArrayHandle** out_arr,
                            uint32_t* out_name_size, const char*** out_names);
MXNET_DLL int MXNDArrayLoadFromBuffer(const void* ndarray_buffer, size_t size, uint32_t* out_size,
                                      NDArrayHandle** out_arr, uint32_t* out_name_size,
                                      const char*** out_names);

/* One array as it is in a .params file. */
MXNET_DLL int MXNDArraySaveRawBytes(NDArrayHandle handle, size_t* out_size, const char** out_buf);
MXNET_DLL int MXNDArrayLoadFromRawBytes(const void* buf, size_t size, NDArrayHandle* out);

/* A DLManagedTensor*. Both sides share the elements, and see each other's writes. */
typedef void* DLManagedTensorHandle;
MXNET_DLL int MXNDArrayToDLPack(NDArrayHandle handle, DLManagedTensorHandle* out_dlpack);
/* The tensor must be dense, row-major and on the CPU. After success, its deleter is called when the last
 * array that uses it is freed. A transient structure is copied, so the caller may discard it. */
MXNET_DLL int MXNDArrayFromDLPack(DLManagedTensorHandle dlpack, NDArrayHandle* out_handle);
MXNET_DLL int MXNDArrayFromDLPackEx(DLManagedTensorHandle dlpack, bool transient_handle,
                                    NDArrayHandle* out_handle);
MXNET_DLL int MXNDArrayCallDLPackDeleter(DLManagedTensorHandle dlpack);

/* Gives memory that other processes can map: that of a whole array in the context cpu_shared, and otherwise a
 * copy. `shared_id` is a file descriptor that the library owns: duplicate it before the next call. */
MXNET_DLL int MXNDArrayGetSharedMemHandle(NDArrayHandle handle, int* shared_pid, int* shared_id);
/* These take ownership of the descriptor. */
MXNET_DLL int MXNDArrayCreateFromSharedMem(int shared_pid, int shared_id, const uint32_t* shape,
                                           uint32_t ndim, int dtype, NDArrayHandle* out);
MXNET_DLL int MXNDArrayCreateFromSharedMemEx(int shared_pid, int shared_id, const int* shape, int ndim,
                                             int dtype, NDArrayHandle* out);

#ifdef __cplusplus
}
#endif

#endif
