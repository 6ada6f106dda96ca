#include "runtime/predictor.h"

#include <cstring>

#include "base/limits.h"
#include "base/parallel.h"
#include "runtime/monitor.h"
#include "trace/devices.h"

namespace ebb {
namespace {

void check_input_shape(const InputSpec& input) {
  try {
    const Shape& shape = input.shape;
    require(shape.rank() <= limits::rank, "it has {} dimensions, past the limit of {}", shape.rank(),
            limits::rank);
    require(shape.is_known() && shape.elements() > 0, "its shape is {}, but no dimension may be 0 or unknown",
            shape);
  } catch (Error& error) {
    error.locate("input " + quote(input.name));
    throw;
  }
}

// Large copies are worth sharing among the workers, which are about to be needed anyway.
void copy_bytes(void* destination, const void* source, size_t bytes) {
  if (GpuAddress::is_one(destination) || GpuAddress::is_one(source))
    return transfer(destination, source, bytes);
  parallel_ranges(static_cast<int64_t>(bytes), 256 << 10, [&](int64_t begin, int64_t end, int /*worker*/) {
    std::memcpy(static_cast<std::byte*>(destination) + begin, static_cast<const std::byte*>(source) + begin,
                static_cast<size_t>(end - begin));
  });
}

// On a GPU nothing of a predictor's goes to the cache, so that freeing it gives all of that back.
Use use_at(Location location) { return location.is_host() ? Use::arrays : Use::bindings; }

Tensor empty_at(Location location, const TensorType& type) {
  return Tensor::empty(type, use_at(location), location);
}
Tensor zeros_at(Location location, const TensorType& type) {
  return Tensor::zeros(type, use_at(location), location);
}

Tensor row_major_as(const Tensor& tensor, DType dtype, Location location) {
  if (tensor.layout.dtype == dtype && tensor.layout.has_order(Order::row_major) &&
      tensor.location() == location)
    return tensor;
  Tensor converted = empty_at(location, {tensor.shape(), dtype});
  copy(tensor.view(), converted.view());
  return converted;
}

}  // namespace

std::vector<Tensor> Predictor::run_once(std::shared_ptr<Model> model, std::span<const std::string> names,
                                        std::span<const Tensor> inputs) {
  std::vector<InputSpec> specs;
  specs.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) specs.push_back({names[i], inputs[i].shape()});
  Predictor predictor(std::move(model), specs, nullptr, inputs);
  predictor.forward();
  return std::move(predictor.outputs_);
}

Predictor::Predictor(std::shared_ptr<Model> model, std::span<const InputSpec> inputs)
    : Predictor(std::move(model), inputs, nullptr) {}

Predictor::Predictor(std::shared_ptr<Model> model, std::span<const InputSpec> inputs, const Predictor* parent,
                     std::span<const Tensor> contents)
    : model_(std::move(model)) {
  bind(inputs, parent);
  std::shared_ptr<const Plan> plan;
  try {
    if (!model_->is_eager()) plan = model_->plan(bindings_);
    output_types_ = plan ? plan->output_types() : model_->inferred_outputs(bindings_);
    inputs_.resize(bindings_.size());
    for (size_t i = 0; i < contents.size(); ++i) {
      const int variable = variable_named(inputs[i].name);
      if (!is_bound(variable)) continue;
      inputs_[position_of(variable)] =
          row_major_as(contents[i], model_->variables()[variable].type.dtype, location());
    }
    for (size_t i = 0; i < bindings_.size(); ++i) {
      if (!inputs_[i]) inputs_[i] = initial_contents(bindings_[i], parent);
    }
    for (const TensorType& type : output_types_) outputs_.push_back(zeros_at(location(), type));
    if (plan) model_->arenas().reserve(plan->arena_bytes(), location());
  } catch (Error& error) {
    if (plan) {
      plan.reset();
      model_->discard_plan(bindings_);
    }
    if (error.kind() != ErrorKind::not_implemented) model_->blame_shapes(error, bindings_);
    throw;
  }
}

