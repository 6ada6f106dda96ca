// Fails each allocation of a scenario in turn: every small object, and every tensor that the ledger is asked
// for.
#include <ebbnet/memory.h>
#include <gmock/gmock.h>
#include <mxnet/c_api.h>

#include <functional>

#include "base/error.h"
#include "capi/checkpoints.h"
#include "memory/ledger.h"

namespace {

// Counts down only while this thread is in the library. The allocation that finds it at 0 fails.
constinit thread_local int64_t countdown = -1;
constinit thread_local bool is_in_library = false;

bool is_due() { return is_in_library && countdown-- == 0; }

}  // namespace

// The linker's names for a wrapped function and its wrapper.
void* real_allocate(size_t bytes) noexcept asm("__real__ZN3ebb4slab8allocateEm");
void* failing_allocate(size_t bytes) noexcept asm("__wrap__ZN3ebb4slab8allocateEm");
void real_charge(ebb::Use use, size_t bytes) asm("__real__ZN3ebb10page_cache6chargeENS_3UseEm");
void failing_charge(ebb::Use use, size_t bytes) asm("__wrap__ZN3ebb10page_cache6chargeENS_3UseEm");

#ifndef EBB_SANITIZED
void* failing_allocate(size_t bytes) noexcept { return is_due() ? nullptr : real_allocate(bytes); }
#endif

void failing_charge(ebb::Use use, size_t bytes) {
  if (is_due()) ebb::fail(ebb::ErrorKind::out_of_memory, "out of memory");
  real_charge(use, bytes);
}

namespace ebb::test {
namespace {

struct Refused : std::runtime_error {
  Refused() : runtime_error(MXGetLastError()) {}
};

// Makes the calls of one scenario, and frees its handles afterwards.
class Calls {
 public:
  Calls() = default;
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;
  ~Calls() {
    for (const auto& [release, handle] : owned_) EXPECT_EQ(release(handle), 0);
  }

  template <class... Parameters, class... Arguments>
  void operator()(int (*function)(Parameters...), Arguments... arguments) const {
    is_in_library = true;
    const int status = function(arguments...);
    is_in_library = false;
    if (status != 0) throw Refused();
  }

  // For a function whose last argument receives a handle.
  template <class Function, class... Arguments>
  void* make(int (*release)(void*), Function function, Arguments... arguments) {
    void* handle = nullptr;
    (*this)(function, arguments..., &handle);
    owned_.emplace_back(release, handle);
    return handle;
  }

  // Returns the first.
  void* own_arrays(void** handles, size_t count) {
    for (void* handle : std::span(handles, count)) owned_.emplace_back(MXNDArrayFree, handle);
    return handles[0];
  }

  void* array(const Dims& shape) {
    void* handle = make(MXNDArrayFree, MXNDArrayCreate, shape.data(), shape.size(), 1, 0, 0);
    const Floats values = pattern(element_count(shape));
    (*this)(MXNDArraySyncCopyFromCPU, handle, values.data(), values.size());
    return handle;
  }

  Floats read(void* array, size_t count) const {
    Floats values(count);
    (*this)(MXNDArraySyncCopyToCPU, array, values.data(), count);
    return values;
  }

