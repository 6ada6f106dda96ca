/* The handles of the general C API. Results and errors are as described in c_predict_api.h.
 *
 * A list or string that a function hands out is valid until the same thread calls another function that hands
 * one out, unless its comment says otherwise. */
#ifndef MXNET_C_API_TYPES_H_
#define MXNET_C_API_TYPES_H_

#include <stddef.h>

#include "../c_predict_api.h"

typedef int64_t dim_t;

typedef void* SymbolHandle;
typedef void* ExecutorHandle;
typedef void* CachedOpHandle;
typedef void* KVStoreHandle;
typedef void* DataIterHandle;
typedef void* RecordIOHandle;

/* These name a kind of thing, and are never freed. */
typedef void* AtomicSymbolCreator;
typedef void* OpHandle;
typedef void* DataIterCreator;
typedef const void* FunctionHandle;

/* Functions of the caller's, each with a pointer of its own. */
struct MXCallbackList {
  int num_callbacks;
  int (**callbacks)(void);
  void** contexts;
};

#endif
