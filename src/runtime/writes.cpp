#include "runtime/writes.h"

#include "cpu/device.h"
#include "trace/expr.h"
#include "trace/tracer.h"

namespace ebb {

void Blend::apply() const {
  const EagerTracer tracer(cpu_device());
  const Value blended = Value(target.read()) * momentum + Value(value) * (1 - momentum);
  target.write(blended.tensor());
}

std::vector<Blend> apply_writes(std::span<const Write> writes, std::span<const Array> targets) {
  std::vector<Blend> blends;
  for (const Write& write : writes) {
    const Array& target = targets[write.input];
    if (write.momentum) {
      blends.push_back({target.view(0, target.shape()), write.value.tensor(), *write.momentum});
    } else {
      target.assign(write.value);
    }
  }
  return blends;
}

}  // namespace ebb
