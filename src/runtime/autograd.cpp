#include "runtime/autograd.h"

#include <unordered_map>

#include "base/parallel.h"
#include "cpu/device.h"
#include "profile/span.h"
#include "runtime/history.h"
#include "trace/arrays.h"
#include "trace/devices.h"
#include "trace/sparse.h"

namespace ebb {

GradientRequest gradient_request_from_code(int64_t code) {
  require(code >= 0 && code <= 3, "{} is not a gradient request: 0 is null, 1 is write and 3 is add", code);
  return code == 2 ? GradientRequest::write : static_cast<GradientRequest>(code);
}

GradientRequest gradient_request_named(std::string_view name) {
  if (name == "null") return GradientRequest::none;
  if (name == "add") return GradientRequest::add;
  require(name == "write", "grad_req is {}, but must be 'null', 'write' or 'add'", quote(name));
  return GradientRequest::write;
}

void store_gradient(const Array& destination, GradientRequest request, const Value& gradient) {
  if (request == GradientRequest::none || (request == GradientRequest::add && !gradient)) return;
  const EagerTracer tracer(cpu_device());
  if (!gradient)
    return destination.assign(Array::zeros(destination.type(), {}, destination.storage()).value());
  Value total = cast_stored(stop_gradient(gradient), destination.dtype());
  if (total.shape() != destination.shape()) {
    fail("a gradient has shape {}, but the array for it has shape {}", total.shape(), destination.shape());
  }
  if (request == GradientRequest::add) total = add_keeping_storage(destination.value(), total);
  destination.assign(total);
}

namespace autograd {
namespace {

constinit thread_local bool recording = false;
constinit thread_local bool training = false;

struct Variable final : TapeLeaf {
  Variable(Array array, GradientRequest how) : gradient(std::move(array)), request(how) {}

