// Native methods for the library as a whole, its list of operators, and the end of every handle.
#include <ebbnet/memory.h>
#include <ebbnet/model.h>
#include <mxnet/c_api.h>

#include <array>

#include "methods.h"

namespace ebb::jni {
namespace {

// In the order of NativeObject.Kind.
constexpr std::array free_functions = {MXNDArrayFree, MXSymbolFree,  MXExecutorFree,
                                       EbbModelFree,  MXKVStoreFree, MXDataIterFree};

void free_handle(int kind, int64_t handle) {
  check(free_functions.at(kind)(reinterpret_cast<Handle>(handle)));
}

EbbMemoryStatistics read_statistics() {
  EbbMemoryStatistics held{};
  check(EbbGetMemoryStatistics(&held, sizeof held));
  return held;
}

Longs statistics() {
  const EbbMemoryStatistics held = read_statistics();
  const std::array fields = {held.tensor_bytes, held.peak_tensor_bytes, held.limit_bytes,
                             held.weight_bytes, held.packed_bytes,      held.activation_bytes,
                             held.array_bytes,  held.metadata_bytes,    held.live_handles,
                             held.cached_bytes, held.gpu_bytes,         held.peak_gpu_bytes};
  return {fields.begin(), fields.end()};
}

int64_t bytes_in_use() {
  const EbbMemoryStatistics held = read_statistics();
  return static_cast<int64_t>(held.tensor_bytes - held.cached_bytes + held.metadata_bytes);
}

void set_limit(int64_t bytes) { check(EbbSetMemoryLimit(bytes)); }
void empty_cache() { check(MXStorageEmptyCache(1, 0)); }
void wait_for_all() { check(MXNDArrayWaitAll()); }
void seed(int value) { check(MXRandomSeed(value)); }
void seed_device(int value, int type, int id) { check(MXRandomSeedContext(value, type, id)); }

int gpu_count() {
  int count = 0;
  check(MXGetGPUCount(&count));
  return count;
}

bool numpy_shapes() {
  int mode = 0;
  check(MXIsNumpyShape(&mode));
  return mode != 0;
}

bool set_numpy_shapes(bool on) {
  int previous = 0;
  check(MXSetIsNumpyShape(on ? 1 : 0, &previous));
  return previous != 0;
}

Strings operator_names() {
  uint32_t count = 0;
  const char** names = nullptr;
  check(MXListAllOpNames(&count, &names));
  return {names, count};
}

int64_t find_operator(const std::string& name) {
  OpHandle op = nullptr;
  check(NNGetOpHandle(name.c_str(), &op));
  return reinterpret_cast<int64_t>(op);
}

// The name, the summary, the parameter that counts the inputs, and three strings for each argument.
Strings describe_operator(int64_t op) {
  std::array<const char*, 3> head{};
  std::array<const char**, 3> columns{};
  uint32_t count = 0;
  check(MXSymbolGetAtomicSymbolInfo(reinterpret_cast<OpHandle>(op), head.data(), &head[1], &count,
                                    columns.data(), &columns[1], &columns[2], &head[2], nullptr));
  Strings description(head.data(), head.size());
  for (uint32_t i = 0; i < count; ++i) {
    for (const char** column : columns) description.push_back(column[i]);
  }
  return description;
}

}  // namespace

void define_library(const Methods& methods) {
  methods.define<free_handle>("free");
  methods.define<statistics>("statistics");
  methods.define<bytes_in_use>("bytesInUse");
  methods.define<set_limit>("setLimit");
  methods.define<empty_cache>("emptyCache");
  methods.define<wait_for_all>("waitForAll");
  methods.define<seed>("seed");
  methods.define<seed_device>("seedDevice");
  methods.define<gpu_count>("gpuCount");
  methods.define<numpy_shapes>("numpyShapes");
  methods.define<set_numpy_shapes>("setNumpyShapes");
  methods.define<operator_names>("operatorNames");
  methods.define<find_operator>("findOperator");
  methods.define<describe_operator>("describeOperator");
}

}  // namespace ebb::jni
