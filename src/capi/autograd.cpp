// The MXAutograd functions, and custom functions.
#include "runtime/autograd.h"

#include <mxnet/c_api/autograd.h>

#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "capi/symbol_object.h"
#include "runtime/deferred.h"

using namespace ebb;
using namespace ebb::capi;

namespace {

// The host's side of a custom function. Its deleter is called when the tape lets go of it.
class HostFunction {
 public:
  explicit HostFunction(const MXCallbackList& list)
      : backward_(reinterpret_cast<CustomFunctionBwdFunc>(
            reinterpret_cast<void (*)()>(list.callbacks[kCustomFunctionBackward]))),
        delete_(reinterpret_cast<CustomFunctionDelFunc>(
            reinterpret_cast<void (*)()>(list.callbacks[kCustomFunctionDelete]))),
        backward_context_(list.contexts[kCustomFunctionBackward]),
        delete_context_(list.contexts[kCustomFunctionDelete]) {}
  HostFunction(const HostFunction&) = delete;
  HostFunction& operator=(const HostFunction&) = delete;
  ~HostFunction() {
    if (delete_ != nullptr) delete_(delete_context_);
  }

  void differentiate(std::span<const Array> output_gradients, std::span<const Array> input_gradients) const {
    std::vector<Array> arrays(output_gradients.begin(), output_gradients.end());
    arrays.insert(arrays.end(), input_gradients.begin(), input_gradients.end());
    const std::vector<int> requests(input_gradients.size(), static_cast<int>(GradientRequest::write));
    std::vector<Handle> handles = issue_arrays(arrays);
    const int succeeded =
        backward_(static_cast<int>(output_gradients.size()), static_cast<int>(input_gradients.size()),
                  handles.data(), requests.data(), autograd::is_training() ? 1 : 0, backward_context_);
    require(succeeded != 0, "its backward method failed");
  }

 private:
  CustomFunctionBwdFunc backward_;
  CustomFunctionDelFunc delete_;
  void* backward_context_;
  void* delete_context_;
};

}  // namespace

int MXAutogradSetIsRecording(int is_recording, int* prev) {
  return guarded([&] {
    int& previous = result_argument(prev, "prev");
    previous = autograd::set_recording(is_recording != 0) ? 1 : 0;
  });
}

int MXAutogradSetIsTraining(int is_training, int* prev) {
  return guarded([&] {
    int& previous = result_argument(prev, "prev");
    previous = autograd::set_training(is_training != 0) ? 1 : 0;
  });
}

int MXAutogradIsRecording(bool* curr) {
  return guarded([&] { result_argument(curr, "curr") = autograd::is_recording(); });
}

int MXAutogradIsTraining(bool* curr) {
  return guarded([&] { result_argument(curr, "curr") = autograd::is_training(); });
}

int MXAutogradMarkVariables(uint32_t num_var, NDArrayHandle* var_handles, uint32_t* reqs_array,
                            NDArrayHandle* grad_handles) {
  return guarded([&] {
    std::vector<Array> variables = arrays_argument(var_handles, num_var, "var_handles");
    const std::vector<Array> gradients = arrays_argument(grad_handles, num_var, "grad_handles");
    const auto requests = array_argument(reqs_array, num_var, "reqs_array");
    for (size_t i = 0; i < num_var; ++i) {
      autograd::mark_variable(variables[i], gradients[i], gradient_request_from_code(requests[i]));
    }
    for (size_t i = 0; i < num_var; ++i) find<ArrayObject>(var_handles[i])->set(std::move(variables[i]));
  });
}

int MXAutogradComputeGradient(uint32_t num_output, NDArrayHandle* output_handles) {
  return MXAutogradBackward(num_output, output_handles, nullptr, 0);
}

int MXAutogradBackward(uint32_t num_output, NDArrayHandle* output_handles, NDArrayHandle* ograd_handles,
                       int retain_graph) {
  return MXAutogradBackwardEx(num_output, output_handles, ograd_handles, 0, nullptr, retain_graph, 0, 1,
                              nullptr, nullptr);
}

int MXAutogradBackwardEx(uint32_t num_output, NDArrayHandle* output_handles, NDArrayHandle* ograd_handles,
                         uint32_t num_variables, NDArrayHandle* var_handles, int retain_graph,
                         int create_graph, int is_train, NDArrayHandle** grad_handles, int** grad_stypes) {
  return guarded([&] {
    if (num_variables > 0) {
      require_pointer(grad_handles, "grad_handles");
      require_pointer(grad_stypes, "grad_stypes");
    }
    deferred::finish_all();
    const std::vector<Array> gradients =
        autograd::backward(arrays_argument(output_handles, num_output, "output_handles"),
                           optional_arrays_argument(ograd_handles, num_output, "ograd_handles"),
                           arrays_argument(var_handles, num_variables, "var_handles"),
                           {retain_graph != 0, create_graph != 0, is_train != 0});
    if (num_variables == 0) return;
    Reply reply;
    *grad_stypes = reply.keep(storage_codes(gradients));
    *grad_handles = issue_arrays(gradients, reply);
  });
}

int MXAutogradGetSymbol(NDArrayHandle handle, SymbolHandle* out) {
  return guarded([&] {
    Handle& result = result_argument(out, "out");
    result = issue_symbol(autograd::recorded_symbol(array_argument(handle)));
  });
}

int MXNDArrayGetGrad(NDArrayHandle handle, NDArrayHandle* out) {
  return guarded([&] {
    Handle& result = result_argument(out, "out");
    const Array gradient = autograd::gradient_of(array_or_none(handle));
    result = gradient ? issue_array(gradient) : nullptr;
  });
}

int MXNDArraySetGradState(NDArrayHandle handle, int state) {
  return guarded([&] { autograd::set_fresh_gradient(array_argument(handle), state != 0); });
}

int MXNDArrayGetGradState(NDArrayHandle handle, int* out) {
  return guarded(
      [&] { result_argument(out, "out") = autograd::has_fresh_gradient(array_or_none(handle)) ? 1 : 0; });
}

int MXCustomFunctionRecord(int num_inputs, NDArrayHandle* inputs, int num_outputs, NDArrayHandle* outputs,
                           MXCallbackList* callbacks) {
  return guarded([&] {
    const std::vector<Array> operands = arrays_argument(inputs, num_inputs, "inputs");
    std::vector<Array> results = arrays_argument(outputs, num_outputs, "outputs");
    require_pointer(callbacks, "callbacks");
    require(callbacks->num_callbacks > kCustomFunctionDelete && callbacks->callbacks != nullptr &&
                callbacks->contexts != nullptr && callbacks->callbacks[kCustomFunctionBackward] != nullptr,
            "argument 'callbacks' must hold a backward function and a deleter");
    autograd::record_function(operands, results,
                              [host = std::make_shared<HostFunction>(*callbacks)](auto given, auto wanted) {
                                host->differentiate(given, wanted);
                              });
    for (size_t i = 0; i < results.size(); ++i) find<ArrayObject>(outputs[i])->set(std::move(results[i]));
  });
}
