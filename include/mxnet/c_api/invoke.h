/* Applying operators and cached graphs to arrays. */
#ifndef MXNET_C_API_INVOKE_H_
#define MXNET_C_API_INVOKE_H_

#include <stdbool.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* If `*outputs` is null, it receives `*num_outputs` new arrays. Otherwise it lists that many arrays to write.
 */
MXNET_DLL int MXImperativeInvoke(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle* inputs,
                                 int* num_outputs, NDArrayHandle** outputs, int num_params,
                                 const char** param_keys, const char** param_vals);
MXNET_DLL int MXImperativeInvokeEx(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle* inputs,
                                   int* num_outputs, NDArrayHandle** outputs, int num_params,
                                   const char** param_keys, const char** param_vals, const int** out_stypes);

/* A symbol that is planned for each new set of shapes. Any number of threads may invoke it at once. */
MXNET_DLL int MXCreateCachedOp(SymbolHandle handle, CachedOpHandle* out);
MXNET_DLL int MXCreateCachedOpEx(SymbolHandle handle, int num_flags, const char** keys, const char** vals,
                                 CachedOpHandle* out);
MXNET_DLL int MXCreateCachedOpEX(SymbolHandle handle, int num_flags, const char** keys, const char** vals,
                                 CachedOpHandle* out, bool thread_safe);
MXNET_DLL int MXFreeCachedOp(CachedOpHandle handle);

/* The inputs follow the symbol's list of inputs, and the outputs are as for MXImperativeInvoke. */
MXNET_DLL int MXInvokeCachedOp(CachedOpHandle handle, int num_inputs, NDArrayHandle* inputs, int* num_outputs,
                               NDArrayHandle** outputs);
MXNET_DLL int MXInvokeCachedOpEx(CachedOpHandle handle, int num_inputs, NDArrayHandle* inputs,
                                 int* num_outputs, NDArrayHandle** outputs, const int** out_stypes);

/* The callback gets a value's name, its operator's name, and an array that it must free. */
typedef void (*CachedOpMonitorCallback)(const char* name, const char* op, NDArrayHandle array);
MXNET_DLL int MXCachedOpRegisterOpHook(CachedOpHandle handle, CachedOpMonitorCallback callback,
                                       bool monitor_all);

#ifdef __cplusplus
}
#endif

#endif
