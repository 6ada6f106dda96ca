// The functions that are not built.
#include <mxnet/c_api/missing.h>

#include "base/error.h"
#include "capi/boundary.h"

namespace {

constexpr const char* quantization = "quantization";
constexpr const char* mixed_precision = "conversion of a graph to mixed precision";
constexpr const char* partitioning = "partitioning by lists of operators";
constexpr const char* extensions = "loading of extension libraries";
constexpr const char* cuda_source = "compilation of CUDA source";
constexpr const char* engine = "the dependency engine";
constexpr const char* differentiation = "symbolic differentiation";
constexpr const char* graph_passes = "the graph interface of NNVM";

int refuse(const char* function, const char* feature) {
  return ebb::capi::guarded([&] {
    ebb::fail(ebb::ErrorKind::not_implemented, "{} needs {}, which is not implemented in this library",
              function, feature);
  });
}

}  // namespace

int MXQuantizeSymbol(SymbolHandle /*sym_handle*/, SymbolHandle* /*ret_sym_handle*/, const int* /*dev_type*/,
                     uint32_t /*num_excluded_sym_names*/, const char** /*excluded_sym_names*/,
                     uint32_t /*num_excluded_op_names*/, const char** /*excluded_op_names*/,
                     uint32_t /*num_offline*/, const char** /*offline_params*/,
                     const char* /*quantized_dtype*/, bool /*calib_quantize*/, const char* /*quantize_mode*/,
                     const char* /*quantize_granularity*/, uint32_t* /*out_num_calib_names*/,
                     const char*** /*out_calib_names*/) {
  return refuse(__func__, quantization);
}

int MXSetCalibTableToQuantizedSymbol(SymbolHandle /*qsym_handle*/, uint32_t /*num_layers*/,
                                     const char** /*layer_names*/, const float* /*low_quantiles*/,
                                     const float* /*high_quantiles*/, SymbolHandle* /*ret_sym_handle*/) {
  return refuse(__func__, quantization);
}

int MXReducePrecisionSymbol(SymbolHandle /*sym_handle*/, SymbolHandle* /*ret_sym_handle*/,
                            uint32_t /*num_args*/, const int* /*arg_type_data*/, uint32_t /*num_ind_ptr*/,
                            const int* /*ind_ptr*/, const int* /*target_dtype*/, int /*cast_optional_params*/,
                            uint32_t /*num_target_dtype_op_names*/, uint32_t /*num_fp32_op_names*/,
                            uint32_t /*num_widest_dtype_op_names*/,
                            uint32_t /*num_conditional_fp32_op_names*/, uint32_t /*num_excluded_symbols*/,
                            uint32_t /*num_model_params*/, const char** /*target_dtype_op_names*/,
                            const char** /*fp32_op_names*/, const char** /*widest_dtype_op_names*/,
                            const char** /*conditional_fp32_op_names*/, const char** /*excluded_symbols*/,
                            const char** /*conditional_param_names*/, const char** /*conditional_param_vals*/,
                            const char** /*model_param_names*/, const char** /*arg_names*/) {
  return refuse(__func__, mixed_precision);
}

int MXBuildSubgraphByOpNames(SymbolHandle /*sym_handle*/, const char* /*prop_name*/, uint32_t /*num_ops*/,
                             const char** /*op_names*/, SymbolHandle* /*ret_sym_handle*/) {
  return refuse(__func__, partitioning);
}

int MXRemoveSubgraphPropertyOpNames(const char* /*prop_name*/) { return refuse(__func__, partitioning); }

int MXRemoveSubgraphPropertyOpNamesV2(const char* /*prop_name*/) { return refuse(__func__, partitioning); }

int MXSetSubgraphPropertyOpNames(const char* /*prop_name*/, uint32_t /*num_ops*/, const char** /*op_names*/) {
  return refuse(__func__, partitioning);
}

int MXSetSubgraphPropertyOpNamesV2(const char* /*prop_name*/, uint32_t /*num_ops*/,
                                   const char** /*op_names*/) {
  return refuse(__func__, partitioning);
}

int MXLoadLib(const char* /*path*/, unsigned /*verbose*/) { return refuse(__func__, extensions); }

int MXRtcCreate(char* /*name*/, uint32_t /*num_input*/, uint32_t /*num_output*/, char** /*input_names*/,
                char** /*output_names*/, NDArrayHandle* /*inputs*/, NDArrayHandle* /*outputs*/,
                char* /*kernel*/, RtcHandle* /*out*/) {
  return refuse(__func__, cuda_source);
}

int MXRtcCudaKernelCall(CudaKernelHandle /*handle*/, int /*dev_id*/, void** /*args*/, uint32_t /*grid_dim_x*/,
                        uint32_t /*grid_dim_y*/, uint32_t /*grid_dim_z*/, uint32_t /*block_dim_x*/,
                        uint32_t /*block_dim_y*/, uint32_t /*block_dim_z*/, uint32_t /*shared_mem*/) {
  return refuse(__func__, cuda_source);
}

