#include "runtime/plan_run.h"

#include "base/error.h"
#include "trace/arrays.h"
#include "trace/devices.h"

namespace ebb {

const GraphRunner::State::Signature& signature_of(const Plan& plan) {
  return *static_cast<const GraphRunner::State::Signature*>(plan.notes());
}

PlanRun::PlanRun(const GraphRunner::State& state, std::shared_ptr<const Plan> plan,
                 std::span<const Value> variables, const RandomKey& key)
    : graph_(state.graph),
      plan_(std::move(plan)),
      arena_(*state.arenas, plan_->activation_bytes(), plan_->device().location()),
      key_(key),
      outputs_(plan_->output_types().size()) {
  inputs_.reserve(variables.size() + graph_.outputs.size());
  for (const Value& variable : variables) inputs_.push_back(variable.tensor());
  run_steps(0, plan_->pause(), graph_.outputs.size() + signature_of(*plan_).writes.size());
}

Values PlanRun::finish(std::span<const Value> gradients) {
  const auto& signature = signature_of(*plan_);
  for (const int output : signature.differentiable_outputs) {
    const Value& given = gradients[output];
    inputs_.push_back((given ? given : full_like(Value(outputs_[output]), 0)).tensor());
  }
  run_steps(plan_->pause(), plan_->steps().size(), outputs_.size());
  Values result(graph_.variables.size());
  size_t next = outputs_.size() - signature.differentiated_variables.size();
  for (const int variable : signature.differentiated_variables) {
    result[variable] = Value(std::move(outputs_[next++]));
  }
  return result;
}

void PlanRun::run_steps(size_t first, size_t end, size_t complete_outputs) {
  const Location location = plan_->device().location();
  // Scratch is not part of the arena, since many runs of one graph may be waiting for their backward parts.
  const Block scratch(std::max<size_t>(plan_->scratch_bytes(), 1), Use::arrays, location);
  const Plan::Frame frame{arena_.data(), inputs_, outputs_, &key_, scratch.data(), nullptr, &graph_};
  const auto allocate = [&](size_t output) {
    if (!outputs_[output])
      outputs_[output] = Tensor::empty(plan_->output_types()[output], Use::arrays, location);
  };
  // Inputs are fetched and put in order, and outputs take their memory, only when a step needs them.
  const auto prepare = [&](int index) {
    const Plan::Operand& operand = plan_->operands()[index];
    if (operand.space == Schedule::Space::output) allocate(static_cast<size_t>(operand.index));
    if (operand.space != Schedule::Space::input) return;
    Tensor& input = inputs_[operand.index];
    if (input.location() != location) input = moved_to(location, input);
    if (!input.layout.has_order(Order::row_major)) input = in_order(input, Order::row_major);
  };
  for (size_t index = first; index < end; ++index) {
    const Plan::Step& step = plan_->steps()[index];
    std::ranges::for_each(step.inputs, prepare);
    std::ranges::for_each(step.outputs, prepare);
    try {
      plan_->run(step, frame);
    } catch (StepError& error) {
      if (error.origin != Program::none) error.locate(graph_.items[error.origin].node->describe());
      throw;
    }
  }
  for (size_t output = 0; output < complete_outputs; ++output) allocate(output);
}

}  // namespace ebb
