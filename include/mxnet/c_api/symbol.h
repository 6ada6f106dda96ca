/* Graphs. */
#ifndef MXNET_C_API_SYMBOL_H_
#define MXNET_C_API_SYMBOL_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each function that gives a SymbolHandle makes a new one, for the caller to free. Handles share their nodes,
 * so an attribute that is set through one shows in every graph that has the node. The functions that start
 * with NN are those of the same name that start with MX, unless their comment says otherwise. */

MXNET_DLL const char* NNGetLastError(void);
/* Makes this the cause in the calling thread's last error. */
MXNET_DLL void NNAPISetLastError(const char* msg);

MXNET_DLL int MXSymbolCreateVariable(const char* name, SymbolHandle* out);
MXNET_DLL int NNSymbolCreateVariable(const char* name, SymbolHandle* out);

/* An operator with these parameters. It has no inputs until it is composed. */
MXNET_DLL int MXSymbolCreateAtomicSymbol(AtomicSymbolCreator creator, uint32_t num_param, const char** keys,
                                         const char** vals, SymbolHandle* out);
MXNET_DLL int NNSymbolCreateAtomicSymbol(OpHandle op, uint32_t num_param, const char** keys,
                                         const char** vals, SymbolHandle* out);
/* The same, with the operator and the parameters of a symbol's one output node. */
MXNET_DLL int MXGenAtomicSymbolFromSymbol(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle);

/* Changes `sym`. An operator is given its inputs, by position if keys is null, and a new variable for each
 * that is left out. In a graph, the variables that keys names are replaced. name may be null. */
MXNET_DLL int MXSymbolCompose(SymbolHandle sym, const char* name, uint32_t num_args, const char** keys,
                              SymbolHandle* args);
MXNET_DLL int NNSymbolCompose(SymbolHandle sym, const char* name, uint32_t num_args, const char** keys,
                              SymbolHandle* args);

/* All the outputs of these symbols. */
MXNET_DLL int MXSymbolCreateGroup(uint32_t num_symbols, SymbolHandle* symbols, SymbolHandle* out);
MXNET_DLL int NNSymbolCreateGroup(uint32_t num_symbols, SymbolHandle* symbols, SymbolHandle* out);

/* Shares no node with the original. */
MXNET_DLL int MXSymbolCopy(SymbolHandle symbol, SymbolHandle* out);
MXNET_DLL int NNSymbolCopy(SymbolHandle symbol, SymbolHandle* out);
/* Shares every node. */
MXNET_DLL int MXShallowCopySymbol(SymbolHandle src, SymbolHandle* out);
/* A copy without amp_cast and amp_multicast. */
MXNET_DLL int MXSymbolRemoveAmpCast(SymbolHandle sym_handle, SymbolHandle* ret_sym_handle);

/* For "MKLDNN", "MKLDNN_QUANTIZE", "default" and "default_v2", these give a copy, since every graph is fused
 * when it runs. The arguments after ret_sym_handle are neither read nor written. */
MXNET_DLL int MXGenBackendSubgraph(SymbolHandle sym_handle, const char* backend,
                                   SymbolHandle* ret_sym_handle);
MXNET_DLL int MXOptimizeForBackend(
    SymbolHandle sym_handle, const char* backend_name, int dev_type, SymbolHandle* ret_sym_handle,
    uint32_t args_len, NDArrayHandle* in_args_handle, uint32_t aux_len, NDArrayHandle* in_aux_handle,
    uint32_t num_options, const char** keys, const char** vals, uint32_t num_input_shapes,
    const char** input_shape_names, const int64_t* input_shape_data, const uint32_t* input_shape_idx,
    uint32_t num_input_dtypes, const char** input_dtype_names, const int* input_dtypes,
    uint32_t num_input_stypes, const char** input_stype_names, const int* input_stypes, bool skip_infer,
    int* new_args_cnt, NDArrayHandle** new_args_handle, char*** new_arg_names_handle, int* new_aux_cnt,
    NDArrayHandle** new_aux_handle, char*** new_aux_names_handle);

MXNET_DLL int MXSymbolFree(SymbolHandle symbol);
MXNET_DLL int NNSymbolFree(SymbolHandle symbol);

/* These read the files of MXNet 0.7 to 2.0, and write that of 1.9.1. A file is replaced whole or not at all.
 */
