// What applying an operator and applying a cached graph to arrays have in common.
#pragma once

#include "runtime/history.h"

namespace ebb {

// A computation on values.
class ArrayCall {
 public:
  // Computes the results. Inputs have edges where a gradient is wanted, and no tracer is current.
  virtual Values compute(std::span<const Value> inputs, std::vector<Write>& writes) = 0;
  // The results' types, without touching any element. Fails if the inputs do not fit, or if the types depend
  // on the elements.
  virtual TensorTypes result_types() = 0;
  virtual autograd::CallNode::Description describe() const = 0;

  // Fills the outputs that are none, and writes to the others. Records the call if autograd is recording. An
  // error that depends on the elements, or that an input already has, sticks to the outputs.
  void apply(std::span<const Array> inputs, std::span<Array> outputs, Context context);

 protected:
  ~ArrayCall() = default;

 private:
  // Returns false, and changes nothing, if the outputs' types are not known.
  bool prepare_failed_outputs(std::span<Array> outputs, Context context);
};

// Where results go by default: with the first input, but never in pinned or shared memory.
Context context_for_results(const Array& first_input);

}  // namespace ebb
