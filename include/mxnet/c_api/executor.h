/* Graphs bound to arrays. */
#ifndef MXNET_C_API_EXECUTOR_H_
#define MXNET_C_API_EXECUTOR_H_

#include <stdbool.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The caller frees each NDArrayHandle that these functions hand out, a monitor's included. An executor keeps
 * its arrays alive, and has its own copy of the graph. */

/* Binds the caller's arrays, in the order of MXSymbolListArguments and MXSymbolListAuxiliaryStates. A request
 * is 0 for no gradient, 1 to write it and 3 to add it; the array for one that is not wanted may be null. The
 * map gives a device for each value of the attribute "ctx_group". shared_exec, which may be null, lends its
 * activation memory. */
MXNET_DLL int MXExecutorBind(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t len,
                             NDArrayHandle* in_args, NDArrayHandle* arg_grad_store, uint32_t* grad_req_type,
                             uint32_t aux_states_len, NDArrayHandle* aux_states, ExecutorHandle* out);
MXNET_DLL int MXExecutorBindX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                              const char** map_keys, const int* map_dev_types, const int* map_dev_ids,
                              uint32_t len, NDArrayHandle* in_args, NDArrayHandle* arg_grad_store,
                              uint32_t* grad_req_type, uint32_t aux_states_len, NDArrayHandle* aux_states,
                              ExecutorHandle* out);
MXNET_DLL int MXExecutorBindEX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                               const char** map_keys, const int* map_dev_types, const int* map_dev_ids,
                               uint32_t len, NDArrayHandle* in_args, NDArrayHandle* arg_grad_store,
                               uint32_t* grad_req_type, uint32_t aux_states_len, NDArrayHandle* aux_states,
                               ExecutorHandle shared_exec, ExecutorHandle* out);

/* Infers the arrays, and makes them. Shapes are given as to MXSymbolInferShape.
 *
 * Requests are "null", "write" or "add": one for all if the length is 0, else one for each argument, or one
 * for each name. If provided_arg_dtypes is null, arguments with no type of their own are float32.
 *
 * Sharing is off if *shared_buffer_len is -1. Otherwise the auxiliary states and the arguments in
 * shared_arg_name_list are those of shared_exec_handle, if that is not null. Each other array uses the buffer
 * of its name if that is large enough, and the updated list of buffers is handed out. */
MXNET_DLL int MXExecutorSimpleBind(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys, const char** g2c_keys,
    const int* g2c_dev_types, const int* g2c_dev_ids, uint32_t provided_grad_req_list_len,
    const char** provided_grad_req_names, const char** provided_grad_req_types,
    uint32_t num_provided_arg_shapes, const char** provided_arg_shape_names,
    const uint32_t* provided_arg_shape_data, const uint32_t* provided_arg_shape_idx,
    uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names, const int* provided_arg_stypes,
    uint32_t num_shared_arg_names, const char** shared_arg_name_list, int* shared_buffer_len,
    const char** shared_buffer_name_list, NDArrayHandle* shared_buffer_handle_list,
    const char*** updated_shared_buffer_name_list, NDArrayHandle** updated_shared_buffer_handle_list,
    uint32_t* num_in_args, NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
    NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out);
MXNET_DLL int MXExecutorSimpleBindEx(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys, const char** g2c_keys,
    const int* g2c_dev_types, const int* g2c_dev_ids, uint32_t provided_grad_req_list_len,
    const char** provided_grad_req_names, const char** provided_grad_req_types,
    uint32_t num_provided_arg_shapes, const char** provided_arg_shape_names,
    const int* provided_arg_shape_data, const uint32_t* provided_arg_shape_idx,
    uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names, const int* provided_arg_stypes,
    uint32_t num_shared_arg_names, const char** shared_arg_name_list, int* shared_buffer_len,
    const char** shared_buffer_name_list, NDArrayHandle* shared_buffer_handle_list,
    const char*** updated_shared_buffer_name_list, NDArrayHandle** updated_shared_buffer_handle_list,
    uint32_t* num_in_args, NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
    NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out);
