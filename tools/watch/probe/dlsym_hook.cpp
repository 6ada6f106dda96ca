// dlsym on one library's handle passes a preloaded library by. That is how ctypes, cffi and JNA reach malloc,
// and how a JVM's launcher starts it.

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "probe/managed.h"

namespace ebb::watch::probe {
namespace {

using Dlsym = void*(void*, const char*);

Dlsym* real_dlsym() {
  static constinit Dlsym* found = nullptr;
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (found == nullptr) found = reinterpret_cast<Dlsym*>(dlvsym(RTLD_NEXT, "dlsym", version));
  }
  return found;
}

#define HOOK(function) \
  if (std::strcmp(name, #function) == 0) return reinterpret_cast<void*>(&(function))

// The linker binds these to the probe's own definitions, and not to a program's stubs for them.
void* hook_for(const char* name) {
  HOOK(malloc);
  HOOK(calloc);
  HOOK(realloc);
  HOOK(reallocarray);
  HOOK(free);
  HOOK(posix_memalign);
  HOOK(aligned_alloc);
  HOOK(memalign);
  HOOK(valloc);
  HOOK(pvalloc);
  HOOK(mmap);
  HOOK(mmap64);
  HOOK(munmap);
  HOOK(mremap);
  HOOK(brk);
  HOOK(sbrk);
  return nullptr;
}

// Null leaves the answer to the real dlsym, which also sets dlerror() as its caller expects.
[[gnu::noinline]] void* stand_in(void* handle, const char* name) {
  if (tables == nullptr || handle == RTLD_NEXT || handle == RTLD_DEFAULT) return nullptr;
  if (std::strncmp(name, "Py_Initialize", 13) == 0) python::find(handle);
  if (std::strcmp(name, "JNI_CreateJavaVM") == 0) {
    void* create = look_up(handle, name);
    return create != nullptr ? java::stand_in_for(create, handle) : nullptr;
  }
  // Only for the function that the hook itself calls. A wrapper that comes after the probe, and asks for the
  // C library's, must get that.
  void* hook = hook_for(name);
  return hook != nullptr && look_up(handle, name) == find_next(name) ? hook : nullptr;
}

}  // namespace

void* look_up(void* handle, const char* name) {
  // Not a tail call, so that RTLD_NEXT starts from the probe.
  void* volatile found = real_dlsym()(handle, name);
  return found;
}

void* find_next(const char* name) { return look_up(RTLD_NEXT, name); }

}  // namespace ebb::watch::probe

// RTLD_NEXT and RTLD_DEFAULT depend on who asks, which dlsym learns from its return address. So the last call
// must be compiled as a jump: this file is always optimised, and a test checks it.
EBB_EXPORT void* dlsym(void* handle, const char* name) noexcept {
  if (void* replacement = ebb::watch::probe::stand_in(handle, name)) return replacement;
  using Dlsym = void* (*)(void*, const char*) noexcept;
  return reinterpret_cast<Dlsym>(ebb::watch::probe::real_dlsym())(handle, name);
}
