/* The library as a whole. */
#ifndef MXNET_C_API_LIBRARY_H_
#define MXNET_C_API_LIBRARY_H_

#include <stdbool.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The MXNet release whose interface this is: 10901, for 1.9.1. */
MXNET_DLL int MXGetVersion(int* out);

/* The number of GPUs that the library can use. */
MXNET_DLL int MXGetGPUCount(int* out);

/* Returns the pages that are kept for reuse to the system. Freeing a model does this too. */
MXNET_DLL int MXStorageEmptyCache(int dev_type, int dev_id);

/* Empties the cache and ends idle worker threads. It is optional, and handles stay usable. */
MXNET_DLL int MXNotifyShutdown(void);

/* MXNet's build options, and whether this library has what each stands for. The list is never freed. */
struct LibFeature {
  const char* name;
  bool enabled;
};
MXNET_DLL int MXLibInfoFeatures(const struct LibFeature** lib_feature, size_t* size);

/* Restart the random numbers of all devices, or of one. */
MXNET_DLL int MXRandomSeed(int seed);
MXNET_DLL int MXRandomSeedContext(int seed, int dev_type, int dev_id);

/* Whether a rank or an extent of 0 is real, rather than unknown: 0 for no, 1 on this thread, 2 on all. */
MXNET_DLL int MXIsNumpyShape(int* curr);
MXNET_DLL int MXSetIsNumpyShape(int is_np_shape, int* prev);

/* Accepted, and without effect: no work is queued, and the pool's size is set by the environment. */
MXNET_DLL int MXEngineSetBulkSize(int bulk_size, int* prev_bulk_size);
MXNET_DLL int MXSetNumOMPThreads(int thread_num);

/* These fail, since there is no GPU to ask. */
MXNET_DLL int MXGetGPUMemoryInformation(int dev, int* free_mem, int* total_mem);
MXNET_DLL int MXGetGPUMemoryInformation64(int dev, uint64_t* free_mem, uint64_t* total_mem);

/* The environment as the library sees it. A null value means that the variable is not set. */
MXNET_DLL int MXGetEnv(const char* name, const char** value);
MXNET_DLL int MXSetEnv(const char* name, const char* value);

#ifdef __cplusplus
}
#endif

#endif
