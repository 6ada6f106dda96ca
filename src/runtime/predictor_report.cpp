// Describes and times a predictor's plan.
#include "runtime/predictor.h"

namespace ebb {
namespace {

class LayerLister final : public LoweringObserver {
 public:
  explicit LayerLister(const Model& model) : model_(model) {}

  void after(int item, std::span<const Value> outputs) override {
    const Node& node = *model_.graph().items[item].node;
    LayerInfo& layer = layers.emplace_back(LayerInfo{node.name, node.operation->op().name});
    for (const Value& output : outputs.first(node.operation->visible_output_count()))
      layer.outputs.push_back(output.type());
    for (const Entry& input : node.inputs) {
      const std::optional<int> variable =
          input.node->is_variable() ? model_.find_variable(input.node->name) : std::nullopt;
      if (variable && model_.weight(*variable))
        layer.weight_elements += model_.weight(*variable).shape().elements();
    }
  }

  std::vector<LayerInfo> layers;

 private:
  const Model& model_;
};

void count_bytes(const Plan::Operand& operand, StepInfo& info) {
  const Layout& layout = operand.layout;
  size_t bytes = size_of(layout.dtype);
  // A broadcast axis repeats the same memory.
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    if (layout.strides[axis] != 0 || layout.shape[axis] == 0)
      bytes *= static_cast<size_t>(layout.shape[axis]);
  }
  (operand.space == Schedule::Space::constant ? info.weight_bytes : info.activation_bytes) += bytes;
}

std::vector<StepInfo> list_steps(const Plan& plan, const Graph& graph) {
  std::vector<StepInfo> steps;
  for (const Plan::Step& step : plan.steps()) {
    StepInfo& info = steps.emplace_back(StepInfo{.kernel = step.kernel.name,
                                                 .output = plan.operands()[step.outputs[0]].layout,
                                                 .operations = plan.operation_count(step)});
    for (const int operand : step.inputs) count_bytes(plan.operands()[operand], info);
    for (const int operand : step.outputs) count_bytes(plan.operands()[operand], info);
    info.activation_bytes *= plan.repeats(step);
    if (plan.repeats(step) > 1) info.output.shape[0] = plan.repeats(step);
    if (step.origin == Program::none) continue;
    const Node& node = *graph.items[step.origin].node;
    info.layer = node.name;
    info.op = node.operation->op().name;
  }
  return steps;
}

}  // namespace

PlanInfo Predictor::describe() const {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<const Plan> plan = model_->plan(bindings_);
  PlanInfo info{.steps = list_steps(*plan, model_->graph()),
                .weight_bytes = model_->weight_bytes(),
                .packed_bytes = plan->packed_bytes(),
                .arena_bytes = plan->arena_bytes()};
  Values inputs;
  for (const Tensor& input : inputs_) {
    inputs.push_back(Value(input));
    info.input_output_bytes += input.bytes();
  }
  for (const Tensor& output : outputs_) info.input_output_bytes += output.bytes();
  TypeTracer tracer;
  LayerLister lister(*model_);
  model_->lower(bindings_, inputs, lister);
  info.layers = std::move(lister.layers);
  return info;
}

std::vector<StepInfo> Predictor::profile() {
  const std::lock_guard lock(mutex_);
  partial_.reset();
  PartialRun run(model_->plan(bindings_), *model_);
  std::vector<StepInfo> steps = list_steps(*run.plan, model_->graph());
  std::vector<std::atomic<double>> seconds(steps.size());
  run_steps(run, steps.size(), seconds.data());
  for (size_t i = 0; i < steps.size(); ++i) steps[i].seconds = seconds[i];
  return steps;
}

}  // namespace ebb
