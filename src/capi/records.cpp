// The MXRecordIO functions.
#include "io/records.h"

#include <mxnet/c_api/data.h>

#include <climits>
#include <mutex>

#include "capi/arguments.h"
#include "capi/boundary.h"
#include "capi/handles.h"

namespace ebb::capi {
namespace {

struct WriterObject final : HandleObject {
  static constexpr HandleKind kind = HandleKind::record_writer;

  explicit WriterObject(std::string path) : writer(std::move(path)) {}

  std::mutex mutex;
  RecordWriter writer;
};

struct ReaderObject final : HandleObject {
  static constexpr HandleKind kind = HandleKind::record_reader;

  explicit ReaderObject(std::string path) : file(std::move(path)) {}

  std::mutex mutex;
  RecordFile file;
  uint64_t offset = 0;
  std::string record;
};

template <class Object>
int create(const char* uri, RecordIOHandle* out, Caller caller = {}) {
  return guarded(caller, [&] {
    auto& handle = result_argument(out, "out");
    handle = issue(std::make_shared<Object>(std::string(string_argument(uri, PATH_MAX, "uri"))));
  });
}

template <class Object>
int with_locked(RecordIOHandle handle, FunctionRef<void(Object&)> work, Caller caller = {}) {
  return guarded(caller, [&] {
    const auto object = find<Object>(handle);
    const std::scoped_lock lock(object->mutex);
    work(*object);
  });
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXRecordIOWriterCreate(const char* uri, RecordIOHandle* out) { return create<WriterObject>(uri, out); }

int MXRecordIOWriterFree(RecordIOHandle handle) {
  return guarded([&] { free_handle(WriterObject::kind, handle); });
}

int MXRecordIOWriterWriteRecord(RecordIOHandle handle, const char* buf, size_t size) {
  return with_locked<WriterObject>(handle, [&](WriterObject& object) {
    object.writer.write({array_argument(buf, size, "buf").data(), size});
  });
}

int MXRecordIOWriterTell(RecordIOHandle handle, size_t* pos) {
  return with_locked<WriterObject>(
      handle, [&](const WriterObject& object) { result_argument(pos, "pos") = object.writer.offset(); });
}

int MXRecordIOReaderCreate(const char* uri, RecordIOHandle* out) { return create<ReaderObject>(uri, out); }

int MXRecordIOReaderFree(RecordIOHandle handle) {
  return guarded([&] { free_handle(ReaderObject::kind, handle); });
}

int MXRecordIOReaderReadRecord(RecordIOHandle handle, const char** buf, size_t* size) {
  return with_locked<ReaderObject>(handle, [&](ReaderObject& object) {
    auto& bytes = result_argument(buf, "buf");
    auto& length = result_argument(size, "size");
    const std::optional<uint64_t> next = object.file.read(object.offset, object.record);
    object.offset = next.value_or(object.offset);
    bytes = next ? object.record.data() : nullptr;
    length = object.record.size();
  });
}

int MXRecordIOReaderSeek(RecordIOHandle handle, size_t pos) {
  return with_locked<ReaderObject>(handle, [&](ReaderObject& object) { object.offset = pos; });
}

int MXRecordIOReaderTell(RecordIOHandle handle, size_t* pos) {
  return with_locked<ReaderObject>(
      handle, [&](const ReaderObject& object) { result_argument(pos, "pos") = object.offset; });
}
