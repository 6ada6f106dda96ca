// A library that the subject loads and unloads.

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

namespace {

void* nameless_when_stripped() { return std::memset(std::malloc(200), 1, 200); }

}  // namespace

extern "C" void* allocate_in_plugin() { return nameless_when_stripped(); }

// The plugin is loaded privately, so only a search on its behalf finds its own names. And the next malloc
// after it is the C library's.
extern "C" void* look_up_next() {
  return dlsym(RTLD_NEXT, "malloc") != nullptr ? dlsym(RTLD_DEFAULT, "allocate_in_plugin") : nullptr;
}
