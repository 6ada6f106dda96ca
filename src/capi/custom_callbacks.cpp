#include "capi/custom_callbacks.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "ops/numpy_mode.h"
#include "profile/span.h"
#include "runtime/autograd.h"

namespace ebb::capi {
namespace {

// A list that only grows, by one entry for each name. It takes no lock, so that a fork cannot catch one held.
struct Registration {
  std::string type;
  std::atomic<CustomOpPropCreator> creator;
  Registration* next = nullptr;
};
constinit std::atomic<Registration*> registrations = nullptr;

Registration* find_registration(std::string_view type) {
  Registration* entry = registrations;
  while (entry != nullptr && entry->type != type) entry = entry->next;
  return entry;
}

void register_type(std::string_view type, CustomOpPropCreator creator) {
  if (Registration* known = find_registration(type)) {
    known->creator = creator;
    return;
  }
  auto* entry = new Registration{std::string(type), creator, registrations};
  while (!registrations.compare_exchange_weak(entry->next, entry)) {
  }
}

std::vector<int> dims_for_caller(const Shape& shape) {
  std::vector<int> dims = narrow_shape<int>(shape);
  if (!numpy_shapes()) std::ranges::replace(dims, unknown_dim, 0);
  return dims;
}

Shape shape_from_caller(const int* dims, int rank) {
  require(rank <= limits::rank, "infer_shape gave {} dimensions, and the limit is {}", rank, limits::rank);
  if (rank < 0) return Shape::unknown();
  Shape shape;
  for (const int dim : array_argument(dims, static_cast<size_t>(rank), "shapes")) {
    require(dim >= unknown_dim, "infer_shape gave a dimension of {}", dim);
    shape.push_back(dim);
  }
  return numpy_shapes() ? shape : Shape::from_legacy(shape);
}

// The order in which inference callbacks see a node's operands: arguments, outputs, states.
class OperandOrder {
 public:
  OperandOrder(Inference& node, size_t arguments) : node_(node), arguments_(arguments) {}

  size_t size() const { return node_.input_count() + node_.output_count(); }
  const TensorType& operator[](size_t place) const {
    return is_output(place) ? node_.output(place - arguments_) : node_.input(input_at(place));
  }
  template <class ShapeOrType>
  void set(size_t place, const ShapeOrType& value) const {
    if (is_output(place)) return node_.set_output(place - arguments_, value);
    node_.set_input(input_at(place), value);
  }
  // The caller's rules start from the arguments, and many fail when they are given nothing.
  bool has_a_start(FunctionRef<bool(const TensorType&)> is_known) const {
    for (size_t i = 0; i < arguments_; ++i) {
      if (is_known(node_.input(i))) return true;
    }
    return arguments_ == 0;
  }

 private:
  bool is_output(size_t place) const {
    return place >= arguments_ && place < arguments_ + node_.output_count();
  }
  size_t input_at(size_t place) const { return place < arguments_ ? place : place - node_.output_count(); }

