#include "runtime/invoke.h"

#include "ops/sparse/storage.h"
#include "profile/span.h"
#include "runtime/array_call.h"
#include "runtime/assign.h"
#include "runtime/autograd.h"
#include "runtime/lazy_update.h"
#include "runtime/shortcut.h"
#include "trace/arrays.h"
#include "trace/devices.h"

namespace ebb {
namespace {

class OperatorCall final : public ArrayCall {
 public:
  OperatorCall(const Operator& op, const Attributes& attributes, std::span<const Array> inputs,
               std::span<const Array> outputs)
      : operation_(op, attributes, inputs.size()), attributes_(attributes), inputs_(inputs) {
    refuse_unknown_attributes(op, attributes);
    if (std::cmp_not_equal(inputs.size(), operation_.input_count())) {
      fail("it takes {} inputs ({}), but was given {}", operation_.input_count(),
           quote_list(operation_.input_names()), inputs.size());
    }
    if (!outputs.empty() && std::cmp_not_equal(outputs.size(), operation_.output_count()) &&
        std::cmp_not_equal(outputs.size(), operation_.visible_output_count())) {
      fail("it has {} outputs, but was given {} arrays for them", operation_.visible_output_count(),
           outputs.size());
    }
    infer(outputs);
    if (op.reads_destinations && std::ranges::all_of(outputs, &Array::operator bool)) destinations_ = outputs;
    if (!inputs.empty()) {
      context_ = context_for_results(inputs[0]);
    } else if (!outputs.empty() && outputs[0]) {
      context_ = context_for_results(outputs[0]);
    } else if (const std::string* name = find_attribute(attributes, "ctx");
               name != nullptr && !name->empty()) {
      context_ = is_none(*name) ? Context() : Context::parse(*name);
    }
  }

  size_t visible_outputs() const { return static_cast<size_t>(operation_.visible_output_count()); }
  Context context() const { return context_; }
  const Operation& operation() const { return operation_; }

  // From now on the operator's storage rule applies.
  void use_storage_rule(std::span<const Array> outputs) {
    has_storage_rule_ = true;
    if (!outputs.empty() && outputs[0]) destination_storage_ = outputs[0].storage();
  }

  Values compute(std::span<const Value> inputs, std::vector<Write>& writes) override {
    const EagerTracer tracer(device_at(context_.location()), context_.generator());
    if (operation_.op().compares_memory)
      return {full({}, inputs_[0].overlaps(inputs_[1]) ? 1 : 0, DType::boolean)};
    std::optional<Tape> tape;
    if (any_has_edge(inputs)) tape.emplace();
    Values destinations;
    for (const Array& output : destinations_) destinations.push_back(Value(output.read()));
    try {
      const Call call{inputs, inferred_, autograd::is_training(), &writes, destinations};
      return has_storage_rule_ ? lower_with_storage(operation_, attributes_, call, destination_storage_)
                               : operation_.lower(call);
    } catch (Error& error) {
      error.locate(operation_.op().name);
      throw;
    }
  }

  // Through the current tracer. Empty if the call has other visible outputs, or changes an input.
  Value sole_result(std::span<const Value> inputs) const {
    std::vector<Write> writes;
    const Values results = operation_.lower({inputs, inferred_, autograd::is_training(), &writes});
    return visible_outputs() == 1 && writes.empty() ? results[0] : Value();
  }

  TensorTypes result_types() override {
    if (operation_.is_eager()) {
      const auto is_known = [](const TensorType& type) {
        return type.shape.is_known() && type.dtype != DType::unknown;
      };
      require(std::ranges::all_of(inferred_, is_known), "the outputs' shapes depend on the elements");
      return inferred_;
    }
    const TypeTracer tracer;
    Values inputs;
    for (const Array& input : inputs_) inputs.push_back(Value(input.type(), 0));
    TensorTypes types;
    for (const Value& result : operation_.lower({inputs, inferred_, autograd::is_training()})) {
      types.push_back(result.type());
    }
    return types;
  }

  autograd::CallNode::Description describe() const override {
    return {operation_.op().name.c_str(), &operation_.op(), attributes_};
  }

 private:
  void infer(std::span<const Array> outputs) {
    SmallVector<TensorType, 5> given;
    for (const Array& input : inputs_) given.push_back(input.type());
    inferred_.resize(static_cast<size_t>(operation_.output_count()));
    for (size_t i = 0; i < outputs.size(); ++i) inferred_[i] = outputs[i].type();
    SmallVector<TensorType*, 6> input_types;
    SmallVector<TensorType*, 3> output_types;
    for (TensorType& type : given) input_types.push_back(&type);
    for (TensorType& type : inferred_) output_types.push_back(&type);
    const auto name_input = [&](size_t index) { return text("input '{}'", operation_.input_names()[index]); };
    Inference node(input_types, output_types, name_input);
    operation_.infer_types(node);
    operation_.infer_shapes(node);
    if (inputs_.empty() && !inferred_.empty() && inferred_[0].shape.has_rank() &&
        !inferred_[0].shape.is_known()) {
      fail("shape {} is not known in full. An extent of 0 is real only in NumPy's shape mode",
           inferred_[0].shape);
    }
  }

  Operation operation_;
  const Attributes& attributes_;
  std::span<const Array> inputs_;
  std::span<const Array> destinations_;
  TensorTypes inferred_;
  Context context_;
  bool has_storage_rule_ = false;
  std::optional<StorageType> destination_storage_;
};

OperatorCall prepare(const Operator& op, const Attributes& attributes, std::span<const Array> inputs,
                     std::span<const Array> outputs) {
  try {
    return {op, attributes, inputs, outputs};
  } catch (Error& error) {
    error.locate(op.name);
    throw;
  }
}

}  // namespace

void invoke(const Operator& op, const Attributes& attributes, std::span<const Array> inputs,
            std::vector<Array>& outputs) {
  const profile::Span span(profile::subject::imperative, op.name);
  const auto lower = [&](std::span<const Value> values) {
    return OperatorCall(op, attributes, inputs, outputs).sole_result(values);
  };
  const bool is_sparse = std::ranges::any_of(inputs, &Array::is_sparse) ||
                         std::ranges::any_of(outputs, &Array::is_sparse) ||
                         (!inputs.empty() && asks_for_sparse(op, attributes, autograd::is_recording()));
  if (!is_sparse && shortcut::try_call(op, attributes, inputs, outputs, lower)) return;
  OperatorCall call = prepare(op, attributes, inputs, outputs);
  if (is_sparse) {
    if (update_in_place(call.operation(), attributes, inputs, outputs)) return;
    call.use_storage_rule(outputs);
  } else if (assign_in_place(call.operation(), inputs, outputs)) {
    return;
  }
  if (outputs.empty()) outputs.resize(call.visible_outputs());
  call.apply(inputs, outputs, call.context());
}

Array compute(std::string_view name, std::span<const Array> inputs, const Attributes& attributes) {
  const Operator* op = find_operator(name);
  if (op == nullptr) fail(ErrorKind::not_implemented, "operator {} is not built", quote(name));
  const autograd::ModeScope mode(false, false);
  std::vector<Array> outputs;
  invoke(*op, attributes, inputs, outputs);
  return outputs.at(0);
}

}  // namespace ebb
