/* Recording, and gradients. */
#ifndef MXNET_C_API_AUTOGRAD_H_
#define MXNET_C_API_AUTOGRAD_H_

#include <stdbool.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Both modes belong to the calling thread. */
MXNET_DLL int MXAutogradSetIsRecording(int is_recording, int* prev);
MXNET_DLL int MXAutogradSetIsTraining(int is_training, int* prev);
MXNET_DLL int MXAutogradIsRecording(bool* curr);
MXNET_DLL int MXAutogradIsTraining(bool* curr);

/* A request is 0 to leave the gradient array alone, 1 to write it and 3 to add to it. */
MXNET_DLL int MXAutogradMarkVariables(uint32_t num_var, NDArrayHandle* var_handles, uint32_t* reqs_array,
                                      NDArrayHandle* grad_handles);
/* `*out` is null unless the array is a variable. */
MXNET_DLL int MXNDArrayGetGrad(NDArrayHandle handle, NDArrayHandle* out);
/* A variable's flag, which each backward pass that reaches it sets. */
MXNET_DLL int MXNDArraySetGradState(NDArrayHandle handle, int state);
MXNET_DLL int MXNDArrayGetGradState(NDArrayHandle handle, int* out);

/* A null head gradient is ones. If variables are listed, their gradients are handed out as new arrays, and
 * the attached ones are left alone. */
MXNET_DLL int MXAutogradComputeGradient(uint32_t num_output, NDArrayHandle* output_handles);
MXNET_DLL int MXAutogradBackward(uint32_t num_output, NDArrayHandle* output_handles,
                                 NDArrayHandle* ograd_handles, int retain_graph);
MXNET_DLL int MXAutogradBackwardEx(uint32_t num_output, NDArrayHandle* output_handles,
                                   NDArrayHandle* ograd_handles, uint32_t num_variables,
                                   NDArrayHandle* var_handles, int retain_graph, int create_graph,
                                   int is_train, NDArrayHandle** grad_handles, int** grad_stypes);

/* The operators that were recorded on the way to the array. */
MXNET_DLL int MXAutogradGetSymbol(NDArrayHandle handle, SymbolHandle* out);

/* Records outputs that the caller computed. The backward callback gets the outputs' gradients and then arrays
 * for the inputs', must free them all, and returns 0 if it fails. */
enum CustomFunctionCallbacks { kCustomFunctionBackward, kCustomFunctionDelete };
typedef int (*CustomFunctionBwdFunc)(int num_ograds, int num_igrads, void** arrays, const int* reqs,
                                     int is_train, void* context);
typedef int (*CustomFunctionDelFunc)(void* context);
MXNET_DLL int MXCustomFunctionRecord(int num_inputs, NDArrayHandle* inputs, int num_outputs,
                                     NDArrayHandle* outputs, struct MXCallbackList* callbacks);

#ifdef __cplusplus
}
#endif

#endif
