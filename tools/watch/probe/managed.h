// The Python and Java frames of the calling thread.
#pragma once

#include "probe/probe.h"

namespace ebb::watch::probe {

namespace python {

// Looks for an interpreter through a handle for dlsym.
void find(void* handle);
void add_frames(shared::Stack& stack);

}  // namespace python

namespace java {

// Returns what to call in place of a library's JNI_CreateJavaVM, so that the probe meets the JVM at its
// start.
void* stand_in_for(void* create, void* handle);
void add_frames(shared::Stack& stack);
bool is_in_jvm(const void* address);
void forget_after_fork();

}  // namespace java

}  // namespace ebb::watch::probe
