// How calls on arrays are entered on the tape.
#pragma once

#include "runtime/writes.h"
#include "symbol/symbol.h"
#include "trace/tape.h"

namespace ebb::autograd {

// Whether the array is a variable, or a recorded result that no backward pass has freed.
bool has_history(const Array& array);
// Whether a call on these inputs is to be recorded. Fails if one of the outputs may not be written now.
bool should_record(std::span<const Array> inputs, std::span<const Array> outputs);
// Where the array's gradient goes, if it has one.
Edge gradient_edge(const Array& array);

// One recorded call. Its inputs are the edges of its results, to which it hands their gradients, and then the
// histories of all its operands: a variable that only feeds an index is still reached, and gets zeros.
class CallNode final : public TapeNode {
 public:
  struct Description {
    const char* name = "";
    const Operator* op = nullptr;  // null for a cached graph, a custom function or a gradient
    Attributes attributes;
    std::shared_ptr<const Symbol> graph;  // of a cached graph
    bool is_one_node = false;             // a recorded symbol calls the graph, and does not hold its nodes
  };

  CallNode(Edges inputs, int output_count, Description description, std::vector<Blend> blends)
      : TapeNode(std::move(inputs), output_count),
        description_(std::move(description)),
        blends_(std::move(blends)) {}

  const Description& description() const { return description_; }
  std::span<const Edge> operands() const { return std::span(inputs()).subspan(output_count()); }

  Values differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& self) override;
  void on_backward() override;
  void release() override;

 private:
  Description description_;
  std::vector<Blend> blends_;
};

// Gives each output the history of the result in its position.
void record_call(CallNode::Description description, std::span<const Array> inputs,
                 std::span<const Value> results, std::span<Array> outputs, std::vector<Blend> blends = {});

// Views, which are recorded as the operators Reshape and slice_axis are.
Array reshaped_view(const Array& array, const Shape& shape);
Array rows_view(const Array& array, int64_t begin, int64_t end);

}  // namespace ebb::autograd
