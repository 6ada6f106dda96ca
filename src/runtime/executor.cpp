#include "runtime/executor.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_map>
#include <unordered_set>

#include "ops/numpy_mode.h"
#include "runtime/writes.h"
#include "symbol/infer.h"
#include "symbol/rewrite.h"
#include "symbol/storage.h"
#include "trace/arrays.h"
#include "trace/devices.h"
#include "trace/sparse.h"

namespace ebb {
namespace {

bool is_wanted(const BoundVariable& variable) { return variable.request != GradientRequest::none; }

std::vector<TensorType> infer_entries(const Graph& graph, std::span<const BoundVariable> variables) {
  std::vector<TensorType> entries(graph.entry_count());
  for (size_t i = 0; i < variables.size(); ++i) {
    const BoundVariable& variable = variables[i];
    if (!variable.value) fail("the array for {} is empty", variable.node->describe());
    if (is_wanted(variable) && variable.gradient.shape() != variable.value.shape()) {
      fail("{} has shape {}, but the array for its gradient has {}", variable.node->describe(),
           variable.value.shape(), variable.gradient.shape());
    }
    entries[graph.items[graph.variables[i]].first_output] = variable.value.type();
  }
  infer_types(graph, entries);
  guess_types(graph, entries);
  infer_shapes(graph, entries);
  return entries;
}

bool may_merge_nodes() {
  const char* setting = std::getenv("MXNET_ELIMINATE_COMMON_EXPR");
  return setting == nullptr || (std::string_view(setting) != "0" && std::string_view(setting) != "false");
}

// These say nothing of the elements, so the caller should hear of them at once.
bool is_immediate(const Error& error) {
  return error.kind() == ErrorKind::not_implemented || error.kind() == ErrorKind::out_of_memory;
}

// MXNet quirk: moving statistics change in an operator's backward pass, so not in a layer that is frozen.
void drop_blends_off_paths(std::vector<Write>& writes, const Graph& graph,
                           const std::optional<GradientPaths>& paths) {
  std::unordered_set<int> read_on_path;
  for (size_t index = 0; paths && !writes.empty() && index < graph.items.size(); ++index) {
    const Graph::Item& item = graph.items[index];
    if (paths->passed[index]) read_on_path.insert(item.inputs.begin(), item.inputs.end());
  }
  std::erase_if(writes, [&](const Write& write) {
    return write.momentum && !read_on_path.contains(graph.items[graph.variables[write.input]].first_output);
  });
}

}  // namespace

Context Placement::of(const Node& node) const {
  const std::string* group = find_attribute(node.attributes, "__ctx_group__");
  const auto found = group != nullptr ? groups.find(*group) : groups.end();
  return found != groups.end() ? found->second : usual;
}

struct Executor::Pass {
  std::shared_ptr<Array::Failure> failure;
  bool is_taped = false;
  std::vector<Edge> outputs;
  std::vector<TensorType> output_types;
  std::vector<std::shared_ptr<TapeNode>> leaves;  // for each variable; null if its gradient is not wanted
  std::vector<Blend> blends;
  // Whether the tape has nodes for each operator. It cannot be rebuilt, so a backward pass leaves it whole.
  bool is_stepwise = false;
};

Executor::Executor(const Symbol& symbol, std::vector<BoundVariable> variables, const Placement& placement,
                   const Executor* sharing)
    : symbol_(symbol),
      variables_(std::move(variables)),
      numpy_shapes_(numpy_shapes()),
      context_(placement.usual) {
  const Graph whole(symbol, Graph::Labels::keep);
  entries_ = infer_entries(whole, variables_);
  std::optional<Symbol> merged =
      may_merge_nodes() ? without_repeated_nodes(symbol, whole, entries_) : std::nullopt;
  if (merged) symbol_ = std::move(*merged);
  runner_ = std::make_shared<GraphRunner>(symbol_, sharing != nullptr ? sharing->runner_->arenas() : nullptr);
  if (merged) entries_ = infer_entries(graph(), variables_);
  prepare(placement, {});
}

Executor::Executor(const Executor& original, std::vector<BoundVariable> variables, const Placement& placement)
    : symbol_(original.symbol_),
      runner_(original.runner_),
      variables_(std::move(variables)),
      numpy_shapes_(original.numpy_shapes_),
      context_(placement.usual) {
  const NumpyModeScope mode(numpy_shapes_);
  entries_ = infer_entries(graph(), variables_);
  prepare(placement, original.outputs());
}

void Executor::prepare(const Placement& placement, std::span<const Array> old_outputs) {
  if (std::ranges::any_of(variables_, is_wanted)) {
    std::vector<bool> wanted;
    wanted.reserve(variables_.size());
    for (const BoundVariable& variable : variables_) wanted.push_back(is_wanted(variable));
    paths_.emplace(graph(), entries_, wanted);
  }
  std::vector<StorageType> given;
  given.reserve(variables_.size());
  for (const BoundVariable& variable : variables_) given.push_back(variable.value.storage());
  const std::vector<StorageType> storages = infer_storage(graph(), given);
  for (size_t i = 0; i < graph().outputs.size(); ++i) {
    const StorageType storage = storages[graph().outputs[i]];
    const TensorType& type = entries_[graph().outputs[i]];
    const Context context = placement.of(*symbol_.outputs[i].node);
    const Array old = i < old_outputs.size() ? old_outputs[i] : Array();
    if (!type.shape.is_known()) {
      outputs_.push_back(Array::zeros({Shape{0}, type.dtype}, context));
    } else if (old && !old.is_sparse() && storage == StorageType::dense && old.dtype() == type.dtype &&
               old.context() == context && old.shape().elements() >= type.shape.elements()) {
      outputs_.push_back(old.view(0, type.shape));
    } else {
      outputs_.push_back(Array::zeros(type, context, storage));
    }
  }
}

// MXNet allows a backward pass after a forward one that was not for training. That is rare, so such a pass
// keeps nothing and is repeated on demand, wherever the repetition would be exact.
bool Executor::can_tape_later() {
  {
    const std::lock_guard lock(mutex_);
    if (monitor_) return false;
    if (can_tape_later_) return *can_tape_later_;
  }
  const bool is_exact = std::ranges::all_of(
      graph().items, [&](const Graph::Item& item) { return is_pure(item, entries_, false); });
  const std::lock_guard lock(mutex_);
  can_tape_later_ = is_exact;
  return is_exact;
}

std::shared_ptr<Executor::Pass> Executor::run(bool training, bool taped, std::vector<Value>* results) {
  auto pass = std::make_shared<Pass>();
  for (const BoundVariable& variable : variables_) {
    if (!pass->failure) pass->failure = variable.value.failure();
  }
  if (pass->failure) return pass;

  const auto monitor = [&] {
    const std::lock_guard lock(mutex_);
    return monitor_;
  }();
  std::vector<Array> arrays;
  std::vector<Value> values;
  for (const BoundVariable& variable : variables_) {
    const auto leaf = taped && is_wanted(variable) ? std::make_shared<TapeLeaf>() : nullptr;
    pass->leaves.push_back(leaf);
    arrays.push_back(variable.value);
    values.push_back(variable.value.value().with_edge({leaf, 0}));
  }
  try {
    const autograd::ModeScope mode(false, training);
    pass->is_stepwise = monitor || runner_->is_stepwise(values);
    GraphRunner::Options options;
    options.training = training;
    options.context = context_;
    options.repeatable = !pass->is_stepwise;
    GraphRunner::Result result =
        monitor ? run_monitored(graph(), values, entries_, options, monitor) : runner_->run(values, options);
    values.clear();
    drop_blends_off_paths(result.writes, graph(), paths_);
    pass->blends = apply_writes(result.writes, arrays);
    pass->is_taped = taped;
    for (const Value& output : result.outputs) {
      pass->outputs.push_back(output.edge());
      pass->output_types.push_back(output.type());
    }
    if (results != nullptr) *results = std::move(result.outputs);
  } catch (const Error& error) {
    if (is_immediate(error)) throw;
    pass->failure = Array::make_failure(error);
  }
  return pass;
}

void Executor::forward(bool training) {
  const NumpyModeScope mode(numpy_shapes_);
  std::shared_ptr<Pass> pass;
  {
    const std::lock_guard lock(mutex_);
    pass.swap(pass_);
  }
  pass.reset();
  std::vector<Value> results;
  pass = run(training, paths_ && (training || !can_tape_later()), &results);

  std::vector<Array> arrays = outputs();
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (pass->failure) {
      arrays[i].set_failure(pass->failure);
    } else if (arrays[i].shape() == results[i].shape()) {
      arrays[i].assign(results[i]);
    } else {
      arrays[i] = Array(results[i], arrays[i].context());
    }
  }
  const std::lock_guard lock(mutex_);
  outputs_.swap(arrays);
  pass_.swap(pass);
}

