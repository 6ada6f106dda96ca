// The JVM as the bindings see it: the classes that they use, and the two ways in which a call fails.
#pragma once

#include <jni.h>

#include "base/function_ref.h"

namespace ebb::jni {

// Looked up once, as the library is loaded. The classes are weak, so that their loader can be unloaded.
struct Java {
  JavaVM* machine = nullptr;
  jclass string = nullptr;
  jclass native = nullptr;
  jfieldID handle = nullptr;     // NativeObject.handle
  jmethodID encode = nullptr;    // Native.encode
  jmethodID decode = nullptr;    // Native.decode
  jmethodID raise = nullptr;     // Native.raise
  jmethodID dispatch = nullptr;  // Native.dispatch
};
const Java& java();

// Thrown when the JVM has an exception pending, and when MXGetLastError() has the cause.
struct JavaFailed {};
struct CallFailed {};

inline void check(int status) {
  if (status != 0) throw CallFailed{};
}

inline void check_java(JNIEnv* env) {
  if (env->ExceptionCheck() == JNI_TRUE) throw JavaFailed{};
}

// Runs the body of a native method. Whatever goes wrong in it becomes a Java exception.
void run_native(JNIEnv* env, FunctionRef<void()> body);

// The environment of the native method that this thread is in, or null.
JNIEnv* current_env();

// Deletes a local reference early, since a method may hold only a few.
template <class T>
class Local {
 public:
  Local(JNIEnv* env, T reference) : env_(env), reference_(reference) {}
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
  ~Local() {
    if (reference_ != nullptr) env_->DeleteLocalRef(reference_);
  }

  T get() const { return reference_; }

 private:
  JNIEnv* env_;
  T reference_;
};

}  // namespace ebb::jni
