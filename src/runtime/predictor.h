// A model at one set of input shapes, with its own inputs and outputs.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "runtime/model.h"

namespace ebb {

// One operator of the graph, at a predictor's shapes.
struct LayerInfo {
  std::string name;
  std::string op;
  std::vector<TensorType> outputs;  // the visible ones
  int64_t weight_elements = 0;
};

// One kernel of the plan. It may do the work of several layers, and a layer may need several.
struct StepInfo {
  std::string layer;
  std::string op;
  std::string kernel;
  TensorType output;
  double operations = 0;        // arithmetic, by the direct algorithm
  size_t weight_bytes = 0;      // of its constant operands, before any packing
  size_t activation_bytes = 0;  // of the others, read or written
  double seconds = 0;           // set by Predictor::profile()
};

struct PlanInfo {
  std::vector<LayerInfo> layers;
  std::vector<StepInfo> steps;
  size_t weight_bytes = 0;
  size_t packed_bytes = 0;
  size_t arena_bytes = 0;  // activations and scratch
  size_t input_output_bytes = 0;
};

// Any thread may call any method; calls on one predictor take turns, and separate predictors run at once.
// A call that fails leaves the predictor as it was.
class Predictor {
 public:
  // Called with each operator's results, which it may keep. No lock is held meanwhile.
  using Monitor = std::function<void(const std::string& name, const Tensor& value)>;

  Predictor(std::shared_ptr<Model> model, std::span<const InputSpec> inputs);

  // One pass with no predictor to keep. The inputs are copied only if their type or their strides don't suit.
  static std::vector<Tensor> run_once(std::shared_ptr<Model> model, std::span<const std::string> names,
                                      std::span<const Tensor> inputs);

  // An independent predictor on the same model. Inputs that are not named keep their shapes, and inputs
  // whose shapes stay keep their contents.
  std::unique_ptr<Predictor> reshape(std::span<const InputSpec> inputs) const;

  TensorType input_type(std::string_view name) const;
  // `data` holds `count` elements of the input's own type. A weight may be replaced this way too.
  void set_input(std::string_view name, const void* data, size_t count);

  // On a GPU this only launches the work. Reading an output waits for it, and so does wait().
  void forward();
  void wait() const;
  // Runs the plan up to and including `step`, and returns how many steps are left. Step 0 starts afresh.
  int partial_forward(int step);

  size_t output_count() const;
  // The reference is valid as long as the predictor. Fails for an index out of range.
  const TensorType& output_type(size_t index) const;
  // `data` has room for `count` elements of the output's own type.
  void get_output(size_t index, void* data, size_t count) const;

  // While a monitor is set, forward() runs operator by operator, unfused. An empty one removes it.
  void set_monitor(Monitor monitor, bool inputs_too);

  PlanInfo describe() const;
  // One forward pass, with each step timed.
  std::vector<StepInfo> profile();

 private:
  // A forward pass that partial_forward() has begun. It alone holds an arena between calls.
  struct PartialRun {
    PartialRun(std::shared_ptr<const Plan> begun, Model& model)
        : plan(std::move(begun)), arena(model.arenas(), plan->arena_bytes(), plan->device().location()) {
      if (plan->is_random()) key = draw_random_key(model.context().generator());
    }

    std::shared_ptr<const Plan> plan;
    ArenaPool::Lease arena;
    RandomKey key{};
    size_t next_step = 0;
  };

  Predictor(std::shared_ptr<Model> model, std::span<const InputSpec> inputs, const Predictor* parent,
            std::span<const Tensor> contents = {});

  Location location() const { return model_->context().location(); }
  void bind(std::span<const InputSpec> inputs, const Predictor* parent);
  Tensor initial_contents(const Model::Binding& binding, const Predictor* parent) const;
  int variable_named(std::string_view name) const;
  // The position in bindings_ that the variable has, or would have.
  size_t position_of(int variable) const;
  bool is_bound(int variable) const;
  TensorType type_of(int variable) const;
  // Runs steps until `end`. These two need the mutex.
  void run_steps(PartialRun& run, size_t end, std::atomic<double>* seconds = nullptr);
  void forward_stepwise(std::unique_lock<std::mutex>& lock);

  const std::shared_ptr<Model> model_;
  std::vector<TensorType> output_types_;
  std::vector<int> inferred_;  // the labels whose shapes the caller left out

  mutable std::mutex mutex_;              // guards all below
  std::vector<Model::Binding> bindings_;  // sorted by variable
  // One for each binding. Shared with reshapes and monitors until it is next set, so never written if shared.
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::optional<PartialRun> partial_;
  std::shared_ptr<const Monitor> monitor_;
  bool monitor_inputs_ = false;
};

}  // namespace ebb
