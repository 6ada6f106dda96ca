// The edge between a C caller and the library: what happens on the way into, and out of, every call.
#pragma once

#include "base/function_ref.h"

namespace ebb::capi {

// The function in which this is made, for the profiler. A helper that several exported functions share takes
// one as a default argument. The profiler lists only exported names, which start with a capital.
struct Caller {
  Caller(const char* function = __builtin_FUNCTION()) : name(function) {}
  const char* name;
};

// Runs the body of an exported function. Returns 0, or -1 with the cause in MXGetLastError(). Only the
// unwinding of a thread that is being ended passes through.
int guarded(Caller caller, FunctionRef<void()> body);
inline int guarded(FunctionRef<void()> body, Caller caller = {}) { return guarded(caller, body); }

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
