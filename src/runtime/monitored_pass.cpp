#include "runtime/monitored_pass.h"

#include "base/error.h"
#include "profile/span.h"
#include "symbol/attributes.h"
#include "trace/arrays.h"
#include "trace/devices.h"
#include "trace/tape.h"

namespace ebb {
namespace {

using Monitor = std::shared_ptr<const PassMonitor>;

void report_inputs(const Node& node, std::span<const Value> inputs, const PassMonitor& monitor) {
  const Names roles = monitored_input_names(node);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Node& source = *node.inputs[i].node;
    if (source.is_variable()) monitor.report(source.name, inputs[i].tensor());
    monitor.report(node.name + "_" + roles[i], inputs[i].tensor());
  }
}

// Makes the gradients of the node's inputs pass through a rule that reports them.
void tap_gradients(const Node& node, const Operation& operation, Values& inputs, const Monitor& monitor) {
  if (!needs_gradient(inputs)) return;
  std::vector<size_t> positions;
  std::vector<TensorType> types;
  Values chosen;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].edge() && (operation.is_auxiliary(i) || !is_float(inputs[i].dtype()))) continue;
    positions.push_back(i);
    types.push_back(inputs[i].type());
    chosen.push_back(inputs[i]);
  }
  const auto rule = [monitor, positions, types,
                     prefix = node.name + "_backward_output"](const Backward& backward) {
    Values gradients;
    for (size_t i = 0; i < types.size(); ++i) {
      const Value& gradient = backward.gradients[i];
      monitor->report(types.size() == 1 ? prefix : prefix + std::to_string(positions[i]),
                      (gradient ? gradient : full(types[i].shape, 0, types[i].dtype)).tensor());
      gradients.push_back(backward.wants(i) ? gradient : Value());
    }
    return gradients;
  };
  const Values tapped = with_gradient(chosen, chosen, {}, rule);
  for (size_t i = 0; i < positions.size(); ++i) inputs[positions[i]] = tapped[i];
}

Values lower_node(const Node& node, const Operation& operation, const Call& call) {
  profile::Span span;
  if (profile::wants_span(profile::subject::symbolic)) {
    span.begin(profile::subject::symbolic, {.name = operation.op().name, .node = node.name});
  }
  try {
    return operation.lower(call);
  } catch (Error& error) {
    error.locate(node.describe());
    throw;
  }
}

}  // namespace

GraphRunner::Result run_monitored(const Graph& graph, std::span<const Value> variables,
                                  std::span<const TensorType> entries, const GraphRunner::Options& options,
                                  const Monitor& monitor) {
  const EagerTracer eager(device_at(options.context.location()), options.context.generator());
  const Tape tape;
  GraphRunner::Result result;
  std::vector<Value> values(graph.entry_count());
  std::vector<int> variable_at(graph.entry_count(), -1);
  for (size_t i = 0; i < variables.size(); ++i) {
    const int entry = graph.items[graph.variables[i]].first_output;
    values[entry] = variables[i];
    variable_at[entry] = static_cast<int>(i);
  }
  for (int index = 0; std::cmp_less(index, graph.items.size()); ++index) {
    const Graph::Item& item = graph.items[index];
    const Node& node = *item.node;
    if (!node.operation) continue;
    Values inputs;
    for (const int entry : item.inputs) inputs.push_back(values[entry]);
    if (monitor->inputs_too) report_inputs(node, inputs, *monitor);
    tap_gradients(node, *node.operation, inputs, monitor);

    std::vector<Write> writes;
    const auto inferred = entries.subspan(item.first_output, static_cast<size_t>(node.output_count()));
    const Values outputs = lower_node(
        node, *node.operation,
        {.inputs = inputs, .inferred_outputs = inferred, .training = options.training, .writes = &writes});
    for (Write& write : writes) {
      write.input = variable_at[item.inputs[write.input]];
      if (write.input >= 0) result.writes.push_back(std::move(write));
    }
    for (int i = 0; i < node.output_count(); ++i) {
      if (outputs[i]) monitor->report(node.output_name(i), outputs[i].tensor());
      if (graph.last_use[item.first_output + i] > index) values[item.first_output + i] = outputs[i];
    }
    for (const int entry : item.inputs) {
      if (graph.last_use[entry] == index) values[entry] = {};
    }
  }
  for (const int entry : graph.outputs) result.outputs.push_back(values[entry]);
  return result;
}

}  // namespace ebb
