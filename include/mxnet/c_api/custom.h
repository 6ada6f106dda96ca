/* Operators that the caller implements. */
#ifndef MXNET_C_API_CUSTOM_H_
#define MXNET_C_API_CUSTOM_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every callback runs on the thread that needs it, with no lock held, and returns 0 for failure. */

/* The callbacks of a property, which describes an operator with given parameters. */
enum CustomOpPropCallbacks {
  kCustomOpPropDelete,
  kCustomOpPropListArguments,
  kCustomOpPropListOutputs,
  kCustomOpPropListAuxiliaryStates,
  kCustomOpPropInferShape,
  kCustomOpPropDeclareBackwardDependency,
  kCustomOpPropCreateOperator,
  kCustomOpPropInferType,
  kCustomOpPropInferStorageType,
  kCustomOpPropBackwardInferStorageType
};
/* The callbacks of an instance, which a property makes for given shapes and types. */
enum CustomOpCallbacks { kCustomOpDelete, kCustomOpForward, kCustomOpBackward };

typedef int (*CustomOpDelFunc)(void* state);
/* The list ends with a null pointer. */
typedef int (*CustomOpListFunc)(char*** names, void* state);
/* These two see the arguments, then the outputs, then the auxiliary states, and replace each entry. */
typedef int (*CustomOpInferShapeFunc)(int count, int* ndims, int** shapes, void* state);
typedef int (*CustomOpInferTypeFunc)(int count, int* types, void* state);
/* Picks, from the numbers in the first three lists, those of the arrays that the gradient reads. */
typedef int (*CustomOpBwdDepFunc)(const int* out_grad, const int* in_data, const int* out_data, int* num_deps,
                                  int** deps, void* state);
typedef int (*CustomOpCreateFunc)(const char* ctx, int num_inputs, unsigned** shapes, const int* ndims,
                                  const int* dtypes, struct MXCallbackList* ret, void* state);
/* The callback frees the handles. Tags: 0 argument, 1 output, 2 argument's gradient, 3 output's gradient,
 * 4 auxiliary state. */
typedef int (*CustomOpFBFunc)(int size, void** handles, int* tags, const int* reqs, int is_train,
                              void* state);
typedef int (*CustomOpPropCreator)(const char* op_type, int num_kwargs, const char** keys,
                                   const char** values, struct MXCallbackList* ret);

/* Makes `op_type` a value of the Custom operator's parameter, in place of any earlier one of that name. */
MXNET_DLL int MXCustomOpRegister(const char* op_type, CustomOpPropCreator creator);

#ifdef __cplusplus
}
#endif

#endif
