/* What the library holds in memory, and a limit on it. Results and errors are as in mxnet/c_predict_api.h. */
#ifndef EBBNET_MEMORY_H_
#define EBBNET_MEMORY_H_

#include <mxnet/c_predict_api.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases add fields only at the end. */
typedef struct EbbMemoryStatistics {
  uint64_t tensor_bytes;      /* the sum of the four kinds below; this is what the limit caps */
  uint64_t peak_tensor_bytes; /* since the library was loaded */
  uint64_t limit_bytes;       /* 0 for none */
  uint64_t weight_bytes;      /* as read from checkpoints, and constants folded from them */
  uint64_t packed_bytes;      /* weights rearranged for a kernel */
  uint64_t activation_bytes;  /* the arenas that forward passes work in */
  uint64_t array_bytes;       /* inputs, outputs and array lists */
  uint64_t metadata_bytes;    /* graphs, plans and other small objects */
  uint64_t live_handles;      /* of every kind */
  uint64_t cached_bytes;   /* pages that arrays have left, kept briefly for the next; part of tensor_bytes */
  uint64_t gpu_bytes;      /* the part of tensor_bytes that is on GPUs */
  uint64_t peak_gpu_bytes; /* since the library was loaded */
} EbbMemoryStatistics;

/* Pass sizeof(EbbMemoryStatistics) as `size`. Exactly that many bytes are written, and fields that the
 * library does not know are zero, so a program and a library of different ages work together. */
MXNET_DLL int EbbGetMemoryStatistics(EbbMemoryStatistics* out, size_t size);

/* Makes any call fail that would take tensor_bytes past `bytes`; its handle stays usable. 0 removes the
 * limit. This overrides EBB_MEMORY_LIMIT until that variable changes. */
MXNET_DLL int EbbSetMemoryLimit(uint64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
