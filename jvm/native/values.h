// How the arguments and results of native methods pass between Java and C++. Each is copied, so that no
// JNI array or string is ever left to release.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "java.h"

namespace ebb::jni {

// A NativeObject, which the JVM keeps reachable for the length of the call. Null gives null.
using Handle = void*;
using Handles = std::vector<Handle>;

// Handles that a call has made. They become Java's, or are freed if that fails.
struct Made {
  Handle handle = nullptr;
};
struct MadeList {
  MadeList() = default;
  MadeList(const Handle* first, size_t count) : handles(first, first + count) {}
  Handles handles;
};

// A String[], as the C API takes one.
class Strings {
 public:
  Strings() = default;
  Strings(const char* const* first, size_t count) : strings_(first, first + count) {}

  void push_back(std::string string) { strings_.push_back(std::move(string)); }
  uint32_t size() const { return static_cast<uint32_t>(strings_.size()); }
  const std::string& operator[](size_t index) const { return strings_[index]; }
  // Null if there are none.
  const char** data();

 private:
  std::vector<std::string> strings_;
  std::vector<const char*> pointers_;
};

using Ints = std::vector<int>;
using Longs = std::vector<int64_t>;
using Bytes = std::vector<std::byte>;

// Each specialisation has the type that JNI passes, its descriptor, and one or both of `read` and `write`.
template <class T>
struct Passing;

template <class T, class JniType, char Letter>
struct PassingNumber {
  using Jni = JniType;
  static constexpr char letters[] = {Letter, '\0'};
  static constexpr std::string_view descriptor = letters;
  static T read(JNIEnv* /*env*/, Jni value) { return static_cast<T>(value); }
  static Jni write(JNIEnv* /*env*/, T value) { return static_cast<Jni>(value); }
};
template <>
struct Passing<bool> : PassingNumber<bool, jboolean, 'Z'> {};
template <>
struct Passing<int> : PassingNumber<int, jint, 'I'> {};
template <>
struct Passing<int64_t> : PassingNumber<int64_t, jlong, 'J'> {};

template <>
struct Passing<void> {
  using Jni = void;
  static constexpr std::string_view descriptor = "V";
};

template <>
struct Passing<jobject> {
  using Jni = jobject;
  static constexpr std::string_view descriptor = "Ljava/lang/Object;";
  static jobject read(JNIEnv* /*env*/, jobject object) { return object; }
};

template <>
struct Passing<Handle> {
  using Jni = jobject;
  static constexpr std::string_view descriptor = "Lorg/ebbnet/NativeObject;";
  static Handle read(JNIEnv* env, jobject object);
};

template <>
struct Passing<Handles> {
  using Jni = jobjectArray;
  static constexpr std::string_view descriptor = "[Lorg/ebbnet/NativeObject;";
  static Handles read(JNIEnv* env, jobjectArray objects);
};

template <>
struct Passing<Made> {
  using Jni = jlong;
  static constexpr std::string_view descriptor = "J";
  static jlong write(JNIEnv* /*env*/, Made made) { return reinterpret_cast<jlong>(made.handle); }
};

template <>
struct Passing<MadeList> {
  using Jni = jlongArray;
  static constexpr std::string_view descriptor = "[J";
  static jlongArray write(JNIEnv* env, const MadeList& made);
};

template <>
struct Passing<std::string> {
  using Jni = jstring;
  static constexpr std::string_view descriptor = "Ljava/lang/String;";
  static std::string read(JNIEnv* env, jstring string);
  static jstring write(JNIEnv* env, const std::string& string);
};

template <>
struct Passing<std::optional<std::string>> {
  using Jni = jstring;
  static constexpr std::string_view descriptor = Passing<std::string>::descriptor;
  static jstring write(JNIEnv* env, const std::optional<std::string>& string) {
    return string ? Passing<std::string>::write(env, *string) : nullptr;
  }
};

template <>
struct Passing<Strings> {
  using Jni = jobjectArray;
  static constexpr std::string_view descriptor = "[Ljava/lang/String;";
  static Strings read(JNIEnv* env, jobjectArray strings);
  static jobjectArray write(JNIEnv* env, const Strings& strings);
};

template <>
struct Passing<Ints> {
  using Jni = jintArray;
  static constexpr std::string_view descriptor = "[I";
  static Ints read(JNIEnv* env, jintArray array);
  static jintArray write(JNIEnv* env, const Ints& values);
};

template <>
struct Passing<Longs> {
  using Jni = jlongArray;
  static constexpr std::string_view descriptor = "[J";
  static Longs read(JNIEnv* env, jlongArray array);
  static jlongArray write(JNIEnv* env, const Longs& values);
};

template <>
struct Passing<Bytes> {
  using Jni = jbyteArray;
  static constexpr std::string_view descriptor = "[B";
  static Bytes read(JNIEnv* env, jbyteArray array);
  static jbyteArray write(JNIEnv* env, std::span<const std::byte> bytes);
};

}  // namespace ebb::jni
