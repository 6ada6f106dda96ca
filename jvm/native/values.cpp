#include "values.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "capi/handles.h"

namespace ebb::jni {
namespace {

void require_object(JNIEnv* env, jobject object) {
  if (object != nullptr) return;
  const Local type(env, env->FindClass("java/lang/NullPointerException"));
  if (type.get() != nullptr) env->ThrowNew(type.get(), "a name, a value or a list is null");
  throw JavaFailed{};
}

jsize length_of(JNIEnv* env, jarray array) {
  require_object(env, array);
  return env->GetArrayLength(array);
}

jsize java_length(size_t count) {
  require(count <= std::numeric_limits<jsize>::max(), "{} elements are too many for a Java array", count);
  return static_cast<jsize>(count);
}

template <class T>
T made(JNIEnv* env, T object) {
  check_java(env);
  return object;
}

}  // namespace

const char** Strings::data() {
  if (pointers_.empty()) {
    for (const std::string& string : strings_) pointers_.push_back(string.c_str());
  }
  return pointers_.empty() ? nullptr : pointers_.data();
}

Handle Passing<Handle>::read(JNIEnv* env, jobject object) {
  return object == nullptr ? nullptr : reinterpret_cast<Handle>(env->GetLongField(object, java().handle));
}

Handles Passing<Handles>::read(JNIEnv* env, jobjectArray objects) {
  Handles handles(length_of(env, objects));
  for (size_t i = 0; i < handles.size(); ++i) {
    const Local object(env, made(env, env->GetObjectArrayElement(objects, static_cast<jsize>(i))));
    handles[i] = Passing<Handle>::read(env, object.get());
  }
  return handles;
}

jlongArray Passing<MadeList>::write(JNIEnv* env, const MadeList& made) {
  try {
    Longs tokens;
    for (Handle handle : made.handles) tokens.push_back(reinterpret_cast<int64_t>(handle));
    return Passing<Longs>::write(env, tokens);
  } catch (...) {
    for (Handle handle : made.handles) capi::free_handle_if_live(handle);
    throw;
  }
}

// JNI's own encoding is UTF-8 only for ASCII without nulls, so other text goes through Java's coder.
std::string Passing<std::string>::read(JNIEnv* env, jstring string) {
  require_object(env, string);
  const jsize length = env->GetStringLength(string);
  if (env->GetStringUTFLength(string) == length) {
    std::string ascii(length, '\0');
    env->GetStringUTFRegion(string, 0, length, ascii.data());
    check_java(env);
    return ascii;
  }
  const Local encoded(env, made(env, env->CallStaticObjectMethod(java().native, java().encode, string)));
  const Bytes bytes = Passing<Bytes>::read(env, static_cast<jbyteArray>(encoded.get()));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

jstring Passing<std::string>::write(JNIEnv* env, const std::string& string) {
  if (std::ranges::all_of(string, [](unsigned char c) { return c > 0 && c < 0x80; })) {
    return made(env, env->NewStringUTF(string.c_str()));
  }
  const Local bytes(env, Passing<Bytes>::write(env, std::as_bytes(std::span(string))));
  return static_cast<jstring>(
      made(env, env->CallStaticObjectMethod(java().native, java().decode, bytes.get())));
}

Strings Passing<Strings>::read(JNIEnv* env, jobjectArray strings) {
  Strings result;
  for (jsize i = 0, count = length_of(env, strings); i < count; ++i) {
    const Local string(env, made(env, env->GetObjectArrayElement(strings, i)));
    result.push_back(Passing<std::string>::read(env, static_cast<jstring>(string.get())));
  }
  return result;
}

jobjectArray Passing<Strings>::write(JNIEnv* env, const Strings& strings) {
  const jsize count = java_length(strings.size());
  jobjectArray array = made(env, env->NewObjectArray(count, java().string, nullptr));
  for (jsize i = 0; i < count; ++i) {
    const Local string(env, Passing<std::string>::write(env, strings[i]));
    env->SetObjectArrayElement(array, i, string.get());
    check_java(env);
  }
  return array;
}

Ints Passing<Ints>::read(JNIEnv* env, jintArray array) {
  Ints values(length_of(env, array));
  env->GetIntArrayRegion(array, 0, java_length(values.size()), values.data());
  check_java(env);
  return values;
}

jintArray Passing<Ints>::write(JNIEnv* env, const Ints& values) {
  jintArray array = made(env, env->NewIntArray(java_length(values.size())));
  env->SetIntArrayRegion(array, 0, java_length(values.size()), values.data());
  return made(env, array);
}

Longs Passing<Longs>::read(JNIEnv* env, jlongArray array) {
  Longs values(length_of(env, array));
  env->GetLongArrayRegion(array, 0, java_length(values.size()), values.data());
  check_java(env);
  return values;
}

jlongArray Passing<Longs>::write(JNIEnv* env, const Longs& values) {
  jlongArray array = made(env, env->NewLongArray(java_length(values.size())));
  env->SetLongArrayRegion(array, 0, java_length(values.size()), values.data());
  return made(env, array);
}

Bytes Passing<Bytes>::read(JNIEnv* env, jbyteArray array) {
  Bytes bytes(length_of(env, array));
  env->GetByteArrayRegion(array, 0, java_length(bytes.size()), reinterpret_cast<jbyte*>(bytes.data()));
  check_java(env);
  return bytes;
}

jbyteArray Passing<Bytes>::write(JNIEnv* env, std::span<const std::byte> bytes) {
  jbyteArray array = made(env, env->NewByteArray(java_length(bytes.size())));
  env->SetByteArrayRegion(array, 0, java_length(bytes.size()), reinterpret_cast<const jbyte*>(bytes.data()));
  return made(env, array);
}

}  // namespace ebb::jni
