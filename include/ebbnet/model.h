/* A checkpoint that is loaded before any input shape is known. Results and errors are as in
 * mxnet/c_predict_api.h. */
#ifndef EBBNET_MODEL_H_
#define EBBNET_MODEL_H_

#include <mxnet/c_predict_api.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void* EbbModelHandle;

/* Loads the text of a -symbol.json file and the bytes of a .params file. Neither is needed after the call.
 * The types are as in MXPredCreateEx(), and the outputs as in MXPredCreatePartialOut(); there may be none of
 * either. */
MXNET_DLL int EbbModelCreate(const char* symbol_json_str, const void* param_bytes, size_t param_size,
                             uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names,
                             const int* provided_arg_dtypes, uint32_t num_output_nodes,
                             const char** output_keys, EbbModelHandle* out);

/* The same on a device, which is given as in MXPredCreate(). */
MXNET_DLL int EbbModelCreateOn(const char* symbol_json_str, const void* param_bytes, size_t param_size,
                               int dev_type, int dev_id, uint32_t num_provided_arg_dtypes,
                               const char** provided_arg_dtype_names, const int* provided_arg_dtypes,
                               uint32_t num_output_nodes, const char** output_keys, EbbModelHandle* out);

/* The variables that the outputs depend on and the file lacks. `roles` says for each what it is: 0 an input,
 * 1 a label, which may be left out, and 2 a weight that the file should have had. The lists of this function
 * and the next are valid until the thread's next call that gives a list. */
MXNET_DLL int EbbModelListInputs(EbbModelHandle handle, uint32_t* count, const char*** names,
                                 const int** dtypes, const int** roles);

MXNET_DLL int EbbModelListOutputs(EbbModelHandle handle, uint32_t* count, const char*** names);

/* Makes a predictor on the model's weights. Free it with MXPredFree(), before or after the model. */
MXNET_DLL int EbbModelCreatePredictor(EbbModelHandle handle, uint32_t num_input_nodes,
                                      const char** input_keys, const uint32_t* input_shape_indptr,
                                      const uint32_t* input_shape_data, PredictorHandle* out);

/* One pass on arrays of any shape, which are read where they lie and converted if their type differs. The
 * outputs are new arrays on the model's device, for the caller to free. Any number of threads may call this
 * at once. */
MXNET_DLL int EbbModelPredict(EbbModelHandle handle, uint32_t num_inputs, const char** input_keys,
                              NDArrayHandle* inputs, uint32_t* num_outputs, NDArrayHandle** outputs);

/* The weights go back to the system once the model's predictors are freed too. */
MXNET_DLL int EbbModelFree(EbbModelHandle handle);

#ifdef __cplusplus
}
#endif

#endif
