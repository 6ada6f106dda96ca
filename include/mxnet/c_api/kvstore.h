/* The key-value store that gathers gradients. */
#ifndef MXNET_C_API_KVSTORE_H_
#define MXNET_C_API_KVSTORE_H_

#include <stdbool.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `type` is "local", "device", "dist_sync" or "dist_device_sync". The last two wait for every rank of an MPI
 * job. */
MXNET_DLL int MXKVStoreCreate(const char* type, KVStoreHandle* out);
MXNET_DLL int MXKVStoreFree(KVStoreHandle handle);
/* The string is valid while the handle is. */
MXNET_DLL int MXKVStoreGetType(KVStoreHandle handle, const char** type);

/* A store has keys that are numbers or, through the functions that end in Ex, strings. Calls take effect in
 * order, whatever their `priority`. A distributed store may finish a push or a pull later, when an array that
 * it writes is next used. */
MXNET_DLL int MXKVStoreInit(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals);
MXNET_DLL int MXKVStoreInitEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals);
/* Sums the values of each key. The sum goes to the updater, or without one replaces what is stored. */
MXNET_DLL int MXKVStorePush(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                            int priority);
MXNET_DLL int MXKVStorePushEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals,
                              int priority);
MXNET_DLL int MXKVStorePull(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                            int priority);
MXNET_DLL int MXKVStorePullEx(KVStoreHandle handle, uint32_t num, const char** keys, NDArrayHandle* vals,
                              int priority);
/* The functions above pass over sparse arrays of `vals`, and these do so with `ignore_sparse`. */
MXNET_DLL int MXKVStorePullWithSparse(KVStoreHandle handle, uint32_t num, const int* keys,
                                      NDArrayHandle* vals, int priority, bool ignore_sparse);
MXNET_DLL int MXKVStorePullWithSparseEx(KVStoreHandle handle, uint32_t num, const char** keys,
                                        NDArrayHandle* vals, int priority, bool ignore_sparse);
/* Init and then Pull. */
MXNET_DLL int MXKVStoreBroadcast(KVStoreHandle handle, uint32_t vnum, const int* vkeys, uint32_t onum,
                                 const int* okeys, NDArrayHandle* vals, NDArrayHandle* outs, int priority);
MXNET_DLL int MXKVStoreBroadcastEx(KVStoreHandle handle, uint32_t vnum, const char** vkeys, uint32_t onum,
                                   const char** okeys, NDArrayHandle* vals, NDArrayHandle* outs,
                                   int priority);
/* Push and then Pull. */
MXNET_DLL int MXKVStorePushPull(KVStoreHandle handle, uint32_t vnum, const int* vkeys, uint32_t onum,
                                const int* okeys, NDArrayHandle* vals, NDArrayHandle* outs, int priority);
MXNET_DLL int MXKVStorePushPullEx(KVStoreHandle handle, uint32_t vnum, const char** vkeys, uint32_t onum,
                                  const char** okeys, NDArrayHandle* vals, NDArrayHandle* outs, int priority);
/* Gives each row-sparse array of `vals` those rows that its array of `row_ids` names, and no others. */
MXNET_DLL int MXKVStorePullRowSparse(KVStoreHandle handle, uint32_t num, const int* keys, NDArrayHandle* vals,
                                     const NDArrayHandle* row_ids, int priority);
MXNET_DLL int MXKVStorePullRowSparseEx(KVStoreHandle handle, uint32_t num, const char** keys,
                                       NDArrayHandle* vals, const NDArrayHandle* row_ids, int priority);

/* An updater changes `local` in place, and frees both handles. It runs within the push or, on a distributed
 * store, within the call that finishes it. */
typedef void(MXKVStoreUpdater)(int key, NDArrayHandle recv, NDArrayHandle local, void* handle);
typedef void(MXKVStoreStrUpdater)(const char* key, NDArrayHandle recv, NDArrayHandle local, void* handle);
MXNET_DLL int MXKVStoreSetUpdater(KVStoreHandle handle, MXKVStoreUpdater updater, void* updater_handle);
MXNET_DLL int MXKVStoreSetUpdaterEx(KVStoreHandle handle, MXKVStoreUpdater updater,
                                    MXKVStoreStrUpdater str_updater, void* updater_handle);

/* The parameters are "type", which must be "2bit", and "threshold". A "local" store does not compress. */
MXNET_DLL int MXKVStoreSetGradientCompression(KVStoreHandle handle, uint32_t num_params, const char** keys,
                                              const char** vals);

/* There are no servers. Once the process has made a distributed store, MXKVStoreIsWorkerNode gives 0, so that
 * a front end runs the optimizer itself. */
MXNET_DLL int MXKVStoreGetRank(KVStoreHandle handle, int* ret);
MXNET_DLL int MXKVStoreGetGroupSize(KVStoreHandle handle, int* ret);
MXNET_DLL int MXKVStoreGetNumDeadNode(KVStoreHandle handle, int node_id, int* number, int timeout_sec);
MXNET_DLL int MXKVStoreIsWorkerNode(int* ret);
MXNET_DLL int MXKVStoreIsServerNode(int* ret);
MXNET_DLL int MXKVStoreIsSchedulerNode(int* ret);
MXNET_DLL int MXKVStoreBarrier(KVStoreHandle handle);
MXNET_DLL int MXKVStoreSetBarrierBeforeExit(KVStoreHandle handle, int barrier_before_exit);
MXNET_DLL int MXKVStoreSendCommmandToServers(KVStoreHandle handle, int cmd_id, const char* cmd_body);

/* There are no servers, so the first returns at once. The second accepts only a worker's settings. */
typedef void(MXKVStoreServerController)(int head, const char* body, void* controller_handle);
MXNET_DLL int MXKVStoreRunServer(KVStoreHandle handle, MXKVStoreServerController controller,
                                 void* controller_handle);
MXNET_DLL int MXInitPSEnv(uint32_t num_vars, const char** keys, const char** vals);

#ifdef __cplusplus
}
#endif

#endif
