#include "runtime/graph_runner.h"

#include "base/error.h"
#include "ops/numpy_mode.h"
#include "runtime/monitor.h"
#include "runtime/plan_run.h"
#include "trace/devices.h"
#include "trace/tape.h"

namespace ebb {
namespace {

using State = GraphRunner::State;

// Stands between a variable and a graph that is lowered operator by operator. It is a leaf while that graph
// is differentiated by itself, and afterwards lets gradients of a higher order through.
class Gate final : public TapeNode {
 public:
  Gate(const Edge& edge, size_t position) : TapeNode({edge}, 1), variable(position) {}

  bool is_leaf() const override { return closed; }
  Values differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& /*self*/) override {
    return {backward.gradient()};
  }

  const size_t variable;
  bool closed = true;
};

// A graph's own tape, apart from the one that leads to its variables.
class InnerTape {
 public:
  // Needs a Tape to be current.
  GraphRunner::Result record(const State& state, std::span<const Value> variables, bool training,
                             LoweringObserver& observer) {
    std::vector<Value> gated(variables.begin(), variables.end());
    for (size_t i = 0; i < gated.size(); ++i) {
      if (!gated[i].edge()) continue;
      gates_.push_back(std::make_shared<Gate>(gated[i].edge(), i));
      gated[i] = gated[i].with_edge({gates_.back()});
    }
    GraphRunner::Result result = state.lower(gated, training, observer);
    for (const Value& output : result.outputs) outputs_.push_back(output.edge());
    return result;
  }

  Values differentiate(const Backward& outer) const {
    std::vector<Head> heads;
    heads.reserve(outputs_.size());
    for (size_t i = 0; i < outputs_.size(); ++i) heads.push_back({outputs_[i], outer.gradients[i]});
    Values gradients(outer.wanted.size());
    for (const auto& gate : gates_) gate->closed = true;
    backward(
        heads, true,
        [&](const TapeNode& leaf) { return outer.wants(dynamic_cast<const Gate&>(leaf).variable); },
        [&](TapeNode& leaf, Value gradient) {
          gradients[dynamic_cast<Gate&>(leaf).variable] = std::move(gradient);
        });
    for (const auto& gate : gates_) gate->closed = false;
    return gradients;
  }

 private:
  std::vector<std::shared_ptr<Gate>> gates_;
  std::vector<Edge> outputs_;
};

// A graph that ran operator by operator, and may be differentiated any number of times.
class KeptTapeNode final : public TapeNode {
 public:
  KeptTapeNode(std::span<const Value> variables, size_t outputs, InnerTape tape)
      : TapeNode(edges_of(variables), static_cast<int>(outputs), GradientKind::loss),
        tape_(std::move(tape)) {}

  Values differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& /*self*/) override {
    return tape_.differentiate(backward);
  }
  void release() override {}

 private:
  InnerTape tape_;
};

// A graph whose plan waits at its pause. It runs without a gradient too, since the graph may hold a loss.
class PlanNode final : public TapeNode {
 public:
  PlanNode(std::shared_ptr<State> state, std::shared_ptr<const Plan> plan, std::span<const Value> variables,
           const RandomKey& key, const GraphRunner::Options& options)
      : TapeNode(edges_of(variables), static_cast<int>(state->graph.outputs.size()), GradientKind::loss),
        state_(std::move(state)),
        plan_(std::move(plan)),
        variables_(variables.begin(), variables.end()),
        key_(key),
        training_(options.training),
        repeatable_(options.repeatable) {}

  // Runs the forward part, unless what it left is still there.
  PlanRun& forward() {
    if (!run_) run_ = std::make_unique<PlanRun>(*state_, plan_, variables_, key_);
    return *run_;
  }

