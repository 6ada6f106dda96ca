// The edge between a C caller and the library: what happens on the way into, and out of, every call.
#pragma once

#include "base/function_ref.h"

namespace ebb::capi {

// Runs the body of an exported function. Returns 0, or -1 with the cause in MXGetLastError(). Only the
// unwinding of a thread that is being ended passes through.
int guarded(FunctionRef<void()> body);

// What the current call has let go of. It is acted on as the call returns, when the call's own references
// and any exception are gone.
enum class Released : unsigned char {
  nothing,
  object,  // matters only if no handle is left, so that a reshape-and-free loop keeps its pages
  model,   // enough to be worth unmapping spare pages
};
void note_released(Released what) noexcept;

// Makes all later calls fail, unless a call is in flight or a handle is live. Returns whether it did.
bool close_if_idle() noexcept;

}  // namespace ebb::capi
