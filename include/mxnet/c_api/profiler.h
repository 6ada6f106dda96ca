/* The profiler, which writes a Chrome trace and sums up times. docs/profiler.md describes both. */
#ifndef MXNET_C_API_PROFILER_H_
#define MXNET_C_API_PROFILER_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A domain, a task, a frame, an event or a counter. */
typedef void* ProfileHandle;

/* A key that is not given goes back to its default. */
MXNET_DLL int MXSetProfilerConfig(int num_params, const char* const* keys, const char* const* vals);
/* `state` is 1 to run and 0 to stop. */
MXNET_DLL int MXSetProfilerState(int state);
MXNET_DLL int MXProfilePause(int paused);
/* Brings the trace file up to date, and stops the profiler if `finished` is not 0. */
MXNET_DLL int MXDumpProfile(int finished);

/* As the four above. `profile_process` must be 0, for this process, and the store is not used. */
MXNET_DLL int MXSetProcessProfilerConfig(int num_params, const char* const* keys, const char* const* vals,
                                         KVStoreHandle kvstoreHandle);
MXNET_DLL int MXSetProcessProfilerState(int state, int profile_process, KVStoreHandle kvStoreHandle);
MXNET_DLL int MXProcessProfilePause(int paused, int profile_process, KVStoreHandle kvStoreHandle);
MXNET_DLL int MXDumpProcessProfile(int finished, int profile_process, KVStoreHandle kvStoreHandle);

/* `format` is 0 for a table and 1 for JSON. `sort_by` is 0 to 4 for total, average, minimum, maximum and
 * count. The text is valid until this thread's next call that returns a string or a list. */
MXNET_DLL int MXAggregateProfileStatsPrintEx(const char** out_str, int reset, int format, int sort_by,
                                             int ascending);
/* A table, with the largest total first. */
MXNET_DLL int MXAggregateProfileStatsPrint(const char** out_str, int reset);

/* A domain groups tasks, frames, counters and markers. It may be destroyed before them. */
MXNET_DLL int MXProfileCreateDomain(const char* domain, ProfileHandle* out);
MXNET_DLL int MXProfileCreateTask(ProfileHandle domain, const char* task_name, ProfileHandle* out);
MXNET_DLL int MXProfileCreateFrame(ProfileHandle domain, const char* frame_name, ProfileHandle* out);
MXNET_DLL int MXProfileCreateEvent(const char* event_name, ProfileHandle* out);
MXNET_DLL int MXProfileCreateCounter(ProfileHandle domain, const char* counter_name, ProfileHandle* out);
MXNET_DLL int MXProfileDestroyHandle(ProfileHandle frame_handle);

/* For a task, a frame or an event. It is recorded if the profiler is running when it stops. */
MXNET_DLL int MXProfileDurationStart(ProfileHandle duration_handle);
MXNET_DLL int MXProfileDurationStop(ProfileHandle duration_handle);

MXNET_DLL int MXProfileSetCounter(ProfileHandle counter_handle, uint64_t value);
MXNET_DLL int MXProfileAdjustCounter(ProfileHandle counter_handle, int64_t value);

/* `scope` is "global", "process", "thread", "task" or "marker". */
MXNET_DLL int MXProfileSetMarker(ProfileHandle domain, const char* instant_marker_name, const char* scope);

#ifdef __cplusplus
}
#endif

#endif
