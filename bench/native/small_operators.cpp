// small_operators LIBRARY SECONDS: prints, as JSON, the microseconds that any libmxnet.so takes to apply an
// operator to 4x4 arrays. A call includes making its output, and freeing it.

#include <dlfcn.h>
#include <mxnet/c_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

template <class Function>
Function* find(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) throw std::runtime_error(std::string("the library lacks ") + name);
  return reinterpret_cast<Function*>(address);
}

#define EBB_FIND(name) decltype(::name)* name = find<decltype(::name)>(library, #name)

struct Api {
  void* library;
  EBB_FIND(MXGetLastError);
  EBB_FIND(NNGetOpHandle);
  EBB_FIND(MXNDArrayCreateEx);
  EBB_FIND(MXNDArraySyncCopyFromCPU);
  EBB_FIND(MXNDArraySyncCopyToCPU);
  EBB_FIND(MXNDArrayWaitAll);
  EBB_FIND(MXNDArrayFree);
  EBB_FIND(MXImperativeInvokeEx);

  void check(int status) const {
    if (status != 0) throw std::runtime_error(MXGetLastError());
  }
};

struct Case {
  const char* name;
  int inputs;
  std::vector<const char*> keys;
  std::vector<const char*> values;
  size_t output_size;
  float expected;  // in each element, when every input element is 3
};

NDArrayHandle array_of_threes(const Api& api) {
  constexpr std::array<uint32_t, 2> shape = {4, 4};
  const std::vector<float> threes(16, 3);
  NDArrayHandle array = nullptr;
  api.check(api.MXNDArrayCreateEx(shape.data(), shape.size(), 1, 0, 0, 0, &array));
  api.check(api.MXNDArraySyncCopyFromCPU(array, threes.data(), threes.size()));
  return array;
}

// The median over groups of calls. Each group waits for its work, since MXNet's calls only queue it.
double microseconds(const Api& api, Case& test, NDArrayHandle* inputs,
                    std::chrono::duration<double> duration) {
  OpHandle op = nullptr;
  api.check(api.NNGetOpHandle(test.name, &op));
  const auto invoke = [&] {
    int count = 0;
    NDArrayHandle* outputs = nullptr;
    const int* storage_types = nullptr;
    api.check(api.MXImperativeInvokeEx(op, test.inputs, inputs, &count, &outputs,
                                       static_cast<int>(test.keys.size()), test.keys.data(),
                                       test.values.data(), &storage_types));
    return outputs[0];
  };
  std::vector<float> result(test.output_size);
  NDArrayHandle output = invoke();
  api.check(api.MXNDArraySyncCopyToCPU(output, result.data(), result.size()));
  api.check(api.MXNDArrayFree(output));
  if (result != std::vector(result.size(), test.expected)) {
    throw std::runtime_error(std::string(test.name) + " gave a wrong result");
  }

  using Clock = std::chrono::steady_clock;
  constexpr int calls = 1000;
  std::vector<double> times;
  for (const Clock::time_point begin = Clock::now(); times.empty() || Clock::now() - begin < duration;) {
    const Clock::time_point start = Clock::now();
    for (int call = 0; call < calls; ++call) api.check(api.MXNDArrayFree(invoke()));
    api.check(api.MXNDArrayWaitAll());
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count() / calls);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void measure(const char* path, std::chrono::duration<double> duration) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const Api api{library};
  std::array inputs = {array_of_threes(api), array_of_threes(api)};
  std::vector<Case> cases = {{"elemwise_add", 2, {}, {}, 16, 6},
                             {"broadcast_mul", 2, {}, {}, 16, 9},
                             {"_plus_scalar", 1, {"scalar"}, {"1.5"}, 16, 4.5F},
                             {"Activation", 1, {"act_type"}, {"relu"}, 16, 3},
                             {"sum", 1, {"axis"}, {"1"}, 4, 12},
                             {"dot", 2, {}, {}, 16, 36}};
  const char* separator = "{";
  for (Case& test : cases) {
    std::printf(R"(%s"%s": %.3f)", separator, test.name, microseconds(api, test, inputs.data(), duration));
    separator = ", ";
  }
  std::puts("}");
  for (NDArrayHandle input : inputs) api.check(api.MXNDArrayFree(input));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::fputs("usage: small_operators LIBRARY SECONDS\n", stderr);
    return 2;
  }
  try {
    measure(arguments[1], std::chrono::duration<double>(std::strtod(arguments[2], nullptr)));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "small_operators: %s\n", error.what());
    return 1;
  }
}