  Inference& node_;
  size_t arguments_;
};

}  // namespace

CallbackList::~CallbackList() { call<CustomOpDelFunc>(0); }

CustomProperty::CustomProperty(std::string type, const Attributes& attributes) : type_(std::move(type)) {
  const Registration* registration = find_registration(type_);
  require(registration != nullptr,
          "no custom operator named {} is registered. Import the module that calls mxnet.operator.register "
          "for it",
          quote(type_));
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : attributes) {
    if (key == "op_type" || (key.starts_with("__") && key.ends_with("__"))) continue;
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  const int made = registration->creator.load()(type_.c_str(), static_cast<int>(keys.size()), keys.data(),
                                                values.data(), callbacks_.to_fill());
  // When Python code raises here, ctypes returns any number, so the list is the better witness.
  check(made != 0 && callbacks_.has(kCustomOpPropCreateOperator), "its constructor");
  inputs_ = list(kCustomOpPropListArguments, "list_arguments");
  argument_count_ = inputs_.size();
  for (std::string& name : list(kCustomOpPropListAuxiliaryStates, "list_auxiliary_states")) {
    inputs_.push_back(std::move(name));
  }
  outputs_ = list(kCustomOpPropListOutputs, "list_outputs");
  ask_for_dependencies();
}

void CustomProperty::check(bool succeeded, std::string_view callback) const {
  if (succeeded) return;
  fail("custom operator {} failed in {}. Its own error was printed above", quote(type_), callback);
}

Names CustomProperty::list(int callback, std::string_view name) const {
  char** entries = nullptr;
  check(callbacks_.call<CustomOpListFunc>(callback, &entries) && entries != nullptr, name);
  Names names;
  for (; *entries != nullptr; ++entries) {
    require(std::ssize(names) < limits::node_operands, "{} gave more than {} names", name,
            limits::node_operands);
    names.emplace_back(string_argument(*entries, limits::name_bytes, name));
  }
  return names;
}

void CustomProperty::ask_for_dependencies() {
  std::vector<int> numbers(2 * outputs_.size() + argument_count_);
  std::iota(numbers.begin(), numbers.end(), 0);
  const int* arguments = numbers.data() + outputs_.size();
  int count = 0;
  int* chosen = nullptr;
  check(callbacks_.call<CustomOpBwdDepFunc>(kCustomOpPropDeclareBackwardDependency, numbers.data(), arguments,
                                            arguments + argument_count_, &count, &chosen) &&
            count >= 0,
        "declare_backward_dependency");
  read_by_backward_.resize(numbers.size());
  for (const int number : array_argument(chosen, static_cast<size_t>(count), "deps")) {
    require(number >= 0 && number < std::ssize(numbers),
            "declare_backward_dependency gave {}, which is not one of the numbers that it was given", number);
    read_by_backward_[static_cast<size_t>(number)] = true;
  }
}

void CustomProperty::infer_shapes(Inference& node) const {
  const OperandOrder operands(node, argument_count_);
  if (!operands.has_a_start([](const TensorType& type) { return type.shape.has_rank(); })) return;
  std::vector<std::vector<int>> given(operands.size());
  std::vector<int*> dims;
  std::vector<int> ranks;
  for (size_t i = 0; i < operands.size(); ++i) {
    given[i] = dims_for_caller(operands[i].shape);
    dims.push_back(given[i].data());
    ranks.push_back(operands[i].shape.has_rank() || !numpy_shapes() ? static_cast<int>(given[i].size()) : -1);
  }
  check(callbacks_.call<CustomOpInferShapeFunc>(kCustomOpPropInferShape, static_cast<int>(dims.size()),
                                                ranks.data(), dims.data()),
        "infer_shape");
  for (size_t i = 0; i < operands.size(); ++i) {
    // Python shows an unknown shape as it shows a scalar's, and passes it back unchanged.
    if (i < argument_count_ && ranks[i] == 0 && !operands[i].shape.has_rank()) continue;
    operands.set(i, shape_from_caller(dims[i], ranks[i]));
  }
}

void CustomProperty::infer_types(Inference& node) const {
  if (!callbacks_.has(kCustomOpPropInferType)) return same_type(node);
  const OperandOrder operands(node, argument_count_);
  if (!operands.has_a_start([](const TensorType& type) { return type.dtype != DType::unknown; })) return;
  std::vector<int> codes(operands.size());
  for (size_t i = 0; i < codes.size(); ++i) codes[i] = static_cast<int>(operands[i].dtype);
  check(callbacks_.call<CustomOpInferTypeFunc>(kCustomOpPropInferType, static_cast<int>(codes.size()),
                                               codes.data()),
        "infer_type");
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] != static_cast<int>(DType::unknown)) operands.set(i, dtype_from_code(codes[i]));
  }
}

std::vector<StorageType> CustomProperty::output_storages(std::span<const StorageType> inputs) const {
  std::vector<StorageType> storages(outputs_.size());
  if (std::ranges::count(inputs, StorageType::dense) == std::ssize(inputs)) return storages;
  if (!callbacks_.has(kCustomOpPropInferStorageType)) return storages;
  // The arguments, the outputs and the states.
  std::vector<int> codes(inputs.size() + outputs_.size(), -1);
  for (size_t i = 0; i < inputs.size(); ++i) {
    codes[i < argument_count_ ? i : i + outputs_.size()] = static_cast<int>(inputs[i]);
  }
  check(callbacks_.call<CustomOpInferTypeFunc>(kCustomOpPropInferStorageType, static_cast<int>(codes.size()),
                                               codes.data()),
        "infer_storage_type");
  for (size_t i = 0; i < storages.size(); ++i)
    storages[i] = storage_type_from_code(std::max(codes[argument_count_ + i], 0));
  return storages;
}

