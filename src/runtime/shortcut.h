// Remembers the kernel that a call on small arrays comes down to. Reading parameters, inferring and lowering
// cost several times as much as such a kernel does.
#pragma once

#include "ops/operator.h"
#include "runtime/array.h"

namespace ebb::shortcut {

// Applies the operator through the current tracer. The result is empty if the call has any other effect than
// one output.
using Lower = FunctionRef<Value(std::span<const Value> inputs)>;

// As invoke(), with the same bits, for a dense call that has come up before and is not to be recorded.
// Otherwise, and for any error, it returns false and changes no array.
bool try_call(const Operator& op, const Attributes& attributes, std::span<const Array> inputs,
              std::vector<Array>& outputs, Lower lower);

// At most 128 calls are remembered, and with no tensors. This forgets them.
void clear() noexcept;

}  // namespace ebb::shortcut
