// Makes plain C++ functions the native methods of org.ebbnet.Native. A method's descriptor comes from its
// function's type, so a mismatch with Java fails as the library is loaded.
#pragma once

#include <string>
#include <type_traits>

#include "values.h"

namespace ebb::jni {

class Methods {
 public:
  explicit Methods(JNIEnv* env) : env_(env) {}

  template <auto Function>
  void define(const char* name) const {
    define<Function>(name, Function);
  }

 private:
  template <class T>
  using PassingOf = Passing<std::remove_cvref_t<T>>;

  template <auto Function, class Result, class... Arguments>
  static typename Passing<Result>::Jni call(JNIEnv* env, jclass /*type*/,
                                            typename PassingOf<Arguments>::Jni... arguments) {
    if constexpr (std::is_void_v<Result>) {
      run_native(env, [&] { Function(PassingOf<Arguments>::read(env, arguments)...); });
    } else {
      typename Passing<Result>::Jni result{};
      run_native(env, [&] {
        result = Passing<Result>::write(env, Function(PassingOf<Arguments>::read(env, arguments)...));
      });
      return result;
    }
  }

  template <auto Function, class Result, class... Arguments>
  void define(const char* name, Result (* /*function*/)(Arguments...)) const {
    std::string descriptor = "(";
    ((descriptor += PassingOf<Arguments>::descriptor), ...);
    descriptor += ')';
    descriptor += Passing<Result>::descriptor;
    const JNINativeMethod method{const_cast<char*>(name), descriptor.data(),
                                 reinterpret_cast<void*>(&call<Function, Result, Arguments...>)};
    env_->RegisterNatives(java().native, &method, 1);
    check_java(env_);
  }

  JNIEnv* env_;
};

void define_library(const Methods& methods);
void define_arrays(const Methods& methods);
void define_graphs(const Methods& methods);
void define_data(const Methods& methods);

}  // namespace ebb::jni
