#include "runtime/history.h"

#include "runtime/autograd.h"
#include "trace/arrays.h"

namespace ebb::autograd {
namespace {

// The gradients of views read no elements, so their nodes can be made from types alone.
void record_view(const Array& array, Array& view, const char* op, Attributes attributes,
                 FunctionRef<Value(const Value&)> lower) {
  const TypeTracer types;
  const Tape tape;
  const Value result = lower(Value(array.type(), 0).with_edge(gradient_edge(array)));
  record_call({op, find_operator(op), std::move(attributes)}, {&array, 1}, {&result, 1}, {&view, 1});
}

}  // namespace

bool has_history(const Array& array) { return array.history.edge && !array.history.edge.node->is_released(); }

bool should_record(std::span<const Array> inputs, std::span<const Array> outputs) {
  if (!is_recording()) return false;
  const bool records = std::ranges::any_of(inputs, has_history);
  const auto is_in_graph = [&](const Array& output) {
    const auto is_it = [&](const Array& input) { return input.shares_elements_with(output); };
    return has_history(output) || (records && std::ranges::any_of(inputs, is_it));
  };
  // MXNet quirk: programs recognise this error by its first words.
  require(std::ranges::none_of(outputs, is_in_graph),
          "Inplace operations (+=, -=, x[:]=, etc) are not supported when recording with autograd. The array "
          "is part of the recorded graph: make a new one instead");
  return records;
}

Edge gradient_edge(const Array& array) {
  return array.history.differentiable && has_history(array) ? array.history.edge : Edge();
}

Values CallNode::differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& /*self*/) {
  return {backward.gradients.begin(), backward.gradients.end()};
}

void CallNode::on_backward() {
  for (const Blend& blend : blends_) blend.apply();
}

void CallNode::release() {
  blends_ = std::vector<Blend>();
  description_ = {description_.name};
  TapeNode::release();
}

void record_call(CallNode::Description description, std::span<const Array> inputs,
                 std::span<const Value> results, std::span<Array> outputs, std::vector<Blend> blends) {
  TapeNode::Edges edges;
  for (size_t i = 0; i < outputs.size(); ++i) edges.push_back(results[i].edge());
  for (const Array& input : inputs) edges.push_back(has_history(input) ? input.history.edge : Edge());
  const auto node = std::make_shared<CallNode>(std::move(edges), static_cast<int>(outputs.size()),
                                               std::move(description), std::move(blends));
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].history = {{node, static_cast<int>(i)}, static_cast<bool>(results[i].edge())};
  }
}

Array reshaped_view(const Array& array, const Shape& shape) {
  Array view = array.view(0, shape);
  if (!should_record({&array, 1}, {})) return view;
  require(shape.elements() == array.shape().elements(),
          "while autograd records, shape {} cannot be viewed as {}, which has fewer elements", array.shape(),
          shape);
  record_view(array, view, "Reshape", {{"shape", to_string(shape)}},
              [&](const Value& x) { return reshape(x, shape); });
  return view;
}

Array rows_view(const Array& array, int64_t begin, int64_t end) {
  const Shape& shape = array.shape();
  if (shape.rank() == 0 || begin < 0 || begin > end || end > shape[0]) {
    fail("[{}, {}) is not a range of the rows of shape {}", begin, end, shape);
  }
  Array view = array.view(begin * shape.product(1, shape.rank()), shape.with(0, end - begin));
  if (!should_record({&array, 1}, {})) return view;
  record_view(array, view, "slice_axis",
              {{"axis", "0"}, {"begin", std::to_string(begin)}, {"end", std::to_string(end)}},
              [&](const Value& x) { return slice_axis(x, 0, begin, end); });
  return view;
}

}  // namespace ebb::autograd
