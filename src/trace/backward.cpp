// The walk from the heads of a tape back to its leaves.
#include <unordered_map>

#include "base/error.h"
#include "trace/gradient_sum.h"
#include "trace/tape.h"

namespace ebb {
namespace {

class BackwardPass {
 public:
  using Receive = FunctionRef<void(TapeNode& leaf, Value gradient)>;

  BackwardPass(std::span<const Head> heads, bool retain, Receive receive)
      : retain_(retain), receive_(receive) {
    for (const Head& head : heads) discover(head.edge);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (size_t index = 0; index < visits_.size(); ++index) {
      const TapeNode& node = *visits_[index].node;
      if (!node.is_leaf()) std::ranges::for_each(node.inputs(), [&](const Edge& edge) { discover(edge); });
    }
    std::ranges::sort(visits_, {}, [](const Visit& visit) { return visit.node->sequence(); });
    size_t outputs = 0;
    for (size_t index = 0; index < visits_.size(); ++index) {
      positions_[visits_[index].node.get()] = index;
      visits_[index].first_sum = std::exchange(outputs, outputs + visits_[index].node->output_count());
    }
    sums_.resize(outputs);
  }

  void mark_needed(FunctionRef<bool(const TapeNode& leaf)> is_wanted) {
    for (Visit& visit : visits_) {
      if (visit.node->is_leaf()) {
        visit.needed = is_wanted(*visit.node);
        continue;
      }
      for (const Edge& edge : visit.node->inputs()) {
        if (!is_needed(edge)) continue;
        visit.needed = true;
        ++visit_of(edge).readers;
      }
    }
  }

  void run(std::span<const Head> heads, FunctionRef<void(const TapeNode& node)> before) {
    for (const Head& head : heads) {
      if (head.gradient && is_needed(head.edge)) sum_of(head.edge).add(head.gradient);
    }
    for (size_t index = visits_.size(); index-- > 0;) {
      Visit& visit = visits_[index];
      if (visit.node->is_leaf()) {
        deliver(visit);
        continue;
      }
      if (visit.needed) {
        before(*visit.node);
        pass_through(visit);
      }
      visit.node->is_kept |= retain_ && Tracer::current().is_taping();
      if (!retain_ && !visit.node->is_kept) visit.node->release();
      visit.node.reset();
    }
  }

 private:
  struct Visit {
    std::shared_ptr<TapeNode> node;
    size_t first_sum = 0;
    int64_t readers = 0;  // needed nodes that have yet to be passed
    bool needed = false;  // it leads to a leaf that still waits for its gradient
  };

  void discover(const Edge& edge) {
    if (!edge || !positions_.try_emplace(edge.node.get()).second) return;
    require(!edge.node->is_released(),
            "an earlier backward pass has freed a part of this graph. Give that pass retain_graph=True");
    visits_.push_back({edge.node});
  }

  Visit& visit_of(const Edge& edge) { return visits_[positions_.at(edge.node.get())]; }
  bool is_needed(const Edge& edge) { return edge && visit_of(edge).needed; }
  GradientSum& sum_of(const Edge& edge) { return sums_[visit_of(edge).first_sum + edge.output]; }

  void deliver(Visit& leaf) {
    if (std::exchange(leaf.needed, false)) receive_(*leaf.node, sums_[leaf.first_sum].take());
  }

  Values input_gradients(const Visit& visit) {
    TapeNode& node = *visit.node;
    Values gradients;
    bool has_work = node.kind() == GradientKind::loss;
    for (int output = 0; output < node.output_count(); ++output) {
      gradients.push_back(sums_[visit.first_sum + output].take());
      has_work |= static_cast<bool>(gradients.back());
    }
    if (!has_work) return {};
    if (node.part() != nullptr) return gradients;
    SmallVector<bool, 16> wanted;
    for (const Edge& edge : node.inputs()) wanted.push_back(is_needed(edge));
    return node.differentiate({gradients, {}, wanted, retain_}, visit.node);
  }

  void pass_through(const Visit& visit) {
    TapeNode& node = *visit.node;
    Values gradients = input_gradients(visit);
    node.on_backward();
    for (size_t input = 0; input < node.inputs().size(); ++input) {
      const Edge& edge = node.inputs()[input];
      if (!is_needed(edge)) continue;
      if (input < gradients.size() && gradients[input]) {
        Value gradient = std::move(gradients[input]);
        node.part() != nullptr ? sum_of(edge).add_part(*node.part(), std::move(gradient))
                               : sum_of(edge).add(std::move(gradient));
      }
      Visit& source = visit_of(edge);
      if (--source.readers == 0 && source.node->is_leaf()) deliver(source);
    }
  }

  bool retain_;
  Receive receive_;
  std::vector<Visit> visits_;  // each after those that it reads
  std::unordered_map<const TapeNode*, size_t> positions_;
  std::vector<GradientSum> sums_;
};

}  // namespace

void backward(std::span<const Head> heads, bool retain, FunctionRef<bool(const TapeNode& leaf)> is_wanted,
              FunctionRef<void(TapeNode& leaf, Value gradient)> receive,
              FunctionRef<void(const TapeNode& node)> before) {
  BackwardPass pass(heads, retain, receive);
  pass.mark_needed(is_wanted);
  pass.run(heads, before);
}

}  // namespace ebb
