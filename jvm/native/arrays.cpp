// Native methods for arrays: their elements, their files, and operators on them.
#include <dlpack/dlpack.h>
#include <mxnet/c_api.h>

#include <memory>

#include "base/error.h"
#include "methods.h"

namespace ebb::jni {
namespace {

Made create(const Longs& shape, int dtype, int device_type, int device_id) {
  Made array;
  check(MXNDArrayCreateEx64(shape.data(), static_cast<int>(shape.size()), device_type, device_id, 0, dtype,
                            &array.handle));
  return array;
}

// A Java array or a direct buffer, whose bounds Java has checked. No JNI call may be made while this lives.
class Elements {
 public:
  Elements(jobject holder, jint release_mode) : env_(current_env()), release_mode_(release_mode) {
    start_ = env_->GetDirectBufferAddress(holder);
    if (start_ != nullptr) return;
    array_ = static_cast<jarray>(holder);
    start_ = env_->GetPrimitiveArrayCritical(array_, nullptr);
    if (start_ == nullptr) throw std::bad_alloc();
  }
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;
  ~Elements() {
    if (array_ != nullptr) env_->ReleasePrimitiveArrayCritical(array_, start_, release_mode_);
  }

  std::byte* at(int64_t offset) const { return static_cast<std::byte*>(start_) + offset; }

 private:
  JNIEnv* env_;
  jint release_mode_;
  jarray array_ = nullptr;
  void* start_ = nullptr;
};

// A second handle, so that a racing close cannot run the array's deleter while Elements forbids JNI calls.
using Held = std::unique_ptr<void, decltype(&MXNDArrayFree)>;
Made share(Handle array) {
  Made other;
  check(MXNDArrayDetach(array, &other.handle));
  return other;
}

void write_elements(Handle array, jobject source, int64_t offset, int64_t count) {
  const Held held(share(array).handle, MXNDArrayFree);
  if (count > 0) check(MXNDArraySyncCopyFromCPU(held.get(), Elements(source, JNI_ABORT).at(offset), count));
}

void read_elements(Handle array, jobject destination, int64_t offset, int64_t count) {
  const Held held(share(array).handle, MXNDArrayFree);
  // The collector may wait on Elements, so whatever else takes time comes first.
  check(MXNDArrayWaitToRead(held.get()));
  if (count > 0) check(MXNDArraySyncCopyToCPU(held.get(), Elements(destination, 0).at(offset), count));
}

// Runs on whichever thread lets go of the array last.
void release_buffer(DLManagedTensor* tensor) {
  JavaVM* machine = java().machine;
  JNIEnv* env = nullptr;
  const bool foreign = machine->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK;
  if (foreign && machine->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&env), nullptr) != JNI_OK)
    return;
  env->DeleteGlobalRef(static_cast<jobject>(tensor->manager_ctx));
  if (foreign) machine->DetachCurrentThread();
}

Made wrap(jobject buffer, int64_t offset, Longs shape, int type_code, int type_bits) {
  JNIEnv* env = current_env();
  DLManagedTensor tensor{
      .dl_tensor = {.data = env->GetDirectBufferAddress(buffer),
                    .device = {kDLCPU, 0},
                    .ndim = static_cast<int>(shape.size()),
                    .dtype = {static_cast<uint8_t>(type_code), static_cast<uint8_t>(type_bits), 1},
                    .shape = shape.data(),
                    .byte_offset = static_cast<uint64_t>(offset)},
      .manager_ctx = env->NewGlobalRef(buffer),
      .deleter = release_buffer};
  if (tensor.manager_ctx == nullptr) throw std::bad_alloc();
  Made array;
  const int status = MXNDArrayFromDLPackEx(&tensor, true, &array.handle);
  if (status != 0) release_buffer(&tensor);
  check(status);
  return array;
}

// The element type, the device's type and number, the storage type, and then the dimensions.
Longs describe(Handle array) {
  const Held held(share(array).handle, MXNDArrayFree);  // which keeps the dimensions alive
  int dtype = 0;
  int device_type = 0;
  int device_id = 0;
  int storage = 0;
  int rank = 0;
  const int64_t* dims = nullptr;
  check(MXNDArrayGetDType(held.get(), &dtype));
  check(MXNDArrayGetContext(held.get(), &device_type, &device_id));
  check(MXNDArrayGetStorageType(held.get(), &storage));
  check(MXNDArrayGetShapeEx64(held.get(), &rank, &dims));
  Longs description = {dtype, device_type, device_id, storage};
  if (rank > 0) description.insert(description.end(), dims, dims + rank);
  return description;
}