std::vector<StorageType> CustomProperty::gradient_storages(std::span<const StorageType> inputs,
                                                           std::span<const StorageType> outputs) const {
  std::vector<StorageType> storages(outputs.size() + argument_count_);
  if (std::ranges::count(inputs, StorageType::dense) == std::ssize(inputs)) return storages;
  if (!callbacks_.has(kCustomOpPropBackwardInferStorageType)) return storages;

  using Role = CustomInstance::Role;
  std::vector<int> codes;
  std::vector<int> roles;
  std::vector<std::pair<size_t, size_t>> answers;  // a position in `storages`, and its position in `codes`
  const auto add = [&](Role role, int code) {
    roles.push_back(static_cast<int>(role));
    codes.push_back(code);
  };
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!read_by_backward_[i]) continue;
    answers.emplace_back(i, codes.size());
    add(Role::output_gradient, static_cast<int>(StorageType::dense));
  }
  for (size_t i = 0; i < argument_count_; ++i) {
    if (read_by_backward_[outputs.size() + i]) add(Role::argument, static_cast<int>(inputs[i]));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (read_by_backward_[storages.size() + i]) add(Role::output, static_cast<int>(outputs[i]));
  }
  for (size_t i = 0; i < argument_count_; ++i) {
    answers.emplace_back(outputs.size() + i, codes.size());
    add(Role::argument_gradient, -1);
  }
  for (const StorageType state : inputs.subspan(argument_count_)) add(Role::state, static_cast<int>(state));

  using Infer = int (*)(int count, int* storages, int* roles, void* state);
  check(callbacks_.call<Infer>(kCustomOpPropBackwardInferStorageType, static_cast<int>(codes.size()),
                               codes.data(), roles.data()),
        "infer_storage_type_backward");
  for (const auto& [place, code] : answers)
    storages[place] = storage_type_from_code(std::max(codes[code], 0));
  return storages;
}

void CustomInstance::Operands::add(Role role, Array array) {
  arrays.push_back(std::move(array));
  roles.push_back(static_cast<int>(role));
}

CustomInstance::CustomInstance(std::shared_ptr<const CustomProperty> property, std::vector<TensorType> inputs,
                               Context context)
    : property_(std::move(property)), input_types_(std::move(inputs)), context_(context) {
  std::vector<std::vector<unsigned>> shapes;
  std::vector<unsigned*> dims;
  std::vector<int> ranks;
  std::vector<int> codes;
  for (const TensorType& type : input_types_) {
    dims.push_back(shapes.emplace_back(narrow_shape<unsigned>(type.shape)).data());
    ranks.push_back(type.shape.rank());
    codes.push_back(static_cast<int>(type.dtype));
  }
  const autograd::ModeScope modes(false, autograd::is_training());
  property_->check(property_->callbacks_.call<CustomOpCreateFunc>(
                       kCustomOpPropCreateOperator, to_string(context).c_str(), static_cast<int>(dims.size()),
                       dims.data(), ranks.data(), codes.data(), callbacks_.to_fill()),
                   "create_operator");
}

bool CustomInstance::run(int callback, Operands& operands, const std::vector<int>& requests,
                         bool training) const {
  if (!callbacks_.has(callback)) return false;
  const autograd::ModeScope modes(false, training);
  std::vector<Handle> handles = issue_arrays(operands.arrays);
  const profile::CustomOperatorSpan span(property_->type_, callback == kCustomOpBackward);
  return callbacks_.call<CustomOpFBFunc>(callback, static_cast<int>(handles.size()), handles.data(),
                                         operands.roles.data(), requests.data(), static_cast<int>(training));
}

void CustomInstance::forward(Operands operands, bool training) const {
  const std::vector<int> requests(property_->outputs().size(), static_cast<int>(GradientRequest::write));
  property_->check(run(kCustomOpForward, operands, requests, training), "forward");
}

void CustomInstance::backward(Operands operands, std::span<const bool> wanted) const {
  std::vector<int> requests;
  for (const bool is_wanted : wanted) {
    requests.push_back(static_cast<int>(is_wanted ? GradientRequest::write : GradientRequest::none));
  }
  property_->check(run(kCustomOpBackward, operands, requests, autograd::is_training()), "backward");
}

}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXCustomOpRegister(const char* op_type, CustomOpPropCreator creator) {
  return guarded([&] {
    require_pointer(creator, "creator");
    register_type(string_argument(op_type, limits::name_bytes, "op_type"), creator);
  });
}
