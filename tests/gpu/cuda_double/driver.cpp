// The double's libcuda.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "double.h"

namespace cuda_double {
namespace {

struct Context {
  std::set<const void*> objects;
  std::map<const char*, size_t> allocations;
  std::vector<std::function<void()>> pending;
  size_t bytes = 0;
};

struct Failure {
  long calls_before = 0;
  int status = 0;
};

struct State {
  std::recursive_mutex mutex;
  std::set<Context*> contexts;
  std::map<std::string, long> calls;
  std::map<std::string, Failure> failures;
  size_t copied_bytes = 0;
  bool is_started = false;
};

State& state() {
  static auto* const instance = new State();
  return *instance;
}

thread_local std::array<Context*, 8> stack{};
thread_local size_t depth = 0;

Context& current() {
  expect(depth > 0 && state().contexts.contains(stack[depth - 1]), "a call needs a current context");
  return *stack[depth - 1];
}

size_t capacity() { return static_cast<size_t>(number_from("DOUBLE_BYTES", 1L << 32)); }

void expect_idle(const char* rule) { expect(current().pending.empty(), rule); }

}  // namespace

void expect(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "The CUDA double was misused: %s\n", rule);
  std::abort();
}

long number_from(const char* variable, long unset) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::strtol(value, nullptr, 10) : unset;
}

std::recursive_mutex& mutex() { return state().mutex; }

int enter(const char* function) {
  ++state().calls[function];
  const auto found = state().failures.find(function);
  return found != state().failures.end() && found->second.calls_before-- == 0 ? found->second.status : 0;
}

void adopt(const void* object) { current().objects.insert(object); }
void expect_own(const void* object) {
  expect(current().objects.contains(object), "a handle must be live, and of the current context");
}

void disown(const void* object) {
  expect_own(object);
  expect_idle("nothing may be destroyed while the stream may use it");
  current().objects.erase(object);
}

void expect_device_memory(const void* start, size_t bytes) {
  const auto* first = static_cast<const char*>(start);
  auto found = current().allocations.upper_bound(first);
  expect(found != current().allocations.begin(),
         "an address must be in an allocation of the current context");
  --found;
  expect(first + bytes <= found->first + found->second, "a range must be within one allocation");
}

void enqueue(Handle stream, std::function<void()> work) {
  expect_own(stream);
  current().pending.push_back(std::move(work));
}

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

// These five are for the tests.
long double_calls(const char* function) {
  const std::lock_guard lock(mutex());
  return state().calls[function];
}

void double_fail(const char* function, long calls_before, int status) {
  const std::lock_guard lock(mutex());
  state().failures[function] = {calls_before, status};
}

long double_contexts() {
  const std::lock_guard lock(mutex());
  return std::ssize(state().contexts) + static_cast<long>(depth);
}

long double_copied_bytes() {
  const std::lock_guard lock(mutex());
  return static_cast<long>(state().copied_bytes);
}

long double_bytes() {
  const std::lock_guard lock(mutex());
  size_t bytes = 0;
  for (const Context* context : state().contexts) bytes += context->bytes;
  return static_cast<long>(bytes);
}

int cuInit(unsigned flags) {
  DOUBLE_ENTER();
  expect(flags == 0, "cuInit takes no flags");
  state().is_started = true;
  return 0;
}

int cuDriverGetVersion(int* version) {
  *version = static_cast<int>(number_from("DOUBLE_VERSION", 12040));
  return 0;
}

int cuGetErrorString(int status, const char** text) {
  *text = status == driver_out_of_memory ? "out of memory" : "a planned failure";
  return 0;
}

int cuDeviceGetCount(int* count) {
  expect(state().is_started, "cuInit comes first");
  *count = static_cast<int>(number_from("DOUBLE_DEVICES", 1));
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = 100 + ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::snprintf(name, static_cast<size_t>(size), "Test double");
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  *value = attribute == capability_major ? 7 : 5;
  return 0;
}

int cuDeviceTotalMem_v2(size_t* bytes, int /*device*/) {
  *bytes = capacity();
  return 0;
}

int cuCtxCreate_v2(Handle* context, unsigned /*flags*/, int device) {
  DOUBLE_ENTER();
  expect(device >= 100, "a device comes from cuDeviceGet");
  *context = stack.at(depth++) = *state().contexts.insert(new Context()).first;
  return 0;
}

int cuCtxDestroy_v2(Handle handle) {
  DOUBLE_ENTER();
  const std::unique_ptr<Context> context(static_cast<Context*>(handle));
  expect(state().contexts.erase(context.get()) == 1, "a context is destroyed once");
  expect(context->objects.empty() && context->allocations.empty(),
         "all that a context holds is given back first");
  return 0;
}

int cuCtxPushCurrent_v2(Handle context) {
  DOUBLE_ENTER();
  stack.at(depth++) = static_cast<Context*>(context);
  current();
  return 0;
}