void Predictor::bind(std::span<const InputSpec> inputs, const Predictor* parent) {
  Names unmatched;
  const auto is_named = [&](int variable) {
    return std::any_of(bindings_.begin(), bindings_.end(),
                       [&](const auto& binding) { return binding.variable == variable; });
  };
  for (const InputSpec& input : inputs) {
    const std::optional<int> variable = model_->find_variable(input.name);
    if (!variable) unmatched.push_back(input.name);
    if (!variable || !model_->reads(*variable)) continue;
    check_input_shape(input);
    require(!is_named(*variable), "input {} is given twice", quote(input.name));
    bindings_.push_back({*variable, input.shape});
  }
  if (parent != nullptr) {
    // Programs pass the names of labels that a graph lacks, but a reshape that matches nothing is a slip.
    if (!inputs.empty() && unmatched.size() == inputs.size()) parent->variable_named(unmatched[0]);
    for (const Model::Binding& binding : parent->bindings_) {
      const bool inferred = std::find(parent->inferred_.begin(), parent->inferred_.end(), binding.variable) !=
                            parent->inferred_.end();
      if (!inferred && !is_named(binding.variable)) bindings_.push_back(binding);
    }
  }
  const size_t given = bindings_.size();
  model_->complete(bindings_, unmatched);
  for (size_t i = given; i < bindings_.size(); ++i) inferred_.push_back(bindings_[i].variable);
  std::sort(bindings_.begin(), bindings_.end(),
            [](const auto& a, const auto& b) { return a.variable < b.variable; });
}

Tensor Predictor::initial_contents(const Model::Binding& binding, const Predictor* parent) const {
  const int variable = binding.variable;
  const bool inherited = parent != nullptr && parent->is_bound(variable);
  const Tensor& earlier =
      inherited ? parent->inputs_[parent->position_of(variable)] : model_->weight(variable);
  if (earlier && earlier.shape() == binding.shape) return earlier;
  return zeros_at(location(), {binding.shape, model_->variables()[variable].type.dtype});
}

std::unique_ptr<Predictor> Predictor::reshape(std::span<const InputSpec> inputs) const {
  const std::lock_guard lock(mutex_);
  return std::unique_ptr<Predictor>(new Predictor(model_, inputs, this));
}

int Predictor::variable_named(std::string_view name) const {
  if (const std::optional<int> variable = model_->find_variable(name)) return *variable;
  Names names;
  for (const Model::Binding& binding : bindings_) names.push_back(model_->variables()[binding.variable].name);
  fail("the graph has no input named {}. Its inputs are {}", quote(name),
       names.empty() ? "none" : quote_list(names));
}

size_t Predictor::position_of(int variable) const {
  const auto precedes = [](const Model::Binding& binding, int other) { return binding.variable < other; };
  return static_cast<size_t>(std::lower_bound(bindings_.begin(), bindings_.end(), variable, precedes) -
                             bindings_.begin());
}

bool Predictor::is_bound(int variable) const {
  const size_t position = position_of(variable);
  return position < bindings_.size() && bindings_[position].variable == variable;
}

TensorType Predictor::type_of(int variable) const {
  return is_bound(variable) ? inputs_[position_of(variable)].layout : model_->variables()[variable].type;
}

TensorType Predictor::input_type(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return type_of(variable_named(name));
}

void Predictor::set_input(std::string_view name, const void* data, size_t count) {
  const std::lock_guard lock(mutex_);
  const int variable = variable_named(name);
  if (!model_->reads(variable)) return;
  const TensorType type = type_of(variable);
  if (count != static_cast<size_t>(type.shape.elements())) {
    fail("input {} has shape {}, which is {} elements, but {} were given", quote(name), type.shape,
         type.shape.elements(), count);
  }
  const auto position = static_cast<ptrdiff_t>(position_of(variable));
  if (!is_bound(variable)) {
    // A weight that the caller sets becomes an input of this predictor. The model's own stays as it was.
    Tensor contents = empty_at(location(), type);
    inputs_.reserve(inputs_.size() + 1);
    bindings_.insert(bindings_.begin() + position, {variable, type.shape});
    inputs_.insert(inputs_.begin() + position, std::move(contents));
    partial_.reset();
  } else if (inputs_[position].storage.use_count() > 1) {
    inputs_[position] = empty_at(location(), type);
  }
  copy_bytes(inputs_[position].data(), data, type.bytes());
}