MXNET_DLL int MXExecutorSimpleBindEx64(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys, const char** g2c_keys,
    const int* g2c_dev_types, const int* g2c_dev_ids, uint32_t provided_grad_req_list_len,
    const char** provided_grad_req_names, const char** provided_grad_req_types,
    uint32_t num_provided_arg_shapes, const char** provided_arg_shape_names,
    const int64_t* provided_arg_shape_data, const uint32_t* provided_arg_shape_idx,
    uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char** provided_arg_stype_names, const int* provided_arg_stypes,
    uint32_t num_shared_arg_names, const char** shared_arg_name_list, int* shared_buffer_len,
    const char** shared_buffer_name_list, NDArrayHandle* shared_buffer_handle_list,
    const char*** updated_shared_buffer_name_list, NDArrayHandle** updated_shared_buffer_handle_list,
    uint32_t* num_in_args, NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
    NDArrayHandle** aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle* out);

/* A new executor for other shapes, which shares the arrays and the activation memory of shared_exec. Only
 * with partial_shaping may a shape that is not given change, and only with allow_up_sizing may an array grow.
 */
MXNET_DLL int MXExecutorReshape(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id,
                                uint32_t num_map_keys, const char** map_keys, const int* map_dev_types,
                                const int* map_dev_ids, uint32_t num_provided_arg_shapes,
                                const char** provided_arg_shape_names,
                                const uint32_t* provided_arg_shape_data,
                                const uint32_t* provided_arg_shape_idx, uint32_t* num_in_args,
                                NDArrayHandle** in_args, NDArrayHandle** arg_grads, uint32_t* num_aux_states,
                                NDArrayHandle** aux_states, ExecutorHandle shared_exec, ExecutorHandle* out);
MXNET_DLL int MXExecutorReshapeEx(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id,
                                  uint32_t num_map_keys, const char** map_keys, const int* map_dev_types,
                                  const int* map_dev_ids, uint32_t num_provided_arg_shapes,
                                  const char** provided_arg_shape_names, const int* provided_arg_shape_data,
                                  const uint32_t* provided_arg_shape_idx, uint32_t* num_in_args,
                                  NDArrayHandle** in_args, NDArrayHandle** arg_grads,
                                  uint32_t* num_aux_states, NDArrayHandle** aux_states,
                                  ExecutorHandle shared_exec, ExecutorHandle* out);

/* An error that depends on the elements is raised when an output, or a gradient, is read. */
MXNET_DLL int MXExecutorForward(ExecutorHandle handle, int is_train);
/* head_grads has one array for each output. Those of losses are not read, and may be null or left out. */
MXNET_DLL int MXExecutorBackward(ExecutorHandle handle, uint32_t len, NDArrayHandle* head_grads);
MXNET_DLL int MXExecutorBackwardEx(ExecutorHandle handle, uint32_t len, NDArrayHandle* head_grads,
                                   int is_train);
/* Each pass writes to the same arrays, unless an output's shape depends on the elements. */
MXNET_DLL int MXExecutorOutputs(ExecutorHandle handle, uint32_t* out_size, NDArrayHandle** out);

/* A listing of the graph, and an estimate of the memory that a pass takes. */
MXNET_DLL int MXExecutorPrint(ExecutorHandle handle, const char** out_str);
/* The graph with each repeated computation done once. */
MXNET_DLL int MXExecutorGetOptimizedSymbol(ExecutorHandle handle, SymbolHandle* out);

/* From now on passes run operator by operator, and call back with each result and each gradient. With
 * monitor_all, a forward pass reports each input too. */
typedef void (*ExecutorMonitorCallback)(const char* name, NDArrayHandle array, void* callback_handle);
MXNET_DLL int MXExecutorSetMonitorCallback(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                           void* callback_handle);
MXNET_DLL int MXExecutorSetMonitorCallbackEX(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                             void* callback_handle, bool monitor_all);

MXNET_DLL int MXExecutorFree(ExecutorHandle handle);

#ifdef __cplusplus
}
#endif

#endif