int cuCtxPopCurrent_v2(Handle* context) {
  DOUBLE_ENTER();
  *context = &current();
  --depth;
  return 0;
}

int cuStreamCreate(Handle* stream, unsigned /*flags*/) {
  DOUBLE_ENTER();
  adopt(*stream = &current().pending);
  return 0;
}

int cuStreamDestroy_v2(Handle stream) {
  DOUBLE_ENTER();
  disown(stream);
  return 0;
}

int cuStreamSynchronize(Handle stream) {
  const std::lock_guard lock(mutex());
  expect_own(stream);
  for (const auto& work : current().pending) work();
  current().pending.clear();
  return enter(__func__);
}

int cuMemGetInfo_v2(size_t* free, size_t* total) {
  DOUBLE_ENTER();
  *total = capacity();
  *free = *total - current().bytes;
  return 0;
}

int cuMemAlloc_v2(Address* address, size_t bytes) {
  DOUBLE_ENTER();
  expect(bytes > 0, "an allocation is not empty");
  if (current().bytes + bytes > capacity()) return driver_out_of_memory;
  auto* start = static_cast<char*>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  std::memset(start, 0xFF, bytes);
  current().allocations[start] = bytes;
  current().bytes += bytes;
  *address = reinterpret_cast<Address>(start);
  return 0;
}

int cuMemFree_v2(Address address) {
  DOUBLE_ENTER();
  expect_idle("memory may not be freed while the stream may use it");
  const auto allocation = current().allocations.extract(reinterpret_cast<char*>(address));
  expect(!allocation.empty(), "only a live allocation is freed");
  current().bytes -= allocation.mapped();
  std::free(reinterpret_cast<void*>(address));
  return 0;
}

int cuMemcpyHtoDAsync_v2(Address to, const void* from, size_t bytes, Handle stream) {
  DOUBLE_ENTER();
  expect_device_memory(reinterpret_cast<void*>(to), bytes);
  state().copied_bytes += bytes;
  enqueue(stream, [=] { std::memcpy(reinterpret_cast<void*>(to), from, bytes); });
  return 0;
}

int cuMemcpyDtoHAsync_v2(void* to, Address from, size_t bytes, Handle stream) {
  DOUBLE_ENTER();
  expect_device_memory(reinterpret_cast<void*>(from), bytes);
  state().copied_bytes += bytes;
  enqueue(stream, [=] { std::memcpy(to, reinterpret_cast<void*>(from), bytes); });
  return 0;
}

int cuMemsetD8Async(Address start, unsigned char value, size_t bytes, Handle stream) {
  DOUBLE_ENTER();
  expect_device_memory(reinterpret_cast<void*>(start), bytes);
  enqueue(stream, [=] { std::memset(reinterpret_cast<void*>(start), value, bytes); });
  return 0;
}

// An image is the path of a shared library.
int cuModuleLoadData(Handle* module, const void* image) {
  DOUBLE_ENTER();
  constexpr int invalid_image = 200;
  void* library = dlopen(static_cast<const char*>(image), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return invalid_image;
  adopt(*module = static_cast<void*>(new Handle(library)));
  return 0;
}

int cuModuleUnload(Handle module) {
  DOUBLE_ENTER();
  disown(module);
  const std::unique_ptr<Handle> library(static_cast<Handle*>(module));
  dlclose(*library);
  return 0;
}

int cuModuleGetFunction(Handle* function, Handle module, const char* name) {
  DOUBLE_ENTER();
  expect_own(module);
  expect(dlsym(*static_cast<Handle*>(module), name) != nullptr, "a kernel has the name that is asked for");
  *function = module;
  return 0;
}

int cuLaunchKernel(Handle function, unsigned groups, unsigned groups_y, unsigned groups_z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, Handle stream,
                   void** parameters, void** extra) {
  DOUBLE_ENTER();
  expect_own(function);
  expect(groups > 0 && groups_y * groups_z * threads_y * threads_z == 1 && threads == 256 &&
             shared_bytes == 0 && extra == nullptr,
         "a launch has whole groups along x");
  Handle library = *static_cast<Handle*>(function);
  const unsigned* sizes = reinterpret_cast<const unsigned* (*)()>(dlsym(library, "parameter_sizes"))();
  const auto launch = reinterpret_cast<void (*)(void**, unsigned)>(dlsym(library, "launch"));
  // The parameters are copied before the call returns. The odd ones are pointers.
  std::vector<std::vector<char>> copies;
  for (size_t i = 0; sizes[i] != 0; ++i) {
    copies.emplace_back(static_cast<char*>(parameters[i]), static_cast<char*>(parameters[i]) + sizes[i]);
    if (i % 2 == 1) expect_device_memory(*static_cast<void**>(parameters[i]), 1);
  }
  enqueue(stream, [=]() mutable {
    std::vector<void*> pointers;
    pointers.reserve(copies.size());
    for (std::vector<char>& copy : copies) pointers.push_back(copy.data());
    launch(pointers.data(), groups);
  });
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace cuda_double
