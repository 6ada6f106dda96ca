// The Custom operator. It is declared here because it hands the caller's code handles to its operands.
#include <atomic>
#include <mutex>

#include "capi/custom_callbacks.h"
#include "ops/sparse/storage.h"

namespace ebb::capi {
namespace {

using Role = CustomInstance::Role;

// An instance may keep what its backward pass needs, so it serves one forward pass until that is over. After
// that its node uses it again, as MXNet's executors do, and it can carry state from batch to batch.
class IdleInstance {
 public:
  std::shared_ptr<CustomInstance> exchange(std::shared_ptr<CustomInstance> instance) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(instance_, std::move(instance));
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<CustomInstance> instance_;
};

struct CustomParams {
  std::string op_type;
  std::shared_ptr<const CustomProperty> property;
  std::shared_ptr<IdleInstance> idle;
};

class Lease {
 public:
  Lease(const CustomParams& p, std::span<const Value> inputs, Context context)
      : idle_(p.idle), instance_(idle_->exchange(nullptr)) {
    std::vector<TensorType> types;
    for (const Value& input : inputs) types.push_back(input.type());
    if (instance_ != nullptr && instance_->input_types() == types && instance_->context() == context) return;
    instance_ = std::make_shared<CustomInstance>(p.property, std::move(types), context);
  }
  ~Lease() { end(); }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  const CustomInstance& instance() const { return *instance_; }
  void end() {
    if (!ended_.exchange(true)) idle_->exchange(instance_);
  }

