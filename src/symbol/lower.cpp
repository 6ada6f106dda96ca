#include "symbol/lower.h"

#include "base/error.h"
#include "ops/sparse/storage.h"

namespace ebb {
namespace {

// Runs the node's shape rule on these inputs alone, for its checks. Returns what it says of the outputs.
SmallVector<TensorType, 3> apply_shape_rule(const Node& node, std::span<const Value> values) {
  SmallVector<TensorType, 6> input_types;
  SmallVector<TensorType, 3> output_types(static_cast<size_t>(node.output_count()));
  for (const Value& value : values) input_types.push_back(value ? value.type() : TensorType());
  SmallVector<TensorType*, 6> inputs;
  SmallVector<TensorType*, 3> outputs;
  for (TensorType& type : input_types) inputs.push_back(&type);
  for (TensorType& type : output_types) outputs.push_back(&type);
  const auto describe = [&](size_t input) { return node.describe_input(input); };
  Inference inference(inputs, outputs, describe);
  node.operation->infer_shapes(inference);
  if (values.empty()) node.operation->infer_types(inference);
  return output_types;
}

Values lower_node(const Node& node, Call call, bool with_storage) {
  const auto lower = [&] {
    const Operation& operation = *node.operation;
    const bool has_rule =
        with_storage && (any_is_sparse(call.inputs) ||
                         asks_for_sparse(operation.op(), node.attributes, needs_gradient(call.inputs)));
    return has_rule ? lower_with_storage(operation, node.attributes, call) : operation.lower(call);
  };
  try {
    if (!call.inferred_outputs.empty() || !node.operation->op().infer_shapes) return lower();
    const auto inferred = apply_shape_rule(node, call.inputs);
    call.inferred_outputs = inferred;
    return lower();
  } catch (Error& error) {
    error.locate(node.describe());
    throw;
  }
}

// A change to an input that is not a variable has nowhere to go.
void collect_writes(const Graph& graph, const Graph::Item& item, std::span<Write> declared,
                    std::vector<Write>& writes) {
  for (Write& write : declared) {
    const int source = graph.producer[item.inputs[write.input]];
    const auto found = std::ranges::lower_bound(graph.variables, source);
    if (found == graph.variables.end() || *found != source) continue;
    write.input = static_cast<int>(found - graph.variables.begin());
    writes.push_back(std::move(write));
  }
}

}  // namespace

std::vector<Value> lower_graph(const Graph& graph, std::span<const Value> variables,
                               std::span<const TensorType> inferred, LoweringObserver& observer,
                               bool training, std::vector<Write>* writes, bool with_storage) {
  std::vector<Value> entries(graph.entry_count());
  size_t next_variable = 0;
  for (int index = 0; index < static_cast<int>(graph.items.size()); ++index) {
    const Graph::Item& item = graph.items[index];
    if (item.node->is_variable()) {
      entries[item.first_output] = variables[next_variable++];
      continue;
    }
    SmallVector<Value, 6> inputs;
    for (const int entry : item.inputs) inputs.push_back(entry == Graph::no_entry ? Value() : entries[entry]);
    observer.before(index, inputs);
    const auto count = static_cast<size_t>(item.node->output_count());
    std::vector<Write> declared;
    Values outputs =
        lower_node(*item.node,
                   {inputs, inferred.empty() ? inferred : inferred.subspan(item.first_output, count),
                    training, writes != nullptr ? &declared : nullptr},
                   with_storage);
    if (writes != nullptr) collect_writes(graph, item, declared, *writes);
    observer.after(index, outputs);
    for (size_t i = 0; i < count; ++i) {
      if (graph.last_use[item.first_output + i] > index)
        entries[item.first_output + i] = std::move(outputs[i]);
    }
    for (const int entry : item.inputs) {
      if (entry != Graph::no_entry && graph.last_use[entry] == index) entries[entry] = {};
    }
  }
  std::vector<Value> outputs;
  outputs.reserve(graph.outputs.size());
  for (const int entry : graph.outputs) outputs.push_back(entries[entry]);
  return outputs;
}

bool has_eager_operator(const Graph& graph) {
  return std::ranges::any_of(graph.items, [](const Graph::Item& item) {
    return item.node->operation && item.node->operation->is_eager();
  });
}

bool has_open_shapes(const Graph& graph) {
  return std::any_of(graph.items.begin(), graph.items.end(), [](const Graph::Item& item) {
    const Node& node = *item.node;
    if (node.is_variable() || !item.inputs.empty() || !node.operation->op().infer_shapes) return false;
    try {
      return !apply_shape_rule(node, {})[0].shape.is_known();
    } catch (Error& error) {
      error.locate(node.describe());
      throw;
    }
  });
}

}  // namespace ebb
