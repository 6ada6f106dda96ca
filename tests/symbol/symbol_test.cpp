#include "symbol/symbol.h"

#include <gmock/gmock.h>

#include "symbol/graph_json.h"

namespace ebb {
namespace {

using testing::ElementsAre;

Symbol normalized_dense_layer() {
  return read_graph_json(R"({"nodes": [
    {"op": "null", "name": "data", "inputs": []},
    {"op": "FullyConnected", "name": "fc", "attrs": {"num_hidden": "4", "no_bias": "1"}, "inputs": [[0, 0]]},
    {"op": "BatchNorm", "name": "bn", "inputs": [[1, 0]]}], "heads": [[2, 0]]})");
}

TEST(Symbol, InternalsAreTheVisibleOutputsInMxnetsOrder) {
  Names names;
  for (const Entry& entry : normalized_dense_layer().internals().outputs)
    names.push_back(entry.node->output_name(entry.index));
  EXPECT_THAT(names, ElementsAre("data", "fc_weight", "fc_output", "bn_gamma", "bn_beta", "bn_moving_mean",
                                 "bn_moving_var", "bn_output"));
}

TEST(Symbol, DescribesNodesAndTheirInputs) {
  const auto nodes = normalized_dense_layer().nodes();
  EXPECT_EQ(nodes[0]->describe(), "variable 'data'");
  EXPECT_EQ(nodes[2]->describe(), "FullyConnected 'fc'");
  EXPECT_EQ(nodes[2]->describe_input(1), "weight 'fc_weight'");
  EXPECT_EQ(nodes.back()->describe_input(0), "data 'fc_output'");
}

TEST(Symbol, ReleasesALongChainUpToANodeThatIsStillHeld) {
  auto last = std::make_shared<Node>();
  const std::weak_ptr<Node> first = last;
  std::shared_ptr<Node> held;
  std::weak_ptr<Node> after_held;
  for (int i = 0; i < 300'000; ++i) {
    auto next = std::make_shared<Node>();
    next->inputs = {{last, 0}, {last, 0}};
    if (i == 10) {
      held = last;
      after_held = next;
    }
    last = std::move(next);
  }
  last.reset();
  EXPECT_TRUE(after_held.expired());
  EXPECT_EQ((Symbol{{{held, 0}}}.nodes().size()), 11);
  held.reset();
  EXPECT_TRUE(first.expired());
}

}  // namespace
}  // namespace ebb