void Predictor::run_steps(PartialRun& run, size_t end, std::atomic<double>* seconds) {
  const ComputeScope computing;
  const Plan::Frame frame{run.arena.data(), inputs_, outputs_, &run.key, nullptr, seconds, &model_->graph()};
  for (; run.next_step < end; ++run.next_step) {
    const Plan::Step& step = run.plan->steps()[run.next_step];
    try {
      run.plan->run(step, frame);
    } catch (StepError& error) {
      if (error.origin != Program::none) error.locate(model_->graph().items[error.origin].node->describe());
      throw;
    }
  }
}

void Predictor::forward() {
  std::unique_lock lock(mutex_);
  partial_.reset();
  if (monitor_ || model_->is_eager()) return forward_stepwise(lock);
  PartialRun run(model_->plan(bindings_), *model_);
  run_steps(run, run.plan->steps().size());
}

void Predictor::wait() const { device_at(location()).synchronize(); }

void Predictor::forward_stepwise(std::unique_lock<std::mutex>& lock) {
  const std::shared_ptr<const Monitor> monitor = monitor_;
  const std::vector<Model::Binding> bindings = bindings_;
  Values inputs;
  for (const Tensor& input : inputs_) inputs.push_back(Value(input));
  const GraphRunner::Monitor reporter{[&](const std::string& name, const std::string& /*op*/,
                                          const Tensor& value) { (*monitor)(name, value); },
                                      monitor_inputs_};
  MonitorObserver observer(model_->graph(), monitor ? &reporter : nullptr);
  lock.unlock();

  EagerTracer tracer(device_at(location()), model_->context().generator());
  const std::vector<Value> results = model_->lower(bindings, inputs, observer);
  lock.lock();
  for (size_t i = 0; i < results.size(); ++i) copy(results[i].tensor().view(), outputs_[i].view());
}

int Predictor::partial_forward(int step) {
  require(step >= 0, "the step is {}, but steps count from 0", step);
  std::unique_lock lock(mutex_);
  if (step == 0) partial_.reset();
  if ((monitor_ || model_->is_eager()) && !partial_) {
    if (step == 0) forward_stepwise(lock);
    return 0;
  }
  if (!partial_) partial_.emplace(model_->plan(bindings_), *model_);
  const size_t count = partial_->plan->steps().size();
  try {
    run_steps(*partial_, std::min(static_cast<size_t>(step) + 1, count));
  } catch (...) {
    partial_.reset();
    throw;
  }
  const auto left = static_cast<int>(count - partial_->next_step);
  if (left == 0) partial_.reset();
  return left;
}

size_t Predictor::output_count() const { return output_types_.size(); }

const TensorType& Predictor::output_type(size_t index) const {
  require(index < output_types_.size(), "output index {} is out of range: the graph has {} output{}", index,
          output_types_.size(), output_types_.size() == 1 ? "" : "s");
  return output_types_[index];
}

void Predictor::get_output(size_t index, void* data, size_t count) const {
  const TensorType& type = output_type(index);
  if (count != static_cast<size_t>(type.shape.elements())) {
    fail("output {} ({}) has shape {}, which is {} elements, but room was given for {}", index,
         quote(model_->output_names()[index]), type.shape, type.shape.elements(), count);
  }
  const std::lock_guard lock(mutex_);
  copy_bytes(data, outputs_[index].data(), type.bytes());
}

void Predictor::set_monitor(Monitor monitor, bool inputs_too) {
  std::shared_ptr<const Monitor> shared =
      monitor ? std::make_shared<const Monitor>(std::move(monitor)) : nullptr;
  const std::lock_guard lock(mutex_);
  monitor_.swap(shared);  // the old one is destroyed after the lock is released
  monitor_inputs_ = inputs_too;
}

}  // namespace ebb
