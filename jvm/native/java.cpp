#include "java.h"

#include <mxnet/c_predict_api.h>

#include <cstring>
#include <utility>

#include "capi/boundary.h"
#include "methods.h"

namespace ebb::jni {
namespace {

constinit Java looked_up;
constinit thread_local JNIEnv* env_of_call = nullptr;

// Allocates nothing of ours, since the cause may be that there is no memory, or that the library has shut
// down.
void raise_last_error(JNIEnv* env) {
  const char* message = MXGetLastError();
  const auto length = static_cast<jsize>(std::strlen(message));
  const Local bytes(env, env->NewByteArray(length));
  if (bytes.get() == nullptr) return;
  env->SetByteArrayRegion(bytes.get(), 0, length, reinterpret_cast<const jbyte*>(message));
  env->CallStaticVoidMethod(java().native, java().raise, bytes.get());
}

jclass find_class(JNIEnv* env, const char* name) {
  const Local found(env, env->FindClass(name));
  check_java(env);
  auto* weak = static_cast<jclass>(env->NewWeakGlobalRef(found.get()));
  check_java(env);
  return weak;
}

void look_up(JNIEnv* env) {
  looked_up.string = find_class(env, "java/lang/String");
  looked_up.native = find_class(env, "org/ebbnet/Native");
  const auto method = [&](const char* name, const char* signature) {
    jmethodID found = env->GetStaticMethodID(looked_up.native, name, signature);
    check_java(env);
    return found;
  };
  looked_up.encode = method("encode", "(Ljava/lang/String;)[B");
  looked_up.decode = method("decode", "([B)Ljava/lang/String;");
  looked_up.raise = method("raise", "([B)V");
  looked_up.dispatch = method("dispatch", "(Ljava/lang/Object;Ljava/lang/String;JJ)V");
  const Local object(env, env->FindClass("org/ebbnet/NativeObject"));
  check_java(env);
  looked_up.handle = env->GetFieldID(object.get(), "handle", "J");
  check_java(env);
}

}  // namespace

const Java& java() { return looked_up; }

JNIEnv* current_env() { return env_of_call; }

void run_native(JNIEnv* env, FunctionRef<void()> body) {
  JNIEnv* const outer = std::exchange(env_of_call, env);
  bool failed = false;
  // The bindings allocate from the library's own heap, which exit() takes away unless a call is in flight.
  const int status = capi::guarded([&] {
    try {
      body();
    } catch (const JavaFailed&) {
      failed = true;
    } catch (const CallFailed&) {
      failed = true;
    }
  });
  env_of_call = outer;
  if ((failed || status != 0) && env->ExceptionCheck() == JNI_FALSE) raise_last_error(env);
}

}  // namespace ebb::jni

// NOLINTNEXTLINE(readability-identifier-naming)
JNIEXPORT jint JNI_OnLoad(JavaVM* machine, void* /*reserved*/) {
  using namespace ebb::jni;
  JNIEnv* env = nullptr;
  if (machine->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK) return JNI_ERR;
  looked_up.machine = machine;
  try {
    look_up(env);
    for (const auto& define : {define_library, define_arrays, define_graphs, define_data})
      define(Methods(env));
  } catch (...) {
    return JNI_ERR;
  }
  return JNI_VERSION_10;
}

// NOLINTNEXTLINE(readability-identifier-naming)
JNIEXPORT void JNI_OnUnload(JavaVM* machine, void* /*reserved*/) {
  JNIEnv* env = nullptr;
  if (machine->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK) return;
  env->DeleteWeakGlobalRef(ebb::jni::java().string);
  env->DeleteWeakGlobalRef(ebb::jni::java().native);
}
