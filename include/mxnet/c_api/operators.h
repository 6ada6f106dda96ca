/* The list of operators, from which front ends generate their bindings. */
#ifndef MXNET_C_API_OPERATORS_H_
#define MXNET_C_API_OPERATORS_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every forward operator of MXNet is listed. Using one that is not built is an error that says so. The lists
 * of names and an operator's name stay valid for good. */

/* Names and aliases. */
MXNET_DLL int MXListAllOpNames(uint32_t* out_size, const char*** out_array);
MXNET_DLL int NNListAllOpNames(uint32_t* out_size, const char*** out_array);

/* One handle for each operator, however many names it has. */
MXNET_DLL int MXSymbolListAtomicSymbolCreators(uint32_t* out_size, AtomicSymbolCreator** out_array);
MXNET_DLL int NNListUniqueOps(uint32_t* out_size, OpHandle** out_array);

/* Takes a name or an alias. */
MXNET_DLL int NNGetOpHandle(const char* op_name, OpHandle* op_out);
MXNET_DLL int MXSymbolGetAtomicSymbolName(AtomicSymbolCreator creator, const char** name);

/* The inputs, then the parameters, each with a type such as "int, optional, default='1'". key_var_num_args
 * names the parameter that counts the inputs, or is empty. return_type may be null. */
MXNET_DLL int MXSymbolGetAtomicSymbolInfo(AtomicSymbolCreator creator, const char** name,
                                          const char** description, uint32_t* num_args,
                                          const char*** arg_names, const char*** arg_type_infos,
                                          const char*** arg_descriptions, const char** key_var_num_args,
                                          const char** return_type);
MXNET_DLL int NNGetOpInfo(OpHandle op, const char** real_name, const char** description,
                          uint32_t* num_doc_args, const char*** arg_names, const char*** arg_type_infos,
                          const char*** arg_descriptions, const char** return_type);

/* The functions that came before operators. They are _set_value, _onehot_encode, fill_element_0index and
 * _imdecode. The list and its handles stay valid for good. */
MXNET_DLL int MXListFunctions(uint32_t* out_size, FunctionHandle** out_array);

/* Gives null if there is no such function. */
MXNET_DLL int MXGetFunction(const char* name, FunctionHandle* out);

/* return_type may be null. */
MXNET_DLL int MXFuncGetInfo(FunctionHandle fun, const char** name, const char** description,
                            uint32_t* num_args, const char*** arg_names, const char*** arg_type_infos,
                            const char*** arg_descriptions, const char** return_type);

/* The lengths of the three lists that MXFuncInvoke takes. In type_mask, 1 means that arrays come before
 * scalars, and 4 that the destination may be from MXNDArrayCreateNone. */
MXNET_DLL int MXFuncDescribe(FunctionHandle fun, uint32_t* num_use_vars, uint32_t* num_scalars,
                             uint32_t* num_mutate_vars, int* type_mask);

/* Only _imdecode takes a parameter: the bytes of the file, whose length is its last scalar. */
MXNET_DLL int MXFuncInvoke(FunctionHandle fun, NDArrayHandle* use_vars, float* scalar_args,
                           NDArrayHandle* mutate_vars);
MXNET_DLL int MXFuncInvokeEx(FunctionHandle fun, NDArrayHandle* use_vars, float* scalar_args,
                             NDArrayHandle* mutate_vars, int num_params, char** param_keys,
                             char** param_vals);

/* Packed functions take a list of values, each with a type code: 0 for an integer, 2 for a real, 4 for none,
 * 8 for an object, 11 for a string and 14 for an NDArray. Python reaches np.zeros and np.tensordot this way.
 */
typedef union {
  int64_t v_int64;
  double v_float64;
  void* v_handle;
  const char* v_str;
} MXNetValue;
typedef void* MXNetFunctionHandle;
typedef void* MXNetObjectHandle;

MXNET_DLL int MXNetFuncListGlobalNames(int* out_size, const char*** out_array);

/* Gives null if there is no such function. Freeing the handle is optional. */
MXNET_DLL int MXNetFuncGetGlobal(const char* name, MXNetFunctionHandle* out);
MXNET_DLL int MXNetFuncFree(MXNetFunctionHandle func);

/* The caller frees an object or an NDArray that is returned. */
MXNET_DLL int MXNetFuncCall(MXNetFunctionHandle func, MXNetValue* arg_values, int* type_codes, int num_args,
                            MXNetValue* ret_val, int* ret_type_code);
MXNET_DLL int MXNetObjectFree(MXNetObjectHandle obj);

#ifdef __cplusplus
}
#endif

#endif