MXNET_DLL int MXSymbolCreateFromFile(const char* fname, SymbolHandle* out);
MXNET_DLL int MXSymbolCreateFromJSON(const char* json, SymbolHandle* out);
MXNET_DLL int MXSymbolSaveToFile(SymbolHandle symbol, const char* fname);
MXNET_DLL int MXSymbolSaveToJSON(SymbolHandle symbol, const char** out_json);
/* A listing of the nodes, for people. */
MXNET_DLL int MXSymbolPrint(SymbolHandle symbol, const char** out_str);
MXNET_DLL int NNSymbolPrint(SymbolHandle symbol, const char** out_str);

MXNET_DLL int MXSymbolGetNumOutputs(SymbolHandle symbol, uint32_t* output_count);
MXNET_DLL int NNSymbolGetNumOutputs(SymbolHandle symbol, uint32_t* output_count);
MXNET_DLL int MXSymbolGetOutput(SymbolHandle symbol, uint32_t index, SymbolHandle* out);
MXNET_DLL int NNSymbolGetOutput(SymbolHandle symbol, uint32_t index, SymbolHandle* out);
/* Every visible output of every node. */
MXNET_DLL int MXSymbolGetInternals(SymbolHandle symbol, SymbolHandle* out);
MXNET_DLL int NNSymbolGetInternals(SymbolHandle symbol, SymbolHandle* out);
/* The inputs of the output nodes. For a variable, that is a symbol with no outputs. */
MXNET_DLL int MXSymbolGetChildren(SymbolHandle symbol, SymbolHandle* out);
MXNET_DLL int NNSymbolGetChildren(SymbolHandle symbol, SymbolHandle* out);
/* One handle for each time that an operator reads a variable. */
MXNET_DLL int MXSymbolGetInputSymbols(SymbolHandle sym, SymbolHandle** inputs, int* input_size);
/* For control flow. Where nodes with the first output's __subgraph_name__ read other nodes, the symbol gets
 * variables in their place. Gives one handle for each such reading, to what was read. */
MXNET_DLL int MXSymbolCutSubgraph(SymbolHandle sym, SymbolHandle** inputs, int* input_size);

/* A variable is an auxiliary state if an operator writes to it, and otherwise an argument. Other functions
 * take and give them in the order of these lists. */
MXNET_DLL int MXSymbolListArguments(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array);
MXNET_DLL int MXSymbolListAuxiliaryStates(SymbolHandle symbol, uint32_t* out_size,
                                          const char*** out_str_array);
/* option is 0 for all variables, 1 for the arguments and 2 for the auxiliary states. */
MXNET_DLL int NNSymbolListInputNames(SymbolHandle symbol, int option, uint32_t* out_size,
                                     const char*** out_str_array);
MXNET_DLL int NNSymbolListInputVariables(SymbolHandle symbol, int option, uint32_t* out_size,
                                         SymbolHandle** out_sym_array);
MXNET_DLL int MXSymbolListOutputs(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array);
MXNET_DLL int NNSymbolListOutputNames(SymbolHandle symbol, uint32_t* out_size, const char*** out_str_array);

/* success is 0 if there is no such attribute, or if the outputs come from several nodes. */
MXNET_DLL int MXSymbolGetName(SymbolHandle symbol, const char** out, int* success);
MXNET_DLL int MXSymbolGetAttr(SymbolHandle symbol, const char* key, const char** out, int* success);
MXNET_DLL int NNSymbolGetAttr(SymbolHandle symbol, const char* key, const char** out, int* success);
/* The key "name" renames the node. A parameter may change, if the operator keeps its inputs and outputs. */
MXNET_DLL int MXSymbolSetAttr(SymbolHandle symbol, const char* key, const char* value);
MXNET_DLL int NNSymbolSetAttrs(SymbolHandle symbol, uint32_t num_param, const char** keys,
                               const char** values);
/* Keys and values in turn, out_size pairs of them. The first lists all nodes, with keys such as "fc$lr_mult",
 * and the second the first output's node. recursive_option is 0 for the first and 1 for the second. */
MXNET_DLL int MXSymbolListAttr(SymbolHandle symbol, uint32_t* out_size, const char*** out);
MXNET_DLL int MXSymbolListAttrShallow(SymbolHandle symbol, uint32_t* out_size, const char*** out);
MXNET_DLL int NNSymbolListAttrs(SymbolHandle symbol, int recursive_option, uint32_t* out_size,
                                const char*** out);

/* Infers the shapes of the arguments, outputs and auxiliary states. Given shape i is arg_shape_data from
 * arg_ind_ptr[i] to arg_ind_ptr[i + 1], for the variable keys[i], or for argument i if keys is null. complete
 * says whether every shape of the graph is known. An unknown rank or dimension is 0, or -1 in NumPy shape
 * mode. */