std::vector<Head> Executor::heads_of(const Pass& pass, std::span<const Array> head_gradients) const {
  std::vector<Head> heads;
  for (size_t i = 0; i < pass.outputs.size(); ++i) {
    const Edge& edge = pass.outputs[i];
    if (!edge) continue;
    const TensorType& type = pass.output_types[i];
    const Array given = i < head_gradients.size() ? head_gradients[i] : Array();
    const auto name = [&] { return quote(symbol_.outputs[i].node->output_name(symbol_.outputs[i].index)); };
    if (given && given.shape() == type.shape) {
      heads.push_back({edge, cast_stored(given.value(), type.dtype)});
      continue;
    }
    if ((paths_ && paths_->matters[graph().outputs[i]]) || (pass.is_stepwise && leads_to_leaf(edge))) {
      if (given)
        fail("output {} has shape {}, but its head gradient has {}", name(), type.shape, given.shape());
      fail(
          "output {} is not a loss, so the backward pass needs a head gradient for it. To minimise that "
          "output, "
          "pass it through make_loss",
          name());
    }
    heads.push_back({edge, {}});
  }
  return heads;
}

void Executor::fail_gradients(const std::shared_ptr<Array::Failure>& failure) const {
  for (const BoundVariable& variable : variables_) {
    if (is_wanted(variable)) variable.gradient.set_failure(failure);
  }
}

