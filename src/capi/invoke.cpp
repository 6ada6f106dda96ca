// The functions that apply operators and cached graphs to arrays.
#include "runtime/invoke.h"

#include <mxnet/c_api/invoke.h>

#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "capi/symbol_object.h"
#include "runtime/cached_graph.h"

using namespace ebb;
using namespace ebb::capi;

namespace {

struct CachedOpObject final : HandleObject {
  static constexpr HandleKind kind = HandleKind::cached_op;

  CachedOpObject(const Symbol& symbol, const Attributes& flags) : graph(symbol, flags) {}
  ~CachedOpObject() override { note_released(Released::model); }

  CachedGraph graph;
};

// Most calls have one output, whose list then needs no allocation.
constinit thread_local Handle sole_output = nullptr;

// Lets `apply` write to the arrays that the caller gave for the outputs, or hands out those that it makes.
void call_with_outputs(int* num_outputs, NDArrayHandle** outputs, const int** out_stypes,
                       FunctionRef<void(std::vector<Array>& arrays)> apply) {
  int& count = result_argument(num_outputs, "num_outputs");
  Handle*& handles = result_argument(outputs, "outputs");
  const bool given = handles != nullptr;
  std::vector<Array> arrays;
  if (given) {
    require(count > 0, "argument 'num_outputs' is {}, but 'outputs' is not null", count);
    for (Handle handle : std::span(handles, count)) arrays.push_back(array_or_none(handle, "outputs"));
  }
  apply(arrays);
  for (size_t i = 0; given && i < arrays.size(); ++i)
    find<ArrayObject>(handles[i], "outputs")->set(arrays[i]);
  if (arrays.size() == 1) {
    static constexpr int codes[] = {0, 1, 2};
    if (out_stypes != nullptr) *out_stypes = &codes[static_cast<size_t>(arrays[0].storage())];
    if (given) return;
    sole_output = issue_array(std::move(arrays[0]));
    handles = &sole_output;
    count = 1;
    return;
  }
  Reply reply;
  if (out_stypes != nullptr) *out_stypes = reply.keep(storage_codes(arrays));
  if (given) return;
  handles = issue_arrays(arrays, reply);
  count = static_cast<int>(arrays.size());
}

}  // namespace

int MXImperativeInvoke(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle* inputs, int* num_outputs,
                       NDArrayHandle** outputs, int num_params, const char** param_keys,
                       const char** param_vals) {
  return MXImperativeInvokeEx(creator, num_inputs, inputs, num_outputs, outputs, num_params, param_keys,
                              param_vals, nullptr);
}

int MXImperativeInvokeEx(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle* inputs, int* num_outputs,
                         NDArrayHandle** outputs, int num_params, const char** param_keys,
                         const char** param_vals, const int** out_stypes) {
  return guarded([&] {
    const Operator& op = operator_argument(creator);
    const Attributes attributes = attributes_argument(param_keys, param_vals, num_params);
    const std::vector<Array> operands = arrays_argument(inputs, num_inputs, "inputs");
    call_with_outputs(num_outputs, outputs, out_stypes,
                      [&](std::vector<Array>& arrays) { invoke(op, attributes, operands, arrays); });
  });
}

int MXCreateCachedOp(SymbolHandle handle, CachedOpHandle* out) {
  return MXCreateCachedOpEx(handle, 0, nullptr, nullptr, out);
}

int MXCreateCachedOpEx(SymbolHandle handle, int num_flags, const char** keys, const char** vals,
                       CachedOpHandle* out) {
  return guarded([&] {
    Handle& result = result_argument(out, "out");
    result = issue(std::make_shared<CachedOpObject>(symbol_argument(handle, "handle"),
                                                    attributes_argument(keys, vals, num_flags)));
  });
}

int MXCreateCachedOpEX(SymbolHandle handle, int num_flags, const char** keys, const char** vals,
                       CachedOpHandle* out, bool /*thread_safe*/) {
  return MXCreateCachedOpEx(handle, num_flags, keys, vals, out);
}

int MXFreeCachedOp(CachedOpHandle handle) {
  return guarded([&] {
    // Front ends free the null handle that a failed creation left.
    if (handle != nullptr) free_handle(CachedOpObject::kind, handle);
  });
}

int MXInvokeCachedOp(CachedOpHandle handle, int num_inputs, NDArrayHandle* inputs, int* num_outputs,
                     NDArrayHandle** outputs) {
  return MXInvokeCachedOpEx(handle, num_inputs, inputs, num_outputs, outputs, nullptr);
}

int MXInvokeCachedOpEx(CachedOpHandle handle, int num_inputs, NDArrayHandle* inputs, int* num_outputs,
                       NDArrayHandle** outputs, const int** out_stypes) {
  return guarded([&] {
    const auto object = find<CachedOpObject>(handle);
    const std::vector<Array> operands = arrays_argument(inputs, num_inputs, "inputs");
    call_with_outputs(num_outputs, outputs, out_stypes,
                      [&](std::vector<Array>& arrays) { object->graph.invoke(operands, arrays); });
  });
}

int MXCachedOpRegisterOpHook(CachedOpHandle handle, CachedOpMonitorCallback callback, bool monitor_all) {
  return guarded([&] {
    GraphRunner::Monitor monitor{nullptr, monitor_all};
    if (callback != nullptr) {
      monitor.report = [callback](const std::string& name, const std::string& op, const Tensor& value) {
        callback(name.c_str(), op.c_str(), issue_array(Array(value)));
      };
    }
    find<CachedOpObject>(handle)->graph.set_monitor(std::move(monitor));
  });
}