  Values differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& /*self*/) override {
    if (Tracer::current().is_taping()) return differentiate_on_tape(backward);
    const EagerTracer tracer(plan_->device());
    forward();
    const std::unique_ptr<PlanRun> run = std::move(run_);
    return run->finish(backward.gradients);
  }

  void release() override {
    run_.reset();
    if (repeatable_) return;
    variables_ = std::vector<Value>();
    plan_.reset();
    state_.reset();
    TapeNode::release();
  }

 private:
  // A plan's kernels leave no tape, so for a higher order the graph is lowered again, with the same key.
  Values differentiate_on_tape(const Backward& backward) {
    const NumpyModeScope mode(numpy_shapes_);
    const EagerTracer tracer(plan_->device(), key_);
    const Tape tape;
    InnerTape inner;
    MonitorObserver nobody(state_->graph, nullptr);
    inner.record(*state_, variables_, training_, nobody);
    return inner.differentiate(backward);
  }

  std::shared_ptr<State> state_;
  std::shared_ptr<const Plan> plan_;
  std::vector<Value> variables_;
  RandomKey key_;
  bool training_;
  bool repeatable_;
  bool numpy_shapes_ = numpy_shapes();
  std::unique_ptr<PlanRun> run_;
};

GraphRunner::Result run_eagerly(const State& state, std::span<const Value> variables,
                                const GraphRunner::Options& options, bool differentiates) {
  const EagerTracer tracer(device_at(options.context.location()), options.context.generator());
  std::optional<Tape> tape;
  if (differentiates) tape.emplace();
  MonitorObserver observer(state.graph, options.monitor);
  if (!differentiates || !options.repeatable) return state.lower(variables, options.training, observer);
  InnerTape inner;
  GraphRunner::Result result = inner.record(state, variables, options.training, observer);
  const auto node = std::make_shared<KeptTapeNode>(variables, result.outputs.size(), std::move(inner));
  for (size_t i = 0; i < result.outputs.size(); ++i) {
    if (result.outputs[i].edge())
      result.outputs[i] = result.outputs[i].with_edge({node, static_cast<int>(i)});
  }
  return result;
}

GraphRunner::Result results_of(const PlanRun& run, const Plan& plan, size_t outputs) {
  GraphRunner::Result result{{}, signature_of(plan).writes};
  for (size_t i = 0; i < outputs; ++i) result.outputs.emplace_back(run.output(i));
  for (Write& write : result.writes) write.value = Value(run.output(outputs++));
  return result;
}

std::vector<Value> placeholders(std::span<const TensorType> types) {
  std::vector<Value> values;
  values.reserve(types.size());
  for (const TensorType& type : types) values.emplace_back(type, 0);
  return values;
}

}  // namespace

GraphRunner::GraphRunner(const Symbol& symbol, std::shared_ptr<ArenaPool> arenas)
    : state_(std::make_shared<State>(symbol, std::move(arenas))) {}

const Graph& GraphRunner::graph() const { return state_->graph; }

const std::shared_ptr<ArenaPool>& GraphRunner::arenas() const { return state_->arenas; }

bool GraphRunner::is_stepwise(std::span<const Value> variables) const {
  return state_->is_eager || state_->has_sparse_values(variables);
}

GraphRunner::Result GraphRunner::run(std::span<const Value> variables, const Options& options) const {
  require(variables.size() == graph().variables.size(), "the graph has {} inputs, but was given {}",
          graph().variables.size(), variables.size());
  const bool differentiates = any_has_edge(variables);
  if (is_stepwise(variables) || options.monitor != nullptr) {
    return run_eagerly(*state_, variables, options, differentiates);
  }
  const std::shared_ptr<const Plan> plan = state_->plan(variables, options);
  const RandomKey key = plan->is_random() ? draw_random_key(options.context.generator()) : RandomKey();
  const size_t outputs = graph().outputs.size();
  if (!differentiates) return results_of(PlanRun(*state_, plan, variables, key), *plan, outputs);

  const auto node = std::make_shared<PlanNode>(state_, plan, variables, key, options);
  Result result = results_of(node->forward(), *plan, outputs);
  for (const int output : signature_of(*plan).differentiable_outputs) {
    result.outputs[output] = result.outputs[output].with_edge({node, output});
  }
  return result;
}

TensorTypes GraphRunner::output_types(std::span<const TensorType> variables, bool training) const {
  require(!state_->is_eager, "the outputs' shapes may depend on the elements");
  const TypeTracer tracer;
  struct Nobody final : LoweringObserver {
  } nobody;
  TensorTypes types;
  for (const Value& output : state_->lower(placeholders(variables), training, nobody).outputs) {
    types.push_back(output.type());
  }
  return types;
}

}  // namespace ebb
