#include "trace/tape.h"

#include <atomic>

#include "trace/arrays.h"
#include "trace/pullbacks.h"

namespace ebb {
namespace {

constinit std::atomic<uint64_t> sequences = 0;
// The nodes that the outermost destructor on this thread has yet to destroy.
constinit thread_local std::shared_ptr<TapeNode>* doomed = nullptr;

class RuleNode final : public TapeNode {
 public:
  RuleNode(std::span<const Value> inputs, std::span<const Value> outputs, std::span<const Value> saved,
           GradientRule rule, GradientKind kind)
      : TapeNode(edges_of(inputs), static_cast<int>(outputs.size()), kind), rule_(std::move(rule)) {
    for (const Value& value : saved) {
      const auto is_it = [&](const Value& input) { return input.is(value); };
      const auto has_its_elements = [&](const Value& output) { return output.has_elements_of(value); };
      const auto output = !value || std::ranges::any_of(inputs, is_it)
                              ? outputs.end()
                              : std::ranges::find_if(outputs, has_its_elements);
      if (output != outputs.end())
        own_.push_back({saved_.size(), static_cast<int>(output - outputs.begin())});
      saved_.push_back(output != outputs.end() ? value.with_edge({}) : value);
    }
  }

  Values differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& self) override {
    Values saved = saved_;
    for (const auto& [position, output] : own_) saved[position] = saved[position].with_edge({self, output});
    return rule_({backward.gradients, saved, backward.wanted, backward.retain});
  }

  void release() override {
    saved_.clear();
    rule_ = nullptr;
    TapeNode::release();
  }

 private:
  // A saved output is kept without its edge, or the node would own itself.
  struct OwnOutput {
    size_t position;
    int output;
  };

  Values saved_;
  SmallVector<OwnOutput, 2> own_;
  GradientRule rule_;
};

// The two sums from primitives that have gradients of their own.
Values spell_out(const primitive::CrossSums& sums, std::span<const Value> inputs) {
  const Value weight = broadcast_to(evaluate(sums.expression, inputs), inputs[0].shape());
  return {sum(weight, sums.axes), sum(weight * (inputs[0] - inputs[1]), sums.axes)};
}

}  // namespace

TapeNode::Edges edges_of(std::span<const Value> values) {
  TapeNode::Edges edges;
  for (const Value& value : values) edges.push_back(value.edge());
  return edges;
}

bool any_has_edge(std::span<const Value> values) {
  return std::ranges::any_of(values, [](const Value& value) { return static_cast<bool>(value.edge()); });
}

TapeNode::TapeNode(Edges inputs, int output_count, GradientKind kind)
    : inputs_(std::move(inputs)),
      output_count_(output_count),
      kind_(kind),
      sequence_(sequences.fetch_add(1, std::memory_order_relaxed)) {}

TapeNode::~TapeNode() {
  std::shared_ptr<TapeNode> list;
  std::shared_ptr<TapeNode>* const outer = doomed;
  std::shared_ptr<TapeNode>& head = outer != nullptr ? *outer : list;
  for (Edge& edge : inputs_) {
    std::shared_ptr<TapeNode> node = std::move(edge.node);
    if (node.use_count() != 1) continue;
    node->next_to_destroy_ = std::move(head);
    head = std::move(node);
  }
  doomed = &head;
  while (list) {
    const std::shared_ptr<TapeNode> node = std::move(list);
    list = std::move(node->next_to_destroy_);
  }
  doomed = outer;
}

uint64_t TapeNode::next_sequence() { return sequences.load(std::memory_order_relaxed); }

Values TapeNode::differentiate(const Backward& /*backward*/, const std::shared_ptr<TapeNode>& /*self*/) {
  return {};
}

void TapeNode::release() {
  inputs_.clear();
  released_ = true;
}

Values Tape::apply(Primitive primitive, std::span<const Value> inputs) {
  if (!any_has_edge(inputs)) return outer().apply(std::move(primitive), inputs);
  if (const auto* sums = primitive.get_if<primitive::CrossSums>()) return spell_out(*sums, inputs);
  const Values outputs = outer().apply(primitive, inputs);
  return with_pullback(primitive, inputs, outputs);
}

bool needs_gradient(std::span<const Value> inputs) {
  return any_has_edge(inputs) && Tracer::current().is_taping();
}

Values with_gradient(std::span<const Value> inputs, std::span<const Value> outputs,
                     std::span<const Value> saved, GradientRule rule, GradientKind kind) {
  Values results;
  std::shared_ptr<TapeNode> node;
  if (needs_gradient(inputs))
    node = std::make_shared<RuleNode>(inputs, outputs, saved, std::move(rule), kind);
  for (const Value& output : outputs) {
    results.push_back(output.with_edge({node, node ? static_cast<int>(results.size()) : 0}));
  }
  return results;
}

Value with_gradient(std::initializer_list<Value> inputs, const Value& output,
                    std::initializer_list<Value> saved, GradientRule rule, GradientKind kind) {
  return with_gradient({inputs.begin(), inputs.size()}, {&output, 1}, {saved.begin(), saved.size()},
                       std::move(rule), kind)[0];
}

Value stop_gradient(const Value& x) { return x.with_edge({}); }

}  // namespace ebb
