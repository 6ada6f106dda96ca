// Reverse-mode differentiation: a tracer that notes what each primitive's gradient needs, and the walk back.
#pragma once

#include "base/function_ref.h"
#include "trace/gradient.h"
#include "trace/tracer.h"

namespace ebb {

// Values own the nodes that they came from, so a tape is freed with the last value that leads to it.
class TapeNode {
 public:
  using Edges = SmallVector<Edge, 3>;

  // A node that is made with no inputs and never overrides differentiate() is a leaf.
  TapeNode(Edges inputs, int output_count, GradientKind kind = GradientKind::ordinary);
  // Releases a chain of any length without recursing.
  virtual ~TapeNode();
  TapeNode(const TapeNode&) = delete;
  TapeNode& operator=(const TapeNode&) = delete;

  const Edges& inputs() const { return inputs_; }
  int output_count() const { return output_count_; }
  GradientKind kind() const { return kind_; }
  // Greater than that of any node that it reads.
  uint64_t sequence() const { return sequence_; }

  // No node that is made from now on has a lower one.
  static uint64_t next_sequence();

  // A backward pass does not look past a leaf.
  virtual bool is_leaf() const { return false; }
  // As a GradientRule; backward.saved is empty. `self` is this node.
  virtual Values differentiate(const Backward& backward, const std::shared_ptr<TapeNode>& self);
  // Called for each node that a backward pass goes through, with or without a gradient.
  virtual void on_backward() {}

  // For a node that takes a slice of its input, which has `whole`.
  struct Part {
    primitive::Slice slice;
    Shape whole;
  };
  virtual const Part* part() const { return nullptr; }

  // Frees what was saved, and cuts the node off from its inputs.
  virtual void release();
  bool is_released() const { return released_; }
  // A recorded gradient leads through this node. So that differentiating it leaves the forward graph whole,
  // as in MXNet, the node lasts as long as its values do.
  bool is_kept = false;

 private:
  Edges inputs_;
  int output_count_;
  GradientKind kind_;
  bool released_ = false;
  uint64_t sequence_;
  std::shared_ptr<TapeNode> next_to_destroy_;
};

TapeNode::Edges edges_of(std::span<const Value> values);
bool any_has_edge(std::span<const Value> values);

// A value whose gradient is wanted.
class TapeLeaf : public TapeNode {
 public:
  TapeLeaf() : TapeNode({}, 1) {}
  bool is_leaf() const final { return true; }
};

// Applies primitives through the tracer that was current when it was made.
class Tape final : public Tracer {
 public:
  Values apply(Primitive primitive, std::span<const Value> inputs) override;
  bool is_taping() const override { return true; }
  Value random_key() override { return outer().random_key(); }
  int64_t next_random_stream() override { return outer().next_random_stream(); }
};

struct Head {
  Edge edge;
  Value gradient;  // may be empty
};

// Computes gradients through the current tracer, so under a Tape they can be differentiated again. `receive`
// is called once for each wanted leaf that the heads lead to, as soon as its gradient is whole; the gradient
// is empty if it is zero. Unless `retain`, nodes are released as they are passed. Reaching a node that was
// released earlier is an error. `is_wanted` is asked once for each leaf, before any work, and `before` is
// told of each node that is passed, the newest first.
void backward(
    std::span<const Head> heads, bool retain, FunctionRef<bool(const TapeNode& leaf)> is_wanted,
    FunctionRef<void(TapeNode& leaf, Value gradient)> receive,
    FunctionRef<void(const TapeNode& node)> before = [](const TapeNode& /*node*/) {});

}  // namespace ebb
