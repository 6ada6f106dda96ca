// Passes the library's callbacks to Java. They run on the thread whose call caused them, so the listener is
// lent for that call, and no global reference keeps it, or what it captures, from the collector.
#pragma once

#include <string_view>

#include "values.h"

namespace ebb::jni {

class Listener {
 public:
  // `target` may be null, and then the callbacks' arrays are only freed.
  explicit Listener(jobject target);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  // Checks the status of the call, after any exception that the listener threw during it.
  static void finish(int status);
  // Hands over the arrays. The second may be null.
  static void notify(std::string_view name, Handle first, Handle second) noexcept;

 private:
  jobject outer_;
};

}  // namespace ebb::jni
