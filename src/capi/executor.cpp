// Runs, describes and frees executors.
#include <mxnet/c_api/executor.h>

#include <algorithm>

#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/executor_object.h"
#include "capi/reply.h"
#include "capi/symbol_object.h"
#include "runtime/deferred.h"
#include "symbol/graph_text.h"
#include "symbol/rewrite.h"

using namespace ebb;
using namespace ebb::capi;

int MXExecutorForward(ExecutorHandle handle, int is_train) {
  return guarded([&] {
    deferred::finish_all();
    find<ExecutorObject>(handle)->executor.forward(is_train != 0);
  });
}

int MXExecutorBackwardEx(ExecutorHandle handle, uint32_t len, NDArrayHandle* head_grads, int is_train) {
  return guarded([&] {
    deferred::finish_all();
    find<ExecutorObject>(handle)->executor.backward(optional_arrays_argument(head_grads, len, "head_grads"),
                                                    is_train != 0);
  });
}

int MXExecutorBackward(ExecutorHandle handle, uint32_t len, NDArrayHandle* head_grads) {
  return MXExecutorBackwardEx(handle, len, head_grads, 1);
}

int MXExecutorOutputs(ExecutorHandle handle, uint32_t* out_size, NDArrayHandle** out) {
  return guarded([&] {
    uint32_t& size = result_argument(out_size, "out_size");
    NDArrayHandle*& result = result_argument(out, "out");
    const std::vector<Array> outputs = find<ExecutorObject>(handle)->executor.outputs();
    Reply reply;
    result = issue_arrays(outputs, reply);
    size = static_cast<uint32_t>(outputs.size());
  });
}

int MXExecutorPrint(ExecutorHandle handle, const char** out_str) {
  return guarded([&] {
    const char*& result = result_argument(out_str, "out_str");
    const auto object = find<ExecutorObject>(handle);
    // MXNet quirk: Python's Module reads the number from the last line but one.
    std::string listing =
        describe_graph(object->executor.symbol()) +
        text("Total {} MB allocated\nThat is an estimate, in which no operators are fused\n",
             object->executor.working_bytes() >> 20U);
    result = Reply().keep(std::move(listing));
  });
}

int MXExecutorGetOptimizedSymbol(ExecutorHandle handle, SymbolHandle* out) {
  return guarded([&] {
    SymbolHandle& result = result_argument(out, "out");
    result = issue_symbol(deep_copy(find<ExecutorObject>(handle)->executor.symbol()));
  });
}

int MXExecutorSetMonitorCallbackEX(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                   void* callback_handle, bool monitor_all) {
  return guarded([&] {
    require_pointer(callback, "callback");
    const auto report = [callback, callback_handle](const std::string& name, const Tensor& value) {
      callback(name.c_str(), issue_array(Array(value)), callback_handle);
    };
    find<ExecutorObject>(handle)->executor.set_monitor({report, monitor_all});
  });
}

int MXExecutorSetMonitorCallback(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                 void* callback_handle) {
  return MXExecutorSetMonitorCallbackEX(handle, callback, callback_handle, false);
}

int MXExecutorFree(ExecutorHandle handle) {
  return guarded([&] {
    free_handle(ExecutorObject::kind, handle);
    note_released(Released::model);
  });
}
