#include "runtime/array_call.h"

#include "base/parallel.h"

namespace ebb {

bool ArrayCall::prepare_failed_outputs(std::span<Array> outputs, Context context) {
  TensorTypes types;
  try {
    types = result_types();
  } catch (const Error&) {
    return false;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) outputs[i] = Array::zeros(types[i], context);
  }
  return true;
}

void ArrayCall::apply(std::span<const Array> inputs, std::span<Array> outputs, Context context) {
  const bool records = autograd::should_record(inputs, outputs);
  const auto stick = [&](const std::shared_ptr<Array::Failure>& failure) {
    for (const Array& output : outputs) output.set_failure(failure);
    if (records) autograd::record_call(describe(), inputs, Values(outputs.size()), outputs);
  };
  SmallVector<Value, 6> values;
  for (const Array& input : inputs) {
    const auto failure = input.failure();
    if (failure && prepare_failed_outputs(outputs, context)) return stick(failure);
    values.push_back(input.value());
    if (records) values.back() = values.back().with_edge(autograd::gradient_edge(input));
  }

  const ComputeScope computing;
  std::vector<Write> writes;
  Values results;
  try {
    results = compute(values, writes);
  } catch (const Error& error) {
    // A caller can free memory and try again, but only if it learns of the lack at once.
    if (error.kind() == ErrorKind::out_of_memory || !prepare_failed_outputs(outputs, context)) throw;
    return stick(Array::make_failure(error));
  }
  // An array that is written in part need not be copied for the sake of these.
  values.clear();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] && outputs[i].shape() != results[i].shape()) {
      fail("{}: output {} has shape {}, but the array given for it has shape {}", describe().name, i,
           results[i].shape(), outputs[i].shape());
    }
  }
  std::vector<Blend> blends = apply_writes(writes, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) {
      outputs[i].assign(results[i]);
    } else {
      outputs[i] = Array(results[i], context);
    }
  }
  if (records) autograd::record_call(describe(), inputs, results, outputs, std::move(blends));
}

Context context_for_results(const Array& first_input) {
  const Context context = first_input.context();
  const bool special = context.kind == Context::Kind::pinned || context.kind == Context::Kind::shared;
  return special ? Context{Context::Kind::cpu, context.id} : context;
}

}  // namespace ebb