void Executor::backward(std::span<const Array> head_gradients, bool training) {
  if (!paths_) return;
  const NumpyModeScope mode(numpy_shapes_);
  std::shared_ptr<Pass> pass;
  {
    const std::lock_guard lock(mutex_);
    pass = pass_;
  }
  if (!pass || (!pass->is_taped && !pass->failure)) pass = run(false, true, nullptr);
  std::shared_ptr<Array::Failure> failure = pass->failure;
  for (const Array& given : head_gradients) {
    if (given && !failure) failure = given.failure();
  }
  if (failure) return fail_gradients(failure);

  const autograd::ModeScope autograd_mode(false, training);
  const EagerTracer tracer(device_at(context_.location()), context_.generator());
  const std::vector<Head> heads = heads_of(*pass, head_gradients);
  std::unordered_map<const TapeNode*, const BoundVariable*> waiting;
  for (size_t i = 0; i < variables_.size(); ++i) {
    if (pass->leaves[i]) waiting.emplace(pass->leaves[i].get(), &variables_[i]);
    if (variables_[i].request == GradientRequest::write) variables_[i].gradient.forget();
  }
  try {
    const auto receive = [&](TapeNode& leaf, const Value& gradient) {
      const auto variable = waiting.extract(&leaf);
      if (variable) store_gradient(variable.mapped()->gradient, variable.mapped()->request, gradient);
    };
    ebb::backward(heads, pass->is_stepwise, [](const TapeNode& /*leaf*/) { return true; }, receive);
    for (const std::shared_ptr<TapeNode>& leaf : pass->leaves) {
      if (leaf) receive(*leaf, {});
    }
    if (!training) return;
    for (const Blend& blend : pass->blends) blend.apply();
  } catch (const Error& error) {
    if (is_immediate(error)) throw;
    fail_gradients(Array::make_failure(error));
  }
}

std::vector<Array> Executor::outputs() const {
  const std::lock_guard lock(mutex_);
  return outputs_;
}

size_t Executor::working_bytes() const {
  const Graph& nodes = graph();
  const auto bytes = [&](size_t entry) {
    const bool counts =
        entries_[entry].shape.is_known() && !nodes.items[nodes.producer[entry]].node->is_variable();
    return counts ? entries_[entry].bytes() : 0;
  };
  // What stops being needed at each item. What a backward pass goes through is kept until then.
  std::vector<size_t> released(nodes.items.size() + 1);
  size_t live = 0;
  size_t peak = 0;
  for (size_t index = 0; index < nodes.items.size(); ++index) {
    const Graph::Item& item = nodes.items[index];
    for (int entry = item.first_output; entry < item.first_output + item.node->output_count(); ++entry) {
      live += bytes(entry);
      if (!paths_ || !paths_->passed[index]) released[nodes.last_use[entry]] += bytes(entry);
    }
    peak = std::max(peak, live);
    live -= released[index];
  }
  return peak;
}

void Executor::set_monitor(PassMonitor monitor) {
  auto shared = std::make_shared<const PassMonitor>(std::move(monitor));
  const std::lock_guard lock(mutex_);
  monitor_.swap(shared);
}

}  // namespace ebb
