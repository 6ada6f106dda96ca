// What an ExecutorHandle names.
#pragma once

#include "capi/handles.h"
#include "runtime/executor.h"

namespace ebb::capi {

struct ExecutorObject final : HandleObject {
  static constexpr HandleKind kind = HandleKind::executor;

  template <class... Arguments>
  explicit ExecutorObject(Arguments&&... arguments) : executor(std::forward<Arguments>(arguments)...) {}

  Executor executor;
};

}  // namespace ebb::capi
