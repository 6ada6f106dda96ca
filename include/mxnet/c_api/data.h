/* RecordIO files and data iterators. */
#ifndef MXNET_C_API_DATA_H_
#define MXNET_C_API_DATA_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The kinds of iterator. The list stays valid. */
MXNET_DLL int MXListDataIters(uint32_t* out_size, DataIterCreator** out_array);
MXNET_DLL int MXDataIterGetIterInfo(DataIterCreator creator, const char** name, const char** description,
                                    uint32_t* num_args, const char*** arg_names, const char*** arg_type_infos,
                                    const char*** arg_descriptions);

MXNET_DLL int MXDataIterCreateIter(DataIterCreator creator, uint32_t num_param, const char** keys,
                                   const char** vals, DataIterHandle* out);
MXNET_DLL int MXDataIterFree(DataIterHandle handle);

/* Reads a batch. `out` is 0 at the end of a pass. */
MXNET_DLL int MXDataIterNext(DataIterHandle handle, int* out);
/* Starts the next pass. */
MXNET_DLL int MXDataIterBeforeFirst(DataIterHandle handle);

/* The last batch that was read. The caller frees the arrays, and later batches do not change them. */
MXNET_DLL int MXDataIterGetData(DataIterHandle handle, NDArrayHandle* out);
MXNET_DLL int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle* out);
MXNET_DLL int MXDataIterGetIndex(DataIterHandle handle, uint64_t** out_index, uint64_t* out_size);
/* How many of its last examples only fill it up. */
MXNET_DLL int MXDataIterGetPadNum(DataIterHandle handle, int* pad);

/* A record is in the file when the call that writes it returns. A write that fails leaves no part of it. */
MXNET_DLL int MXRecordIOWriterCreate(const char* uri, RecordIOHandle* out);
MXNET_DLL int MXRecordIOWriterFree(RecordIOHandle handle);
MXNET_DLL int MXRecordIOWriterWriteRecord(RecordIOHandle handle, const char* buf, size_t size);
MXNET_DLL int MXRecordIOWriterTell(RecordIOHandle handle, size_t* pos);

MXNET_DLL int MXRecordIOReaderCreate(const char* uri, RecordIOHandle* out);
MXNET_DLL int MXRecordIOReaderFree(RecordIOHandle handle);
/* `buf` is null at the end of the file. The bytes are valid until this reader reads again, or is freed. */
MXNET_DLL int MXRecordIOReaderReadRecord(RecordIOHandle handle, const char** buf, size_t* size);
MXNET_DLL int MXRecordIOReaderSeek(RecordIOHandle handle, size_t pos);
MXNET_DLL int MXRecordIOReaderTell(RecordIOHandle handle, size_t* pos);

#ifdef __cplusplus
}
#endif

#endif