Made slice(Handle array, int64_t begin, int64_t end) {
  Made view;
  check(MXNDArraySlice64(array, begin, end, &view.handle));
  return view;
}

Made row(Handle array, int64_t index) {
  Made view;
  check(MXNDArrayAt64(array, index, &view.handle));
  return view;
}

Made reshape(Handle array, Longs dims, bool reverse) {
  Made view;
  check(MXNDArrayReshape64(array, static_cast<int>(dims.size()), dims.data(), reverse, &view.handle));
  return view;
}

Made create_sparse(int storage, const Longs& shape, int dtype, int device_type, int device_id, int parts) {
  constexpr int int64_code = 6;
  Ints types(parts, int64_code);
  Ints ranks(parts, 1);
  const Longs extents(parts, 0);
  Made array;
  check(MXNDArrayCreateSparseEx64(storage, shape.data(), static_cast<int>(shape.size()), device_type,
                                  device_id, 1, dtype, parts, types.data(), ranks.data(), extents.data(),
                                  &array.handle));
  return array;
}

// Part -1 is the values.
Made sparse_part(Handle array, int part) {
  Made copy;
  check(part < 0 ? MXNDArrayGetDataNDArray(array, &copy.handle)
                 : MXNDArrayGetAuxNDArray(array, part, &copy.handle));
  return copy;
}

void set_sparse_part(Handle array, int part, Handle source) {
  check(MXNDArraySyncCopyFromNDArray(array, source, part));
}

void check_format(Handle array) { check(MXNDArraySyncCheckFormat(array, true)); }

void wait_to_read(Handle array) { check(MXNDArrayWaitToRead(array)); }

MadeList invoke_operator(int64_t op, Handles inputs, Strings keys, Strings values, Handles outputs) {
  int count = static_cast<int>(outputs.size());
  Handle* results = outputs.empty() ? nullptr : outputs.data();
  check(MXImperativeInvoke(reinterpret_cast<OpHandle>(op), static_cast<int>(inputs.size()), inputs.data(),
                           &count, &results, static_cast<int>(keys.size()), keys.data(), values.data()));
  return outputs.empty() ? MadeList(results, count) : MadeList();
}

void save(const std::string& path, Handles arrays, Strings names) {
  check(MXNDArraySave(path.c_str(), arrays.size(), arrays.data(), names.data()));
}

// `names` is an Object[1], which is given the String[].
MadeList load(const std::string& path, jobject names) {
  uint32_t count = 0;
  uint32_t name_count = 0;
  Handle* arrays = nullptr;
  const char** listed = nullptr;
  check(MXNDArrayLoad(path.c_str(), &count, &arrays, &name_count, &listed));
  try {
    JNIEnv* env = current_env();
    const Local strings(env, Passing<Strings>::write(env, {listed, name_count}));
    env->SetObjectArrayElement(static_cast<jobjectArray>(names), 0, strings.get());
    check_java(env);
    return {arrays, count};
  } catch (...) {
    for (Handle array : std::span(arrays, count)) MXNDArrayFree(array);
    throw;
  }
}

Bytes serialize(Handle array) {
  size_t size = 0;
  const char* bytes = nullptr;
  check(MXNDArraySaveRawBytes(array, &size, &bytes));
  const auto* first = reinterpret_cast<const std::byte*>(bytes);
  return {first, first + size};
}

Made deserialize(const Bytes& bytes) {
  Made array;
  check(MXNDArrayLoadFromRawBytes(bytes.data(), bytes.size(), &array.handle));
  return array;
}

}  // namespace

void define_arrays(const Methods& methods) {
  methods.define<create>("createArray");
  methods.define<share>("shareArray");
  methods.define<write_elements>("writeArray");
  methods.define<read_elements>("readArray");
  methods.define<wrap>("wrapBuffer");
  methods.define<describe>("describeArray");
  methods.define<slice>("sliceArray");
  methods.define<row>("arrayRow");
  methods.define<reshape>("reshapeArray");
  methods.define<create_sparse>("createSparse");
  methods.define<sparse_part>("sparsePart");
  methods.define<set_sparse_part>("setSparsePart");
  methods.define<check_format>("checkFormat");
  methods.define<wait_to_read>("waitToRead");
  methods.define<invoke_operator>("invoke");
  methods.define<save>("saveArrays");
  methods.define<load>("loadArrays");
  methods.define<serialize>("serializeArray");
  methods.define<deserialize>("deserializeArray");
}

}  // namespace ebb::jni
