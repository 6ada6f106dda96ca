#include "runtime/graph_state.h"

#include <unordered_set>

#include "ops/numpy_mode.h"
#include "runtime/variables.h"
#include "symbol/infer.h"
#include "symbol/storage.h"
#include "trace/devices.h"
#include "trace/sparse.h"
#include "trace/tape.h"

namespace ebb {
namespace {

using Signature = GraphRunner::State::Signature;

// Tags each recorded step with its node, the steps of gradients included.
class OriginTagger final : public LoweringObserver {
 public:
  explicit OriginTagger(Recorder& recorder) : recorder_(recorder) {}

  void before(int item, std::span<const Value> /*inputs*/) override {
    recorder_.set_origin(item);
    starts_.emplace_back(TapeNode::next_sequence(), item);
  }

  // Nodes must come in falling order.
  void before_gradient(const TapeNode& node) {
    while (starts_.size() > 1 && starts_.back().first > node.sequence()) starts_.pop_back();
    recorder_.set_origin(starts_.back().second);
  }

 private:
  Recorder& recorder_;
  std::vector<std::pair<uint64_t, int>> starts_;
};

struct NumberedLeaf final : TapeLeaf {
  explicit NumberedLeaf(int position) : variable(position) {}
  int variable;
};

void record_backward(Recorder& recorder, OriginTagger& tagger, size_t graph_outputs, Signature& signature,
                     std::vector<Value>& outputs) {
  std::vector<Head> heads;
  for (size_t i = 0; i < graph_outputs; ++i) {
    if (!outputs[i].edge()) continue;
    signature.differentiable_outputs.push_back(static_cast<int>(i));
    heads.push_back({outputs[i].edge(), recorder.add_input(outputs[i].type())});
  }
  const auto receive = [&](TapeNode& leaf, Value gradient) {
    if (!gradient) return;
    signature.differentiated_variables.push_back(dynamic_cast<NumberedLeaf&>(leaf).variable);
    outputs.push_back(std::move(gradient));
  };
  backward(
      heads, false, [](const TapeNode& /*leaf*/) { return true; }, receive,
      [&](const TapeNode& node) { tagger.before_gradient(node); });
}

size_t bytes_beside_arena(const Plan& plan) {
  size_t bytes = plan.scratch_bytes();
  for (const TensorType& type : plan.output_types()) bytes += type.bytes();
  return bytes;
}

}  // namespace

GraphRunner::State::State(const Symbol& symbol, std::shared_ptr<ArenaPool> pool)
    : graph(symbol, Graph::Labels::keep),
      arenas(pool ? std::move(pool) : std::make_shared<ArenaPool>()),
      is_eager(has_eager_operator(graph)),
      has_open_shapes_(has_open_shapes(graph)),
      makes_sparse_values_(asks_for_sparse(graph, false)),
      makes_sparse_gradients_(asks_for_sparse(graph, true)) {
  std::unordered_set<std::string> weights;
  for (VariableInfo& variable : survey_variables(symbol)) {
    if (variable.learned) weights.insert(std::move(variable.name));
  }
  for (const int item : graph.variables) is_weight_.push_back(weights.contains(graph.items[item].node->name));
}

bool GraphRunner::State::has_sparse_values(std::span<const Value> variables) const {
  return makes_sparse_values_ || any_is_sparse(variables) ||
         (makes_sparse_gradients_ && any_has_edge(variables));
}

GraphRunner::Result GraphRunner::State::lower(std::span<const Value> variables, bool training,
                                              LoweringObserver& observer) const {
  std::vector<TensorType> entries(graph.entry_count());
  for (size_t i = 0; i < variables.size(); ++i) {
    entries[graph.items[graph.variables[i]].first_output] = variables[i].type();
  }
  infer_types(graph, entries);
  if (has_open_shapes_) {
    infer_shapes(graph, entries);
  } else {
    entries.clear();
  }
  Result result;
  const bool is_real =
      std::ranges::all_of(variables, [](const Value& variable) { return variable.id() < 0; });
  result.outputs = lower_graph(graph, variables, entries, observer, training, &result.writes,
                               is_real && has_sparse_values(variables));
  return result;
}

std::vector<Value> GraphRunner::State::record(Recorder& recorder, std::span<const Value> variables,
                                              bool training, std::span<const Version> constants,
                                              int segments) const {
  std::vector<Value> inputs;
  const bool differentiates = any_has_edge(variables);
  for (size_t i = 0; i < variables.size(); ++i) {
    Value input = recorder.add_input(variables[i].type());
    if (!constants.empty() && constants[i].storage != 0) input = variables[i];
    if (variables[i].edge()) input = input.with_edge({std::make_shared<NumberedLeaf>(static_cast<int>(i))});
    inputs.push_back(std::move(input));
  }
  OriginTagger tagger(recorder);
  std::optional<Tape> tape;
  if (differentiates) tape.emplace();
  auto [outputs, writes] = lower(inputs, training, tagger);
  tape.reset();

  const auto signature = std::make_shared<Signature>();
  for (Write& write : writes) outputs.push_back(std::exchange(write.value, {}));
  signature->writes = std::move(writes);
  if (differentiates) {
    recorder.pause(outputs.size(), segments);
    record_backward(recorder, tagger, graph.outputs.size(), *signature, outputs);
  }
  recorder.attach(signature);
  return std::move(outputs);
}

std::vector<GraphRunner::State::Version> GraphRunner::State::weight_versions(std::span<const Value> variables,
                                                                             const Options& options) const {
  std::vector<Version> versions(variables.size());
  const auto note = [&](size_t i) {
    const Tensor& tensor = variables[i].tensor();
    if (tensor && !tensor.storage->is_exposed() && tensor.location() == options.context.location())
      versions[i] = {tensor.storage->id(), tensor.offset};
  };
  for (size_t i = 0; i < variables.size(); ++i) {
    if (is_weight_[i]) note(i);
  }
  for (const int64_t i : options.parameters) note(static_cast<size_t>(i));
  return versions;
}

GraphRunner::State::Plans& GraphRunner::State::plans_at(Location location) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Plans>& plans = plans_[location.gpu + 1];
  if (!plans) plans = std::make_unique<Plans>(device_at(location), 2 * graph.items.size());
  return *plans;
}

