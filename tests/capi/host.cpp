// A program that loads the library with dlopen, for scenarios that unload it or end the process.
// Usage: capi_host LIBRARY SCENARIO. It exits with 0 if the scenario holds.
#include <dlfcn.h>
#include <malloc.h>
#include <mxnet/c_predict_api.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <latch>
#include <thread>

#include "checkpoints.h"
#include "process.h"

namespace ebb::test {
namespace {

const char* library_path = nullptr;

void check(bool condition, const char* problem) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", problem);
  _exit(1);
}

// It has no destructor, so threads may go on using it during exit().
class Library {
 public:
  Library() : library_(dlopen(library_path, RTLD_NOW)) {
    check(library_ != nullptr, "cannot load the library");
  }

  // Null if the library refuses. The shape is large enough to start its workers.
  PredictorHandle create(const Checkpoint& model) const {
    const char* key = "data";
    const std::array<uint32_t, 2> bounds = {0, 4};
    const std::array<uint32_t, 4> shape = {1, 3, 48, 48};
    PredictorHandle handle = nullptr;
    create_(model.graph.c_str(), model.params.data(), static_cast<int>(model.params.size()), 1, 0, 1, &key,
            bounds.data(), shape.data(), &handle);
    return handle;
  }

  bool forward(PredictorHandle handle) const { return forward_(handle) == 0; }

  bool cycle(const Checkpoint& model) const {
    PredictorHandle handle = create(model);
    return handle != nullptr && forward(handle) && free_(handle) == 0;
  }

  const char* error() const { return last_error_(); }
  bool has_shut_down() const { return std::string_view(error()).find("shut down") != std::string_view::npos; }

  void unload() const {
    dlclose(library_);
    check(dlopen(library_path, RTLD_NOW | RTLD_NOLOAD) == nullptr, "the library stayed loaded");
  }

 private:
  template <class Function>
  Function* bind(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  void* library_;
  decltype(MXPredCreate)* create_ = bind<decltype(MXPredCreate)>("MXPredCreate");
  decltype(MXPredForward)* forward_ = bind<decltype(MXPredForward)>("MXPredForward");
  decltype(MXPredFree)* free_ = bind<decltype(MXPredFree)>("MXPredFree");
  decltype(MXGetLastError)* last_error_ = bind<decltype(MXGetLastError)>("MXGetLastError");
};

const Checkpoint& model() {
  static const Checkpoint* const never_destroyed = new Checkpoint(classifier());
  return *never_destroyed;
}

void exit_with_a_live_handle() {
  const Library library;
  check(library.forward(library.create(model())), library.error());
}

void exit_while_busy() {
  static std::latch working(2);
  for (int thread = 0; thread < 2; ++thread) {
    std::thread([library = Library()] {
      check(library.cycle(model()), library.error());
      working.count_down();
      while (library.cycle(model())) {
      }
      check(library.has_shut_down(), library.error());
    }).detach();
  }
  working.wait();
}

// exit() flushes streams after it has run every library's destructor, which is the last moment to call from.
void call_after_shutdown() {
  static const Library library;
  check(library.cycle(model()), library.error());
  const auto on_flush = [](void*, const char*, size_t) -> ssize_t {
    check(library.create(model()) == nullptr && library.has_shut_down(), "a late call was let in");
    _exit(0);
  };
  std::fputc('x', fopencookie(nullptr, "w", {.write = on_flush}));
  std::exit(1);
}

void unload_repeatedly() {
  const auto use_and_unload = [] {
    const Library library;
    on_threads(3, [&](int) { check(library.cycle(model()), library.error()); });
    // This thread outlives the library, and has used its thread-local error text.
    check(!library.forward(nullptr), "a null handle was accepted");
    library.unload();
    check(sanitized || running_threads() == 1, "a thread outlived the library");
  };
  // One arena, so that the address space does not depend on how the threads happened to overlap.
  mallopt(M_ARENA_MAX, 1);
  for (int round = 0; round < 3; ++round) use_and_unload();
  const int64_t mapped = address_space_bytes();
  const size_t allocated = mallinfo2().uordblks;
  for (int round = 0; round < 20; ++round) use_and_unload();
  check(sanitized || address_space_bytes() <= mapped + mebibyte / 2, "unloading leaves pages mapped");
  check(sanitized || mallinfo2().uordblks <= allocated + mebibyte / 16,
        "unloading leaves blocks in the heap");
  // Handlers that were left registered would now point at nothing.
  const pid_t child = fork();
  if (child == 0) _exit(0);
  check(child > 0, "cannot fork");
}

void unload_with_a_live_handle() {
  const Library library;
  check(library.forward(library.create(model())), library.error());
  library.unload();
  check(sanitized || running_threads() == 1, "a thread outlived the library");
}

}  // namespace
}  // namespace ebb::test

int main(int argc, char** argv) {
  using namespace ebb::test;
  const std::map<std::string, void (*)()> scenarios = {{"exit", exit_with_a_live_handle},
                                                       {"exit-busy", exit_while_busy},
                                                       {"call-late", call_after_shutdown},
                                                       {"unload", unload_repeatedly},
                                                       {"unload-live", unload_with_a_live_handle}};
  check(argc == 3 && scenarios.contains(argv[2]), "usage: capi_host LIBRARY SCENARIO");
  library_path = argv[1];
  scenarios.at(argv[2])();
}
