#include "ops/guard.h"

#include <algorithm>
#include <cstring>

namespace ebb {

Value guarded(const Value& x, const Value& is_valid, ErrorKind kind, std::string message) {
  const Value flags = cast(stop_gradient(is_valid), DType::boolean);
  const Values zero = host_call(
      "check", {&flags, 1}, {{Shape(), x.dtype()}},
      [kind, message = std::move(message)](std::span<const View> inputs, std::span<const View> outputs) {
        const uint8_t* first = inputs[0].as<uint8_t>();
        const uint8_t* last = first + inputs[0].shape().elements();
        if (std::find(first, last, 0) != last) throw Error(kind, message);
        std::memset(outputs[0].data, 0, size_of(outputs[0].dtype()));
      });
  // Reading the check's result keeps it in a plan.
  return x - zero[0];
}

}  // namespace ebb
