/* Runs a saved MXNet model from C. The types and functions are binary compatible with MXNet 1.9.1's.
 *
 * A function that returns int gives 0 on success. On failure it gives -1, leaves its output arguments as they
 * were, and MXGetLastError() has the cause. Any thread may use or free any handle.
 *
 * Input shapes are passed as three arrays. Input i is named input_keys[i], and its dimensions are those of
 * input_shape_data from index input_shape_indptr[i] up to input_shape_indptr[i + 1]. One batch of images is
 * {"data"}, {0, 4}, {1, 3, 224, 224}. */
#ifndef MXNET_C_PREDICT_API_H_
#define MXNET_C_PREDICT_API_H_

#include <stdbool.h>
#include <stdint.h>

#ifndef MXNET_DLL
#define MXNET_DLL __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t mx_uint;
typedef float mx_float;

/* Handles are tokens, not addresses. One that is null, freed or of another kind gets an error. */
typedef void* PredictorHandle;
typedef void* NDListHandle;
typedef void* NDArrayHandle;

/* Receives a value's name, the value, and the pointer that was given to MXPredSetMonitorCallback(). */
typedef void (*PredMonitorCallback)(const char*, NDArrayHandle, void*);

/* The calling thread's latest failure, or "". Its next failure overwrites the text. */
MXNET_DLL const char* MXGetLastError(void);

/* Makes a predictor from the text of a -symbol.json file and the bytes of a .params file. Neither is needed
 * after the call. dev_type is 1 for the CPU, and 2 for the GPU numbered dev_id. */
MXNET_DLL int MXPredCreate(const char* symbol_json_str, const void* param_bytes, int param_size, int dev_type,
                           int dev_id, uint32_t num_input_nodes, const char** input_keys,
                           const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                           PredictorHandle* out);

/* MXPredCreate() for inputs that are not float32. The type numbers are 0 float32, 1 float64, 2 float16,
 * 3 uint8, 4 int32, 5 int8, 6 int64 and 7 bool. */
MXNET_DLL int MXPredCreateEx(const char* symbol_json_str, const void* param_bytes, int param_size,
                             int dev_type, int dev_id, uint32_t num_input_nodes, const char** input_keys,
                             const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                             uint32_t num_provided_arg_dtypes, const char** provided_arg_dtype_names,
                             const int* provided_arg_dtypes, PredictorHandle* out);

/* MXPredCreate() with the named nodes, such as "pool1", in place of the graph's own outputs. */
MXNET_DLL int MXPredCreatePartialOut(const char* symbol_json_str, const void* param_bytes, int param_size,
                                     int dev_type, int dev_id, uint32_t num_input_nodes,
                                     const char** input_keys, const uint32_t* input_shape_indptr,
                                     const uint32_t* input_shape_data, uint32_t num_output_nodes,
                                     const char** output_keys, PredictorHandle* out);

/* Fills out[0] to out[num_threads - 1] with predictors that share one copy of the weights and can run at the
 * same time. Either all are made, or none. Free each one. */
MXNET_DLL int MXPredCreateMultiThread(const char* symbol_json_str, const void* param_bytes, int param_size,
                                      int dev_type, int dev_id, uint32_t num_input_nodes,
                                      const char** input_keys, const uint32_t* input_shape_indptr,
                                      const uint32_t* input_shape_data, int num_threads,
                                      PredictorHandle* out);

/* Makes a second predictor for other input shapes, on the same weights. Inputs that are not named keep their
 * shapes. Both handles stay usable, and both must be freed, in either order. */
MXNET_DLL int MXPredReshape(uint32_t num_input_nodes, const char** input_keys,
                            const uint32_t* input_shape_indptr, const uint32_t* input_shape_data,
                            PredictorHandle handle, PredictorHandle* out);

/* An output's dimensions. *shape_data belongs to the handle and is valid until the handle is freed. */
MXNET_DLL int MXPredGetOutputShape(PredictorHandle handle, uint32_t index, uint32_t** shape_data,
                                   uint32_t* shape_ndim);

/* Sets *out_dtype to an output's type number. */
MXNET_DLL int MXPredGetOutputType(PredictorHandle handle, uint32_t out_index, int* out_dtype);

/* Copies in an input. `size` must be its number of elements. For an input that is not float32, `data` points
 * to elements of the input's own type. */
MXNET_DLL int MXPredSetInput(PredictorHandle handle, const char* key, const float* data, uint32_t size);

/* Computes the outputs, and returns when they are ready. */
MXNET_DLL int MXPredForward(PredictorHandle handle);

/* MXPredForward() in pieces: call it with step 0, 1, 2 and so on until *step_left is 0. */
MXNET_DLL int MXPredPartialForward(PredictorHandle handle, int step, int* step_left);

/* Copies out an output. `size` must be its number of elements, which have the output's own type. */
MXNET_DLL int MXPredGetOutput(PredictorHandle handle, uint32_t index, float* data, uint32_t size);

/* Has each forward pass report every operator's results, and with monitor_all its inputs too. A null callback
 * ends that. The callback may call any function of the library. It reads the array with the MXNDArray
 * functions of c_api.h, and may free it; otherwise the predictor's next pass, or its release, does. */
MXNET_DLL int MXPredSetMonitorCallback(PredictorHandle handle, PredMonitorCallback callback,
                                       void* callback_handle, bool monitor_all);

/* Gives the system back the memory that only this predictor holds. If another thread is in a call on
 * the handle, that call completes and the memory goes back as it returns. */
MXNET_DLL int MXPredFree(PredictorHandle handle);

/* Reads the arrays of a .params or .nd file from its bytes, and sets *out_length to their number. */
MXNET_DLL int MXNDListCreate(const char* nd_file_bytes, int nd_file_size, NDListHandle* out,
                             uint32_t* out_length);

/* One array's name ("" in a file without names), its elements as float32, and its dimensions. The pointers
 * are valid until the list is freed. */
MXNET_DLL int MXNDListGet(NDListHandle handle, uint32_t index, const char** out_key, const float** out_data,
                          const uint32_t** out_shape, uint32_t* out_ndim);

MXNET_DLL int MXNDListFree(NDListHandle handle);

#ifdef __cplusplus
}
#endif

#endif
