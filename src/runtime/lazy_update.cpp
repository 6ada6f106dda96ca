#include "runtime/lazy_update.h"

#include <algorithm>

#include "base/parallel.h"
#include "cpu/device.h"
#include "ops/sparse/updates.h"
#include "runtime/history.h"

namespace ebb {

bool update_in_place(const Operation& operation, const Attributes& attributes, std::span<const Array> inputs,
                     std::span<const Array> outputs) {
  if (inputs.size() < 2 || outputs.size() != 1 || !outputs[0].shares_elements_with(inputs[0])) return false;
  SmallVector<StorageType, 8> storages;
  for (const Array& input : inputs) storages.push_back(input.storage());
  if (!is_lazy_update({operation, attributes, storages}) || !inputs[0].is_whole()) return false;
  const auto has_failed = [](const Array& array) { return array.failure() != nullptr; };
  if (autograd::should_record(inputs, outputs) || std::ranges::any_of(inputs, has_failed)) return false;

  const ComputeScope computing;
  const EagerTracer tracer(cpu_device());
  RowUpdate update;
  try {
    // These values must be gone before the writes, which copy whatever is still shared.
    Values values;
    for (const Array& input : inputs) values.push_back(input.value());
    update = update_rows(operation, values);
  } catch (Error& error) {
    error.locate(operation.op().name);
    throw;
  }
  for (const Write& state : update.states) inputs[state.input].write_rows(update.rows, state.value.tensor());
  outputs[0].write_rows(update.rows, update.weight.tensor());
  return true;
}

}  // namespace ebb