int MXRtcCudaKernelCreate(CudaModuleHandle /*handle*/, const char* /*name*/, int /*num_args*/,
                          int* /*is_ndarray*/, int* /*is_const*/, int* /*arg_types*/,
                          CudaKernelHandle* /*out*/) {
  return refuse(__func__, cuda_source);
}

int MXRtcCudaKernelFree(CudaKernelHandle /*handle*/) { return refuse(__func__, cuda_source); }

int MXRtcCudaModuleCreate(const char* /*source*/, int /*num_options*/, const char** /*options*/,
                          int /*num_exports*/, const char** /*exports*/, CudaModuleHandle* /*out*/) {
  return refuse(__func__, cuda_source);
}

int MXRtcCudaModuleFree(CudaModuleHandle /*handle*/) { return refuse(__func__, cuda_source); }

int MXRtcFree(RtcHandle /*handle*/) { return refuse(__func__, cuda_source); }

int MXRtcPush(RtcHandle /*handle*/, uint32_t /*num_input*/, uint32_t /*num_output*/,
              NDArrayHandle* /*inputs*/, NDArrayHandle* /*outputs*/, uint32_t /*gridDimX*/,
              uint32_t /*gridDimY*/, uint32_t /*gridDimZ*/, uint32_t /*blockDimX*/, uint32_t /*blockDimY*/,
              uint32_t /*blockDimZ*/) {
  return refuse(__func__, cuda_source);
}

int MXEnginePushAsync(EngineAsyncFunc /*async_func*/, void* /*func_param*/,
                      EngineFuncParamDeleter /*deleter*/, ContextHandle /*ctx_handle*/,
                      EngineVarHandle /*const_vars_handle*/, int /*num_const_vars*/,
                      EngineVarHandle /*mutable_vars_handle*/, int /*num_mutable_vars*/,
                      EngineFnPropertyHandle /*prop_handle*/, int /*priority*/, const char* /*opr_name*/,
                      bool /*wait*/) {
  return refuse(__func__, engine);
}

int MXEnginePushAsyncND(EngineAsyncFunc /*async_func*/, void* /*func_param*/,
                        EngineFuncParamDeleter /*deleter*/, ContextHandle /*ctx_handle*/,
                        NDArrayHandle* /*const_nds_handle*/, int /*num_const_nds*/,
                        NDArrayHandle* /*mutable_nds_handle*/, int /*num_mutable_nds*/,
                        EngineFnPropertyHandle /*prop_handle*/, int /*priority*/, const char* /*opr_name*/,
                        bool /*wait*/) {
  return refuse(__func__, engine);
}

int MXEnginePushSync(EngineSyncFunc /*sync_func*/, void* /*func_param*/, EngineFuncParamDeleter /*deleter*/,
                     ContextHandle /*ctx_handle*/, EngineVarHandle /*const_vars_handle*/,
                     int /*num_const_vars*/, EngineVarHandle /*mutable_vars_handle*/,
                     int /*num_mutable_vars*/, EngineFnPropertyHandle /*prop_handle*/, int /*priority*/,
                     const char* /*opr_name*/) {
  return refuse(__func__, engine);
}

int MXEnginePushSyncND(EngineSyncFunc /*sync_func*/, void* /*func_param*/, EngineFuncParamDeleter /*deleter*/,
                       ContextHandle /*ctx_handle*/, NDArrayHandle* /*const_nds_handle*/,
                       int /*num_const_nds*/, NDArrayHandle* /*mutable_nds_handle*/, int /*num_mutable_nds*/,
                       EngineFnPropertyHandle /*prop_handle*/, int /*priority*/, const char* /*opr_name*/) {
  return refuse(__func__, engine);
}

int MXTVMBridge(void* /*register_function*/) { return refuse(__func__, engine); }

int MXSymbolGrad(SymbolHandle /*sym*/, uint32_t /*num_wrt*/, const char** /*wrt*/, SymbolHandle* /*out*/) {
  return refuse(__func__, differentiation);
}

int NNAddControlDeps(SymbolHandle /*handle*/, SymbolHandle /*src_dep*/) {
  return refuse(__func__, graph_passes);
}

int NNGraphApplyPasses(GraphHandle /*src*/, uint32_t /*num_pass*/, const char** /*pass_names*/,
                       GraphHandle* /*dst*/) {
  return refuse(__func__, graph_passes);
}

int NNGraphCreate(SymbolHandle /*symbol*/, GraphHandle* /*graph*/) { return refuse(__func__, graph_passes); }

int NNGraphFree(GraphHandle /*handle*/) { return refuse(__func__, graph_passes); }

int NNGraphGetJSONAttr(GraphHandle /*handle*/, const char* /*key*/, const char** /*json_out*/,
                       int* /*success*/) {
  return refuse(__func__, graph_passes);
}

int NNGraphGetSymbol(GraphHandle /*graph*/, SymbolHandle* /*symbol*/) {
  return refuse(__func__, graph_passes);
}

int NNGraphSetJSONAttr(GraphHandle /*handle*/, const char* /*key*/, const char* /*json_value*/) {
  return refuse(__func__, graph_passes);
}

int NNGraphSetNodeEntryListAttr_(GraphHandle /*handle*/, const char* /*key*/, SymbolHandle /*list*/) {
  return refuse(__func__, graph_passes);
}
