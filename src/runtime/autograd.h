// MXNet's autograd: arrays that are marked as variables receive the gradients of what is recorded.
#pragma once

#include <span>
#include <vector>

#include "runtime/array.h"
#include "symbol/symbol.h"

namespace ebb {

// What to do with a gradient. The numbers are MXNet's, which has a second one, 2, for write.
enum class GradientRequest : int { none = 0, write = 1, add = 3 };

GradientRequest gradient_request_from_code(int64_t code);
// Reads "null", "write" or "add".
GradientRequest gradient_request_named(std::string_view name);
// `gradient` may be empty, for zero.
void store_gradient(const Array& destination, GradientRequest request, const Value& gradient);

namespace autograd {

// Both modes are the calling thread's own. The setters return the previous value.
bool is_recording();
bool set_recording(bool on);
bool is_training();
bool set_training(bool on);

class ModeScope {
 public:
  ModeScope(bool recording, bool training)
      : recording_(set_recording(recording)), training_(set_training(training)) {}
  ~ModeScope() {
    set_recording(recording_);
    set_training(training_);
  }
  ModeScope(const ModeScope&) = delete;
  ModeScope& operator=(const ModeScope&) = delete;

 private:
  bool recording_;
  bool training_;
};

void mark_variable(Array& variable, const Array& gradient, GradientRequest request);
// None unless the array is a variable.
Array gradient_of(const Array& variable);
// Whether a backward pass has reached the variable since this was last cleared.
bool has_fresh_gradient(const Array& variable);
void set_fresh_gradient(const Array& variable, bool fresh);

struct BackwardOptions {
  bool retain_graph = false;
  bool create_graph = false;
  bool training = true;
};

// A head gradient that is none, or past the end, is ones. With no `variables`, gradients go to the arrays
// that were attached; otherwise theirs alone are returned.
std::vector<Array> backward(std::span<const Array> heads, std::span<const Array> head_gradients,
                            std::span<const Array> variables, const BackwardOptions& options);

// The recorded operators that led to the array.
Symbol recorded_symbol(const Array& array);

// Records a computation that was done outside, with a gradient of the caller's own. `differentiate` is given
// a gradient for every output, and writes one for every input into arrays of zeros.
using Differentiate =
    std::function<void(std::span<const Array> output_gradients, std::span<const Array> input_gradients)>;
void record_function(std::span<const Array> inputs, std::span<Array> outputs, Differentiate differentiate);

}  // namespace autograd
}  // namespace ebb
