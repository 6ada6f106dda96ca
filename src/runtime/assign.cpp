#include "runtime/assign.h"

#include <algorithm>

#include "base/parallel.h"
#include "runtime/autograd.h"
#include "tensor/execute.h"
#include "trace/devices.h"
#include "trace/tracer.h"

namespace ebb {
namespace {

struct Scattering {
  Primitive primitive;
  Layout base;
  Tensor positions;
  Tensor updates;
};

// The destination is a placeholder. This tracer notes what is scattered into it, and executes all else.
class AssignmentTracer final : public Tracer {
 public:
  Values apply(Primitive primitive, std::span<const Value> inputs) override {
    if (inputs.empty() || inputs[0].id() < 0) return outer().apply(std::move(primitive), inputs);
    const TensorType type = output_types(primitive, inputs)[0];
    if (!primitive.is_view()) {
      found = {std::move(primitive), Layout::row_major(type), inputs[1].tensor(), inputs[2].tensor()};
    }
    return {Value(type, 0)};
  }
  Value random_key() override { return outer().random_key(); }

  std::optional<Scattering> found;  // none if no element is replaced
};

std::optional<Scattering> find_scattering(const Operation& operation, std::span<const Array> inputs) {
  const EagerTracer eager(device_at(inputs[0].context().location()));
  AssignmentTracer tracer;
  Values values = {Value(inputs[0].type(), 0)};
  for (const Array& input : inputs.subspan(1)) values.push_back(Value(input.read()));
  operation.lower({values, {}});
  return std::move(tracer.found);
}

// The storage that both arrays read all their elements from, in the same way; or null.
const Storage* common_storage(const Array& a, const Array& b) {
  const Tensor first = a.read();
  const Tensor second = b.read();
  const bool are_same =
      first.storage == second.storage && first.offset == second.offset && first.layout == second.layout;
  return are_same ? first.storage.get() : nullptr;
}

}  // namespace

bool assign_in_place(const Operation& operation, std::span<const Array> inputs,
                     std::span<const Array> outputs) {
  if (!operation.op().is_assignment || outputs.empty() || !outputs[0] || autograd::is_recording())
    return false;
  const auto has_failed = [](const Array& array) { return array.failure() != nullptr; };
  if (has_failed(outputs[0]) || std::ranges::any_of(inputs, has_failed)) return false;
  const Storage* storage = common_storage(inputs[0], outputs[0]);
  if (storage == nullptr) return false;

  const ComputeScope computing;
  const Device& device = device_at(outputs[0].context().location());
  std::optional<Scattering> found;
  try {
    found = find_scattering(operation, inputs);
  } catch (const Error&) {
    return false;
  }
  if (!found) return true;
  auto& [primitive, base, positions, updates] = *found;
  positions = moved_to(device.location(), positions);
  updates = moved_to(device.location(), updates);
  // The new values may be elements of the destination.
  if (updates.storage.get() == storage || updates.storage->is_exposed()) {
    updates = execute(device, primitive::Cast{updates.dtype()}, {&updates, 1})[0];
  }
  const Layout* layouts[] = {&base, &positions.layout, &updates.layout};
  const Kernel kernel = device.select({primitive, layouts, {layouts, 1}});
  const Block scratch =
      kernel.scratch_bytes > 0 ? Block(kernel.scratch_bytes, Use::arrays, device.location()) : Block();
  outputs[0].update_in_place(false, [&](std::byte* elements) {
    const View views[] = {{elements, &found->base}, found->positions.view(), found->updates.view()};
    launch({found->primitive, kernel, views, {views, 1}, scratch.data()});
  });
  return true;
}

}  // namespace ebb
