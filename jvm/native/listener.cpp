#include "listener.h"

#include <mxnet/c_api/ndarray.h>

#include <utility>

namespace ebb::jni {
namespace {

constinit thread_local jobject current_target = nullptr;

}  // namespace

Listener::Listener(jobject target) : outer_(std::exchange(current_target, target)) {}

Listener::~Listener() { current_target = outer_; }

void Listener::finish(int status) {
  check_java(current_env());
  check(status);
}

void Listener::notify(std::string_view name, Handle first, Handle second) noexcept {
  JNIEnv* env = current_env();
  // Once the listener has thrown, it hears no more of this call.
  if (env != nullptr && current_target != nullptr && env->ExceptionCheck() == JNI_FALSE) {
    bool handed_over = false;
    run_native(env, [&] {
      const Local text(env, Passing<std::string>::write(env, std::string(name)));
      handed_over = true;
      env->CallStaticVoidMethod(java().native, java().dispatch, current_target, text.get(),
                                reinterpret_cast<jlong>(first), reinterpret_cast<jlong>(second));
      check_java(env);
    });
    if (handed_over) return;
  }
  MXNDArrayFree(first);
  MXNDArrayFree(second);
}

}  // namespace ebb::jni