 private:
  std::shared_ptr<IdleInstance> idle_;
  std::shared_ptr<CustomInstance> instance_;
  std::atomic<bool> ended_ = false;
};

// Call::inferred_outputs may be empty.
std::vector<TensorType> output_types_of(const CustomProperty& property, const Call& call) {
  const auto is_whole = [](const TensorType& type) {
    return type.shape.is_known() && type.dtype != DType::unknown;
  };
  std::vector<TensorType> outputs(call.inferred_outputs.begin(), call.inferred_outputs.end());
  outputs.resize(property.outputs().size());
  if (std::ranges::all_of(outputs, is_whole)) return outputs;
  std::vector<TensorType> inputs;
  for (const Value& input : call.inputs) inputs.push_back(input.type());
  const auto addresses = [](std::vector<TensorType>& types) {
    std::vector<TensorType*> all;
    all.reserve(types.size());
    for (TensorType& type : types) all.push_back(&type);
    return all;
  };
  const std::vector<TensorType*> input_list = addresses(inputs);
  const std::vector<TensorType*> output_list = addresses(outputs);
  const auto describe = [&](size_t input) { return quote(property.inputs()[input]); };
  Inference node(input_list, output_list, describe);
  property.infer_shapes(node);
  property.infer_types(node);
  require(std::ranges::all_of(outputs, is_whole), "infer_shape and infer_type left an output unknown");
  return outputs;
}

// The operator works on the first GPU that holds an input.
Context context_of(std::span<const Value> inputs) {
  const auto found = std::ranges::find_if(
      inputs, [](const Value& input) { return !input.sparse() && !input.tensor().location().is_host(); });
  return found == inputs.end() ? Context() : Context::at(found->tensor().location());
}

Array array_on(Context context, const Value& value) {
  if (!value) return {};
  if (value.sparse()) return Array(value, context);
  return Array(context.location().is_host() ? host_tensor(value) : value.tensor(), context);
}

// backward.saved has the arguments, the outputs and the states. What backward does not read is empty.
Values differentiate(Lease& lease, const std::vector<TensorType>& output_types,
                     std::span<const StorageType> input_storages,
                     std::span<const StorageType> output_storages, const Backward& backward) {
  const CustomInstance& instance = lease.instance();
  const Context context = instance.context();
  const size_t arguments = instance.property().argument_count();
  const size_t outputs = output_types.size();
  const std::vector<StorageType> storages =
      instance.property().gradient_storages(input_storages, output_storages);
  CustomInstance::Operands operands;
  for (size_t i = 0; i < outputs; ++i) {
    const bool is_zero = !backward.gradients[i] && instance.property().read_by_backward()[i];
    operands.add(Role::output_gradient,
                 is_zero ? Array::zeros(output_types[i], context, storages[i])
                         : array_on(context, to_storage(backward.gradients[i], storages[i])));
  }
  for (size_t i = 0; i < arguments + outputs; ++i) {
    operands.add(i < arguments ? Role::argument : Role::output, array_on(context, backward.saved[i]));
  }
  std::vector<Array> gradients;
  for (size_t i = 0; i < arguments; ++i) {
    operands.add(Role::argument_gradient, gradients.emplace_back(Array::zeros(
                                              instance.input_types()[i], context, storages[outputs + i])));
  }
  const auto elements_of = [](const Array& array) {
    return array.is_sparse() ? array.value().sparse()->values.storage : array.read().storage;
  };
  std::vector<std::pair<Array, std::shared_ptr<Storage>>> states;
  for (const Value& state : backward.saved.subspan(arguments + outputs)) {
    const Array array = array_on(context, state);
    states.emplace_back(array, elements_of(array));
    operands.add(Role::state, array);
  }
  instance.backward(std::move(operands), backward.wanted.first(arguments));
  lease.end();
  for (const auto& [array, before] : states) {
    if (elements_of(array) == before) continue;
    fail(ErrorKind::not_implemented,
         "a custom operator may change its auxiliary states in forward, but not yet in backward");
  }
  Values results;
  for (size_t i = 0; i < arguments; ++i)
    results.push_back(backward.wants(i) ? gradients[i].value() : Value());
  return results;
}

Values lower_custom(const CustomParams& p, const Call& call) {
  const CustomProperty& property = *p.property;
  const size_t arguments = property.argument_count();
  const std::vector<TensorType> output_types = output_types_of(property, call);
  const Context context = context_of(call.inputs);
  CustomInstance::Operands operands;
  for (size_t i = 0; i < arguments; ++i) operands.add(Role::argument, array_on(context, call[i]));
  std::vector<StorageType> input_storages;
  for (const Value& input : call.inputs) input_storages.push_back(storage_of(input));
  const std::vector<StorageType> storages = property.output_storages(input_storages);
  for (size_t i = 0; i < output_types.size(); ++i)
    operands.add(Role::output, Array::zeros(output_types[i], context, storages[i]));
  for (size_t i = arguments; i < call.size(); ++i) operands.add(Role::state, array_on(context, call[i]));
  const auto lease = std::make_shared<Lease>(p, call.inputs, context);
  lease->instance().forward(operands, call.training);

  const auto is_read = [&](size_t place) { return property.read_by_backward()[output_types.size() + place]; };
  Values saved;
  Values outputs;
  for (size_t i = 0; i < arguments; ++i) saved.push_back(is_read(i) ? call[i] : Value());
  for (size_t i = arguments; i < operands.arrays.size(); ++i) {
    const Value result = operands.arrays[i].value();
    const bool is_output = outputs.size() < output_types.size();
    saved.push_back(!is_output || is_read(i) ? result : Value());
    if (is_output) {
      outputs.push_back(result);
    } else {
      call.write(static_cast<int>(i - output_types.size()), result);
    }
  }
  const auto first = property.read_by_backward().begin();
  const bool needs_head = std::count(first, first + std::ssize(output_types), true) > 0;
  return with_gradient(
      call.inputs, outputs, saved,
      [lease, output_types, input_storages, storages](const Backward& backward) {
        return differentiate(*lease, output_types, input_storages, storages, backward);
      },
      needs_head ? GradientKind::ordinary : GradientKind::loss);
}

const Registered custom =
    define<CustomParams>("Custom _npi_Custom",
                         "Applies an operator that was registered through mxnet.operator.register.")
        .inputs("data[]")
        .param("op_type", &CustomParams::op_type)
        .any_attributes([](CustomParams& p, const Attributes& attributes) {
          p.property = std::make_shared<CustomProperty>(p.op_type, attributes);
          p.idle = std::make_shared<IdleInstance>();
        })
        .list_inputs([](const CustomParams& p) { return p.property->inputs(); })
        .list_outputs([](const CustomParams& p) { return p.property->outputs(); })
        .auxiliary_if(
            [](const CustomParams& p, size_t input) { return input >= p.property->argument_count(); })
        .infer([](const CustomParams& p, Inference& node) { p.property->infer_shapes(node); })
        .types([](const CustomParams& p, Inference& node) { p.property->infer_types(node); })
        .eager()
        .lower(lower_custom);

StorageType custom_output(const StorageSite& site, size_t output) {
  return CustomProperty(site.param<std::string>("op_type"), site.attributes)
      .output_storages(site.inputs)[output];
}

const Registered custom_storage = define_storage(
    "Custom",
    {custom_output, [](const StorageSite& site, const Call& call) { return site.operation.lower(call); }});

}  // namespace
}  // namespace ebb::capi
