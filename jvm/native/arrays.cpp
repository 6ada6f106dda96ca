// Native methods for arrays: their elements, their files, and operators on them.
#include <dlpack/dlpack.h>
#include <mxnet/c_api.h>

#include "capi/array.h"
#include "methods.h"

namespace ebb::jni {
namespace {

Made create(const Longs& shape, int dtype, int device_type, int device_id) {
  Made array;
  check(MXNDArrayCreateEx64(shape.data(), static_cast<int>(shape.size()), device_type, device_id, 0, dtype,
                            &array.handle));
  return array;
}

Made share(Handle array) {
  Made other;
  check(MXNDArrayDetach(array, &other.handle));
  return other;
}

// Calls `copy` with a Java array's own functions for regions, and the C type of its elements. Pinning the
// array instead would hold up the collector for the length of the copy, and make it drop requests to collect.
template <class Copy>
void with_region(int holder_type, const Copy& copy) {
  switch (static_cast<DType>(holder_type)) {
    case DType::float32:
      return copy(&JNIEnv::GetFloatArrayRegion, &JNIEnv::SetFloatArrayRegion, jfloatArray{}, jfloat{});
    case DType::float64:
      return copy(&JNIEnv::GetDoubleArrayRegion, &JNIEnv::SetDoubleArrayRegion, jdoubleArray{}, jdouble{});
    case DType::int32:
      return copy(&JNIEnv::GetIntArrayRegion, &JNIEnv::SetIntArrayRegion, jintArray{}, jint{});
    case DType::int64:
      return copy(&JNIEnv::GetLongArrayRegion, &JNIEnv::SetLongArrayRegion, jlongArray{}, jlong{});
    default:
      return copy(&JNIEnv::GetByteArrayRegion, &JNIEnv::SetByteArrayRegion, jbyteArray{}, jbyte{});
  }
}

// The source is a direct buffer, whose bounds Java has checked, or an array of `holder_type`.
void write_elements(Handle handle, jobject source, int holder_type, int offset) {
  const Array array = capi::array_argument(handle);
  const size_t bytes = array.type().bytes();
  if (bytes == 0) return;
  JNIEnv* env = current_env();
  if (auto* direct = static_cast<std::byte*>(env->GetDirectBufferAddress(source))) {
    return check(MXNDArraySyncCopyFromCPU(handle, direct + offset, array.shape().elements()));
  }
  array.update(true, [&](std::byte* elements) {
    with_region(holder_type, [&]<class Holder, class T>(auto get, auto /*set*/, Holder, T) {
      (env->*get)(static_cast<Holder>(source), offset, static_cast<jsize>(bytes / sizeof(T)),
                  reinterpret_cast<T*>(elements));
    });
  });
  check_java(env);
}

void read_elements(Handle handle, jobject destination, int holder_type, int offset) {
  const Array array = capi::array_argument(handle);
  const size_t bytes = array.type().bytes();
  if (bytes == 0) return;
  JNIEnv* env = current_env();
  if (auto* direct = static_cast<std::byte*>(env->GetDirectBufferAddress(destination))) {
    return check(MXNDArraySyncCopyToCPU(handle, direct + offset, array.shape().elements()));
  }
  const Tensor tensor = array.read_to_host();
  with_region(holder_type, [&]<class Holder, class T>(auto /*get*/, auto set, Holder, T) {
    (env->*set)(static_cast<Holder>(destination), offset, static_cast<jsize>(bytes / sizeof(T)),
                reinterpret_cast<const T*>(tensor.data()));
  });
  check_java(env);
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
Longs describe(Handle handle) {
  const Array array = capi::array_argument(handle);
  int storage = 0;
  check(MXNDArrayGetStorageType(handle, &storage));
  Longs description = {static_cast<int>(array.dtype()), static_cast<int>(array.context().kind),
                       array.context().id, storage};
  description.insert(description.end(), array.shape().begin(), array.shape().end());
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
