/* The functions of MXNet that are not built. Each fails with a NotImplementedError, so that a program which
 * links to one still loads. */
#ifndef MXNET_C_API_MISSING_H_
#define MXNET_C_API_MISSING_H_

#include <stdbool.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void* RtcHandle;
typedef void* CudaModuleHandle;
typedef void* CudaKernelHandle;
typedef void* GraphHandle;
typedef void* EngineVarHandle;
typedef const void* ContextHandle;
typedef const void* EngineFnPropertyHandle;
typedef void (*EngineAsyncFunc)(void*, void*, void*);
typedef void (*EngineSyncFunc)(void*, void*);
typedef void (*EngineFuncParamDeleter)(void*);

/* Quantization. */
MXNET_DLL int MXQuantizeSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle, const int* dev_type,
                               uint32_t num_excluded_sym_names, const char** excluded_sym_names,
                               uint32_t num_excluded_op_names, const char** excluded_op_names,
                               uint32_t num_offline, const char** offline_params, const char* quantized_dtype,
                               bool calib_quantize, const char* quantize_mode,
                               const char* quantize_granularity, uint32_t* out_num_calib_names,
                               const char*** out_calib_names);
MXNET_DLL int MXSetCalibTableToQuantizedSymbol(SymbolHandle qsym_handle, uint32_t num_layers,
                                               const char** layer_names, const float* low_quantiles,
                                               const float* high_quantiles, SymbolHandle* ret_sym_handle);

/* Conversion of a graph to mixed precision. */
MXNET_DLL int MXReducePrecisionSymbol(
    SymbolHandle sym_handle, SymbolHandle* ret_sym_handle, uint32_t num_args, const int* arg_type_data,
    uint32_t num_ind_ptr, const int* ind_ptr, const int* target_dtype, int cast_optional_params,
    uint32_t num_target_dtype_op_names, uint32_t num_fp32_op_names, uint32_t num_widest_dtype_op_names,
    uint32_t num_conditional_fp32_op_names, uint32_t num_excluded_symbols, uint32_t num_model_params,
    const char** target_dtype_op_names, const char** fp32_op_names, const char** widest_dtype_op_names,
    const char** conditional_fp32_op_names, const char** excluded_symbols,
    const char** conditional_param_names, const char** conditional_param_vals, const char** model_param_names,
    const char** arg_names);

/* Partitioning by lists of operators. */
MXNET_DLL int MXBuildSubgraphByOpNames(SymbolHandle sym_handle, const char* prop_name, uint32_t num_ops,
                                       const char** op_names, SymbolHandle* ret_sym_handle);
MXNET_DLL int MXRemoveSubgraphPropertyOpNames(const char* prop_name);
MXNET_DLL int MXRemoveSubgraphPropertyOpNamesV2(const char* prop_name);
MXNET_DLL int MXSetSubgraphPropertyOpNames(const char* prop_name, uint32_t num_ops, const char** op_names);
MXNET_DLL int MXSetSubgraphPropertyOpNamesV2(const char* prop_name, uint32_t num_ops, const char** op_names);

/* Loading of extension libraries. */
MXNET_DLL int MXLoadLib(const char* path, unsigned verbose);

/* Compilation of CUDA source. */
MXNET_DLL int MXRtcCreate(char* name, uint32_t num_input, uint32_t num_output, char** input_names,
                          char** output_names, NDArrayHandle* inputs, NDArrayHandle* outputs, char* kernel,
                          RtcHandle* out);
MXNET_DLL int MXRtcCudaKernelCall(CudaKernelHandle handle, int dev_id, void** args, uint32_t grid_dim_x,
                                  uint32_t grid_dim_y, uint32_t grid_dim_z, uint32_t block_dim_x,
                                  uint32_t block_dim_y, uint32_t block_dim_z, uint32_t shared_mem);