std::shared_ptr<PlanCache> GraphRunner::State::plans_for_weights(Plans& plans,
                                                                 const std::vector<Version>& versions) {
  std::shared_ptr<PlanCache> stale;  // dies after the lock
  const std::lock_guard lock(mutex_);
  // Folding and packing pay only if the weights last, so new ones must first be seen twice.
  if (versions.empty() || (plans.last_weights && *plans.last_weights != versions)) {
    stale = std::move(plans.for_weights);
  } else if (!plans.for_weights) {
    plans.for_weights = std::make_shared<PlanCache>(plans.device, graph.items.size());
  }
  plans.last_weights = versions;
  return plans.for_weights;
}

std::shared_ptr<const Plan> GraphRunner::State::plan_within_limit(Plans& plans, PlanCache::Key key,
                                                                  std::span<const Value> variables,
                                                                  bool training) {
  constexpr int most_segments = 64;
  const MemoryStatistics memory = ledger::statistics();
  const size_t idle = arenas->idle_bytes(plans.device.location());
  const size_t held = memory.tensor_bytes - std::min(memory.tensor_bytes, memory[Use::cached] + idle);
  const auto fits = [&](size_t bytes) { return memory.limit == 0 || held + bytes <= memory.limit; };
  key.push_back(1);
  // Trying from just below where the last call ended keeps a model from being planned at every level on every
  // step.
  std::shared_ptr<const Plan> smallest;
  for (int segments = memory.limit == 0 ? 1 : std::max(plans.last_segments / 2, 1); segments <= most_segments;
       segments *= 2) {
    key.back() = segments;
    const auto candidate = plans.general.get(
        key, [&](Recorder& recorder) { return record(recorder, variables, training, {}, segments); });
    if (!smallest || candidate->arena_bytes() < smallest->arena_bytes()) {
      smallest = candidate;
      plans.last_segments = segments;
    }
    if (fits(candidate->activation_bytes() + bytes_beside_arena(*candidate))) break;
  }
  if (!fits(idle + bytes_beside_arena(*smallest)) && idle > smallest->activation_bytes()) arenas->drop_idle();
  return smallest;
}

std::shared_ptr<const Plan> GraphRunner::State::plan(std::span<const Value> variables,
                                                     const Options& options) {
  PlanCache::Key key = {options.training ? 1 : 0, numpy_shapes() ? 1 : 0};
  const bool differentiates = any_has_edge(variables);
  for (const Value& variable : variables) {
    key.push_back(variable.rank() << 8 | static_cast<int>(variable.dtype()) << 1 | (variable.edge() ? 1 : 0));
    key.append(variable.shape().begin(), variable.shape().end());
  }
  std::vector<Version> constants;
  if (!differentiates) constants = weight_versions(variables, options);
  Plans& plans = plans_at(options.context.location());
  const std::shared_ptr<PlanCache> with_weights = plans_for_weights(plans, constants);
  if (differentiates) return plan_within_limit(plans, std::move(key), variables, options.training);
  if (!with_weights) constants.clear();
  // The same memory under other strides, as after a transposition, is another weight.
  for (size_t i = 0; i < constants.size(); ++i) {
    const Dims& strides = variables[i].tensor().layout.strides;
    if (constants[i].storage != 0) key.append(strides.begin(), strides.end());
  }
  return (with_weights ? *with_weights : plans.general).get(key, [&](Recorder& recorder) {
    return record(recorder, variables, options.training, constants, 1);
  });
}

}  // namespace ebb