MXNET_DLL int MXSymbolInferShape(SymbolHandle sym, uint32_t num_args, const char** keys,
                                 const uint32_t* arg_ind_ptr, const uint32_t* arg_shape_data,
                                 uint32_t* in_shape_size, const uint32_t** in_shape_ndim,
                                 const uint32_t*** in_shape_data, uint32_t* out_shape_size,
                                 const uint32_t** out_shape_ndim, const uint32_t*** out_shape_data,
                                 uint32_t* aux_shape_size, const uint32_t** aux_shape_ndim,
                                 const uint32_t*** aux_shape_data, int* complete);
MXNET_DLL int MXSymbolInferShapeEx(SymbolHandle sym, uint32_t num_args, const char** keys,
                                   const uint32_t* arg_ind_ptr, const int* arg_shape_data,
                                   uint32_t* in_shape_size, const int** in_shape_ndim,
                                   const int*** in_shape_data, uint32_t* out_shape_size,
                                   const int** out_shape_ndim, const int*** out_shape_data,
                                   uint32_t* aux_shape_size, const int** aux_shape_ndim,
                                   const int*** aux_shape_data, int* complete);
MXNET_DLL int MXSymbolInferShapeEx64(SymbolHandle sym, uint32_t num_args, const char** keys,
                                     const int64_t* arg_ind_ptr, const int64_t* arg_shape_data,
                                     size_t* in_shape_size, const int** in_shape_ndim,
                                     const int64_t*** in_shape_data, size_t* out_shape_size,
                                     const int** out_shape_ndim, const int64_t*** out_shape_data,
                                     size_t* aux_shape_size, const int** aux_shape_ndim,
                                     const int64_t*** aux_shape_data, int* complete);
/* The same, but complete is always 1. */
MXNET_DLL int MXSymbolInferShapePartial(SymbolHandle sym, uint32_t num_args, const char** keys,
                                        const uint32_t* arg_ind_ptr, const uint32_t* arg_shape_data,
                                        uint32_t* in_shape_size, const uint32_t** in_shape_ndim,
                                        const uint32_t*** in_shape_data, uint32_t* out_shape_size,
                                        const uint32_t** out_shape_ndim, const uint32_t*** out_shape_data,
                                        uint32_t* aux_shape_size, const uint32_t** aux_shape_ndim,
                                        const uint32_t*** aux_shape_data, int* complete);
MXNET_DLL int MXSymbolInferShapePartialEx(SymbolHandle sym, uint32_t num_args, const char** keys,
                                          const uint32_t* arg_ind_ptr, const int* arg_shape_data,
                                          uint32_t* in_shape_size, const int** in_shape_ndim,
                                          const int*** in_shape_data, uint32_t* out_shape_size,
                                          const int** out_shape_ndim, const int*** out_shape_data,
                                          uint32_t* aux_shape_size, const int** aux_shape_ndim,
                                          const int*** aux_shape_data, int* complete);
MXNET_DLL int MXSymbolInferShapePartialEx64(SymbolHandle sym, uint32_t num_args, const char** keys,
                                            const int64_t* arg_ind_ptr, const int64_t* arg_shape_data,
                                            size_t* in_shape_size, const int** in_shape_ndim,
                                            const int64_t*** in_shape_data, size_t* out_shape_size,
                                            const int** out_shape_ndim, const int64_t*** out_shape_data,
                                            size_t* aux_shape_size, const int** aux_shape_ndim,
                                            const int64_t*** aux_shape_data, int* complete);

/* Likewise for element types, where -1 is unknown. */
MXNET_DLL int MXSymbolInferType(SymbolHandle sym, uint32_t num_args, const char** keys,
                                const int* arg_type_data, uint32_t* in_type_size, const int** in_type_data,
                                uint32_t* out_type_size, const int** out_type_data, uint32_t* aux_type_size,
                                const int** aux_type_data, int* complete);
MXNET_DLL int MXSymbolInferTypePartial(SymbolHandle sym, uint32_t num_args, const char** keys,
                                       const int* arg_type_data, uint32_t* in_type_size,
                                       const int** in_type_data, uint32_t* out_type_size,
                                       const int** out_type_data, uint32_t* aux_type_size,
                                       const int** aux_type_data, int* complete);

#ifdef __cplusplus
}
#endif

#endif
