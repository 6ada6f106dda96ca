#include "runtime/cached_graph.h"

#include "runtime/array_call.h"
#include "runtime/autograd.h"

namespace ebb {
namespace {

class GraphCall final : public ArrayCall {
 public:
  GraphCall(const GraphRunner& runner, const GraphRunner::Options& options, std::span<const Array> inputs,
            autograd::CallNode::Description description)
      : description_(std::move(description)), runner_(runner), options_(options), inputs_(inputs) {}

  Values compute(std::span<const Value> inputs, std::vector<Write>& writes) override {
    GraphRunner::Result result = runner_.run(inputs, options_);
    writes = std::move(result.writes);
    return {result.outputs.begin(), result.outputs.end()};
  }

  TensorTypes result_types() override {
    std::vector<TensorType> types;
    for (const Array& input : inputs_) types.push_back(input.type());
    return runner_.output_types(types, options_.training);
  }

  autograd::CallNode::Description describe() const override { return description_; }

 private:
  autograd::CallNode::Description description_;
  const GraphRunner& runner_;
  GraphRunner::Options options_;
  std::span<const Array> inputs_;
};

}  // namespace

CachedGraph::CachedGraph(const Symbol& symbol, const Attributes& flags)
    : symbol_(std::make_shared<Symbol>(symbol)), runner_(symbol) {
  if (const std::string* given = find_attribute(flags, "inline_limit")) {
    int64_t limit = 0;
    parse_attribute(*given, limit);
    is_one_node_ = std::ssize(runner_.graph().items) - std::ssize(runner_.graph().variables) > limit;
  }
  if (const std::string* indices = find_attribute(flags, "param_indices")) {
    // A shape's parser would refuse so long a list.
    Reals numbers;
    parse_attribute(*indices, numbers);
    for (const double index : numbers) {
      require(index >= 0 && index < static_cast<double>(runner_.graph().variables.size()),
              "flag 'param_indices' holds {}, but the graph has {} inputs", index,
              runner_.graph().variables.size());
      parameters_.push_back(static_cast<int64_t>(index));
    }
  }
}

void CachedGraph::invoke(std::span<const Array> inputs, std::vector<Array>& outputs) const {
  const Graph& graph = runner_.graph();
  require(inputs.size() == graph.variables.size(), "the graph has {} inputs, but was given {}",
          graph.variables.size(), inputs.size());
  require(outputs.empty() || outputs.size() == graph.outputs.size(),
          "the graph has {} outputs, but was given {} arrays for them", graph.outputs.size(), outputs.size());
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (context_for_results(inputs[i]) == context_for_results(inputs[0])) continue;
    fail("all inputs of a cached graph must be in one context, but {} is on {} and {} is on {}",
         quote(graph.items[graph.variables[0]].node->name), inputs[0].context(),
         quote(graph.items[graph.variables[i]].node->name), inputs[i].context());
  }
  std::unique_lock lock(monitor_mutex_);
  const std::shared_ptr<const GraphRunner::Monitor> monitor = monitor_;
  lock.unlock();
  const Context context = inputs.empty() ? Context() : context_for_results(inputs[0]);
  outputs.resize(graph.outputs.size());
  GraphCall(runner_, {autograd::is_training(), context, monitor.get(), false, parameters_}, inputs,
            {.name = "a cached graph", .graph = symbol_, .is_one_node = is_one_node_})
      .apply(inputs, outputs, context);
}

void CachedGraph::set_monitor(GraphRunner::Monitor monitor) {
  monitor.variables_too = false;
  auto shared = monitor.report ? std::make_shared<const GraphRunner::Monitor>(std::move(monitor)) : nullptr;
  const std::lock_guard lock(monitor_mutex_);
  monitor_.swap(shared);
}

}  // namespace ebb