  const Array gradient;
  const GradientRequest request;
  std::atomic<bool> fresh = false;
  // MXNet quirk: a backward pass takes the gradient array away from a variable that wants no gradient.
  mutable std::atomic<bool> dropped = false;
};

Variable* variable_of(const Array& array) { return dynamic_cast<Variable*>(array.history.edge.node.get()); }

std::vector<Head> make_heads(std::span<const Array> arrays, std::span<const Array> gradients) {
  require(!arrays.empty(), "there are no arrays to differentiate");
  std::vector<Head> heads;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Array& array = arrays[i];
    // MXNet quirk: programs recognise this error by its first words.
    require(has_history(array),
            "Cannot differentiate node because it is not in a computational graph. Compute it inside "
            "autograd.record(), from arrays with attach_grad(). To go backward twice, give the first pass "
            "retain_graph=True");
    array.raise_failure();
    Value gradient = full(array.shape(), 1, array.dtype());
    if (i < gradients.size() && gradients[i]) {
      require(gradients[i].shape().elements() == array.shape().elements(),
              "head {} has shape {}, but its gradient has shape {}", i, array.shape(), gradients[i].shape());
      const Value given = gradients[i].value().with_edge(recording ? gradient_edge(gradients[i]) : Edge());
      gradient = reshape(cast_stored(given, array.dtype()), array.shape());
    }
    heads.push_back({array.history.edge, std::move(gradient)});
  }
  return heads;
}

// As ebb::backward(), and an error names the call whose gradient failed.
void walk_back(std::span<const Head> heads, bool retain, FunctionRef<bool(const TapeNode&)> is_wanted,
               FunctionRef<void(TapeNode&, Value)> receive) {
  const char* place = nullptr;
  profile::Span span;
  try {
    ebb::backward(heads, retain, is_wanted, receive, [&](const TapeNode& node) {
      const auto* call = dynamic_cast<const CallNode*>(&node);
      if (call == nullptr) return;
      place = call->description().name;
      span.end();
      // A cached graph's steps have spans of their own.
      if (profile::wants_span(profile::subject::imperative) && call->description().op != nullptr) {
        span.begin(profile::subject::imperative, {.name = place, .backward = true});
      }
    });
  } catch (Error& error) {
    if (place != nullptr) error.locate(text("the gradient of {}", place));
    throw;
  }
}

void fill_attached_gradients(std::span<const Head> heads, bool retain) {
  bool found = false;
  const auto is_wanted = [&](const TapeNode& leaf) {
    const auto* variable = dynamic_cast<const Variable*>(&leaf);
    if (variable == nullptr) return false;
    if (variable->request == GradientRequest::none) {
      if (!retain) variable->dropped = true;
      return false;
    }
    // Otherwise the old gradients and the new would both be held at the peak.
    if (variable->request == GradientRequest::write) variable->gradient.forget();
    found = true;
    return true;
  };
  walk_back(heads, retain, is_wanted, [](TapeNode& leaf, const Value& gradient) {
    auto& variable = dynamic_cast<Variable&>(leaf);
    store_gradient(variable.gradient, variable.request, gradient);
    variable.fresh = true;
  });
  require(found, "nothing that the result was computed from needs a gradient. Call attach_grad() first");
}

Values gradients_for(std::span<const Array> variables, std::span<const Head> heads, bool retain) {
  std::unordered_map<const TapeNode*, std::optional<Value>> found;
  for (size_t i = 0; i < variables.size(); ++i) {
    require(variable_of(variables[i]) != nullptr, "variable {} has had no call of attach_grad()", i);
    found.try_emplace(variable_of(variables[i]));
  }
  walk_back(
      heads, retain, [&](const TapeNode& leaf) { return found.contains(&leaf); },
      [&](const TapeNode& leaf, Value gradient) { found[&leaf] = std::move(gradient); });
  Values gradients;
  for (const Array& variable : variables) {
    const std::optional<Value>& gradient = found[variable_of(variable)];
    if (!gradient) fail("variable {} is unreachable from the outputs", gradients.size());
    gradients.push_back(*gradient ? *gradient : full(variable.shape(), 0, variable.dtype()));
  }
  return gradients;
}

}  // namespace

bool is_recording() { return recording; }
bool set_recording(bool on) { return std::exchange(recording, on); }
bool is_training() { return training; }
bool set_training(bool on) { return std::exchange(training, on); }

void mark_variable(Array& variable, const Array& gradient, GradientRequest request) {
  require(request == GradientRequest::none || gradient.shape() == variable.shape(),
          "a variable of shape {} cannot have a gradient of shape {}", variable.shape(), gradient.shape());
  Array detached = gradient;
  detached.history = {};
  variable.history = {{std::make_shared<Variable>(std::move(detached), request)}, true};
}

Array gradient_of(const Array& variable) {
  const Variable* node = variable_of(variable);
  return node != nullptr && !node->dropped ? node->gradient : Array();
}

bool has_fresh_gradient(const Array& variable) {
  const Variable* node = variable_of(variable);
  return node != nullptr && node->fresh;
}

void set_fresh_gradient(const Array& variable, bool fresh) {
  Variable* node = variable_of(variable);
  if (node == nullptr) fail("the array has no gradient. Call attach_grad() first");
  node->fresh = fresh;
}

std::vector<Array> backward(std::span<const Array> heads, std::span<const Array> head_gradients,
                            std::span<const Array> variables, const BackwardOptions& options) {
  const ModeScope mode(options.create_graph, options.training);
  const ComputeScope computing;
  // What a gradient makes from nothing is made where the heads are, if they are all in one place.
  const Location first = heads.empty() ? Location() : heads[0].context().location();
  const auto is_there = [&](const Array& head) { return head.context().location() == first; };
  const EagerTracer tracer(device_at(std::ranges::all_of(heads, is_there) ? first : Location()));
  std::optional<Tape> tape;
  if (options.create_graph) tape.emplace();
  const std::vector<Head> starts = make_heads(heads, head_gradients);
  if (variables.empty()) {
    fill_attached_gradients(starts, options.retain_graph);
    return {};
  }
  // The new graph leads through the old one.
  const Values gradients = gradients_for(variables, starts, options.retain_graph || options.create_graph);
  std::vector<Array> results;
  results.reserve(variables.size());
  for (size_t i = 0; i < variables.size(); ++i) results.emplace_back(gradients[i], variables[i].context());
  for (size_t i = 0; options.create_graph && i < results.size(); ++i) {
    record_call({"a gradient"}, variables, {&gradients[i], 1}, {&results[i], 1});
  }
  return results;
}

void record_function(std::span<const Array> inputs, std::span<Array> outputs, Differentiate differentiate) {
  if (std::ranges::none_of(inputs, has_history)) return;
  const TypeTracer types;
  const Tape tape;
  struct Operand {
    TensorType type;
    Context context;
  };
  std::vector<Operand> operands;  // the outputs, then the inputs
  Values sources;
  Values results;
  for (const Array& output : outputs) {
    operands.push_back({output.type(), output.context()});
    results.push_back(Value(output.type(), 0));
  }
  for (const Array& input : inputs) {
    operands.push_back({input.type(), input.context()});
    sources.push_back(Value(input.type(), 0).with_edge(gradient_edge(input)));
  }
  results = with_gradient(
      sources, results, {}, [operands, differentiate = std::move(differentiate)](const Backward& backward) {
        const size_t count = backward.gradients.size();
        std::vector<Array> arrays;
        for (const auto& [type, context] : operands) {
          const bool given = arrays.size() < count && backward.gradients[arrays.size()];
          arrays.push_back(given ? Array(backward.gradients[arrays.size()].tensor(), context)
                                 : Array::zeros(type, context));
        }
        const ModeScope mode(false, training);
        differentiate(std::span(arrays).first(count), std::span(arrays).subspan(count));
        Values gradients;
        for (const Array& array : std::span(arrays).subspan(count)) gradients.push_back(Value(array.read()));
        return gradients;
      });
  record_call({"a custom function"}, inputs, results, outputs);
}

}  // namespace autograd
}  // namespace ebb
