#include "runtime/monitor.h"

#include "symbol/attributes.h"
#include "trace/devices.h"

namespace ebb {

void MonitorObserver::before(int item, std::span<const Value> inputs) {
  const Node& node = *graph_.items[item].node;
  if (monitor_ != nullptr && monitor_->inputs_too) report_inputs(node, inputs);
  if (profile::wants_span(profile::subject::symbolic)) {
    span_.begin(profile::subject::symbolic, {.name = node.operation->op().name, .node = node.name});
  }
}

void MonitorObserver::report_inputs(const Node& node, std::span<const Value> inputs) const {
  const Names names = monitored_input_names(node);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const Node& source = *node.inputs[i].node;
    if (monitor_->variables_too && source.is_variable()) report(node, source.name, inputs[i]);
    report(node, node.name + "_" + names[i], inputs[i]);
  }
}

void MonitorObserver::after(int item, std::span<const Value> outputs) {
  span_.end();
  if (monitor_ == nullptr) return;
  const Node& node = *graph_.items[item].node;
  for (size_t i = 0; i < outputs.size(); ++i) report(node, node.output_name(static_cast<int>(i)), outputs[i]);
}

void MonitorObserver::report(const Node& node, const std::string& name, const Value& value) const {
  monitor_->report(name, node.operation->op().name, in_order(value.tensor(), Order::row_major));
}

}  // namespace ebb