MXNET_DLL int MXRtcCudaKernelCreate(CudaModuleHandle handle, const char* name, int num_args, int* is_ndarray,
                                    int* is_const, int* arg_types, CudaKernelHandle* out);
MXNET_DLL int MXRtcCudaKernelFree(CudaKernelHandle handle);
MXNET_DLL int MXRtcCudaModuleCreate(const char* source, int num_options, const char** options,
                                    int num_exports, const char** exports, CudaModuleHandle* out);
MXNET_DLL int MXRtcCudaModuleFree(CudaModuleHandle handle);
MXNET_DLL int MXRtcFree(RtcHandle handle);
MXNET_DLL int MXRtcPush(RtcHandle handle, uint32_t num_input, uint32_t num_output, NDArrayHandle* inputs,
                        NDArrayHandle* outputs, uint32_t gridDimX, uint32_t gridDimY, uint32_t gridDimZ,
                        uint32_t blockDimX, uint32_t blockDimY, uint32_t blockDimZ);

/* The dependency engine. */
MXNET_DLL int MXEnginePushAsync(EngineAsyncFunc async_func, void* func_param, EngineFuncParamDeleter deleter,
                                ContextHandle ctx_handle, EngineVarHandle const_vars_handle,
                                int num_const_vars, EngineVarHandle mutable_vars_handle, int num_mutable_vars,
                                EngineFnPropertyHandle prop_handle, int priority, const char* opr_name,
                                bool wait);
MXNET_DLL int MXEnginePushAsyncND(EngineAsyncFunc async_func, void* func_param,
                                  EngineFuncParamDeleter deleter, ContextHandle ctx_handle,
                                  NDArrayHandle* const_nds_handle, int num_const_nds,
                                  NDArrayHandle* mutable_nds_handle, int num_mutable_nds,
                                  EngineFnPropertyHandle prop_handle, int priority, const char* opr_name,
                                  bool wait);
MXNET_DLL int MXEnginePushSync(EngineSyncFunc sync_func, void* func_param, EngineFuncParamDeleter deleter,
                               ContextHandle ctx_handle, EngineVarHandle const_vars_handle,
                               int num_const_vars, EngineVarHandle mutable_vars_handle, int num_mutable_vars,
                               EngineFnPropertyHandle prop_handle, int priority, const char* opr_name);
MXNET_DLL int MXEnginePushSyncND(EngineSyncFunc sync_func, void* func_param, EngineFuncParamDeleter deleter,
                                 ContextHandle ctx_handle, NDArrayHandle* const_nds_handle, int num_const_nds,
                                 NDArrayHandle* mutable_nds_handle, int num_mutable_nds,
                                 EngineFnPropertyHandle prop_handle, int priority, const char* opr_name);
MXNET_DLL int MXTVMBridge(void* register_function);

/* Symbolic differentiation. */
MXNET_DLL int MXSymbolGrad(SymbolHandle sym, uint32_t num_wrt, const char** wrt, SymbolHandle* out);

/* The graph interface of NNVM. */
MXNET_DLL int NNAddControlDeps(SymbolHandle handle, SymbolHandle src_dep);
MXNET_DLL int NNGraphApplyPasses(GraphHandle src, uint32_t num_pass, const char** pass_names,
                                 GraphHandle* dst);
MXNET_DLL int NNGraphCreate(SymbolHandle symbol, GraphHandle* graph);
MXNET_DLL int NNGraphFree(GraphHandle handle);
MXNET_DLL int NNGraphGetJSONAttr(GraphHandle handle, const char* key, const char** json_out, int* success);
MXNET_DLL int NNGraphGetSymbol(GraphHandle graph, SymbolHandle* symbol);
MXNET_DLL int NNGraphSetJSONAttr(GraphHandle handle, const char* key, const char* json_value);
MXNET_DLL int NNGraphSetNodeEntryListAttr_(GraphHandle handle, const char* key, SymbolHandle list);

#ifdef __cplusplus
}
#endif

#endif