 private:
  std::vector<std::pair<int (*)(void*), void*>> owned_;
};

// A failure must be reported as a lack of memory, or else be got round without changing the result.
void fail_each_allocation(const std::function<Floats(Calls&)>& scenario) {
  const auto run = [&] {
    Calls calls;
    return scenario(calls);
  };
  const Floats expected = run();
  int64_t refusals = 0;
  for (int64_t turn = 0; countdown < 0 && !testing::Test::HasFailure(); ++turn) {
    countdown = turn;
    try {
      EXPECT_EQ(run(), expected) << "allocation " << turn;
    } catch (const Refused&) {
      EXPECT_THAT(MXGetLastError(), testing::HasSubstr("out of memory")) << "allocation " << turn;
      ++refusals;
    }
    MXAutogradSetIsRecording(0, std::array<int, 1>().data());
    MXNDArrayWaitAll();
    EbbMemoryStatistics held;
    EbbGetMemoryStatistics(&held, sizeof held);
    EXPECT_EQ(held.tensor_bytes, 0) << "allocation " << turn;
    EXPECT_EQ(held.live_handles, 0) << "allocation " << turn;
  }
  countdown = -1;
  EXPECT_GT(refusals, 1);
  EXPECT_EQ(run(), expected);
}

// Its arguments are the data, the weight and the bias.
Checkpoint small_network() {
  return CheckpointWriter()
      .input("data")
      .convolution("conv", "data", 3, 4)
      .node("Activation", "relu", {"conv"}, {{"act_type", "relu"}})
      .node("Pooling", "pool", {"relu"}, {{"kernel", "(2, 2)"}, {"stride", "(2, 2)"}})
      .node("softmax", "shares", {"pool"})
      .finish();
}

std::vector<void*> arguments_of_network(Calls& call) {
  return {call.array({1, 3, 4, 4}), call.array({4, 3, 3, 3}), call.array({4})};
}

Floats differentiate(Calls& call, const std::function<void*(std::vector<void*>& inputs)>& forward) {
  std::vector<void*> inputs = arguments_of_network(call);
  std::vector<void*> gradients = arguments_of_network(call);
  uint32_t requests[] = {1, 1, 1};
  call(MXAutogradMarkVariables, 3, inputs.data(), requests, gradients.data());
  int before = 0;
  call(MXAutogradSetIsRecording, 1, &before);
  void* output = forward(inputs);
  call(MXAutogradSetIsRecording, 0, &before);
  call(MXAutogradBackward, 1, &output, nullptr, 0);
  return call.read(gradients[1], 108);
}

TEST(FailedAllocation, InLoadingReshapingOrPredicting) {
  const Checkpoint model = small_network();
  fail_each_allocation([&](Calls& call) {
    const char* key = "data";
    const uint32_t bounds[] = {0, 4};
    uint32_t shape[] = {1, 3, 4, 4};
    void* first = call.make(MXPredFree, MXPredCreate, model.graph.c_str(), model.params.data(),
                            model.params.size(), 1, 0, 1, &key, bounds, shape);
    shape[0] = 2;
    void* second = call.make(MXPredFree, MXPredReshape, 1, &key, bounds, shape, first);
    const Floats input = pattern(96);
    call(MXPredSetInput, second, key, input.data(), input.size());
    call(MXPredForward, second);
    Floats output(32);
    call(MXPredGetOutput, second, 0, output.data(), output.size());
    return output;
  });
}

TEST(FailedAllocation, InLoadingArrays) {
  const Checkpoint model = small_network();
  fail_each_allocation([&](Calls& call) {
    uint32_t count = 0;
    void** arrays = nullptr;
    const char** names = nullptr;
    call(MXNDArrayLoadFromBuffer, model.params.data(), model.params.size(), &count, &arrays, &count, &names);
    return call.read(call.own_arrays(arrays, count), 108);
  });
}

TEST(FailedAllocation, InTrainingAnExecutor) {
  const Checkpoint model = small_network();
  fail_each_allocation([&](Calls& call) {
    void* symbol = call.make(MXSymbolFree, MXSymbolCreateFromJSON, model.graph.c_str());
    std::vector<void*> inputs = arguments_of_network(call);
    std::vector<void*> gradients = arguments_of_network(call);
    uint32_t requests[] = {1, 1, 1};
    void* executor = call.make(MXExecutorFree, MXExecutorBind, symbol, 1, 0, 3, inputs.data(),
                               gradients.data(), requests, 0, nullptr);
    void* head = call.array({1, 4, 2, 2});
    call(MXExecutorForward, executor, 1);
    call(MXExecutorBackward, executor, 1, &head);
    return call.read(gradients[1], 108);
  });
}

TEST(FailedAllocation, InTrainingACachedGraph) {
  const Checkpoint model = small_network();
  fail_each_allocation([&](Calls& call) {
    void* graph = call.make(MXFreeCachedOp, MXCreateCachedOp,
                            call.make(MXSymbolFree, MXSymbolCreateFromJSON, model.graph.c_str()));
    return differentiate(call, [&](std::vector<void*>& inputs) {
      int count = 0;
      void** outputs = nullptr;
      call(MXInvokeCachedOp, graph, 3, inputs.data(), &count, &outputs);
      return call.own_arrays(outputs, 1);
    });
  });
}

TEST(FailedAllocation, InImperativeTraining) {
  void* convolution = nullptr;
  ASSERT_EQ(NNGetOpHandle("Convolution", &convolution), 0);
  fail_each_allocation([&](Calls& call) {
    return differentiate(call, [&](std::vector<void*>& inputs) {
      const char* keys[] = {"kernel", "num_filter"};
      const char* values[] = {"(3, 3)", "4"};
      int count = 0;
      void** outputs = nullptr;
      call(MXImperativeInvoke, convolution, 3, inputs.data(), &count, &outputs, 2, keys, values);
      return call.own_arrays(outputs, 1);
    });
  });
}

}  // namespace
}  // namespace ebb::test
