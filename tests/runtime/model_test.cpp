// How a checkpoint's arrays and a caller's inputs are matched to a graph's variables.
#include "runtime/model.h"

#include <gmock/gmock.h>

#include "base/element.h"
#include "io/params.h"
#include "runtime/predictor.h"

namespace ebb {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Floats = std::vector<float>;

// Builds graph JSON. The last node is the output.
class GraphText {
 public:
  int add(const std::string& op, const std::string& name, const std::vector<int>& inputs = {},
          const std::string& attributes = "") {
    std::string entries;
    for (const int input : inputs) entries += text("{}[{}, 0]", entries.empty() ? "" : ", ", input);
    nodes_ += text(R"({}{{"op": "{}", "name": "{}", "attrs": {{{}}}, "inputs": [{}]}})",
                   count_ > 0 ? ", " : "", op, name, attributes, entries);
    return count_++;
  }
  int variable(const std::string& name, const std::string& attributes = "") {
    return add("null", name, {}, attributes);
  }
  // y = (x0 + 2 x1, 3 x0 + 4 x1), given dense_weight().
  int dense(int input) {
    return add("FullyConnected", "fc", {input, variable("w")}, R"("num_hidden": "2", "no_bias": "1")");
  }

  std::shared_ptr<Model> load(const std::vector<NamedTensor>& arrays) const {
    const std::string json =
        text(R"({{"nodes": [{}], "arg_nodes": [], "heads": [[{}, 0]]}})", nodes_, count_ - 1);
    const std::string params = write_params(arrays);
    return std::make_shared<Model>(ModelSource{json, std::as_bytes(std::span(params))});
  }

 private:
  std::string nodes_;
  int count_ = 0;
};

NamedTensor dense_weight(const std::string& name = "arg:w", DType dtype = DType::float32) {
  const Tensor tensor = Tensor::empty({{2, 2}, dtype});
  visit_element(dtype, [&]<class T>() {
    for (int i = 0; i < 4; ++i) tensor.as<T>()[i] = convert<T>(i + 1);
  });
  return {name, tensor};
}

std::vector<InputSpec> batch_of(int64_t rows) { return {{"data", {rows, 2}}}; }

Floats predict(Predictor& predictor, const Floats& input) {
  if (!input.empty()) predictor.set_input("data", input.data(), input.size());
  predictor.forward();
  Floats output(predictor.output_type(0).shape.elements());
  predictor.get_output(0, output.data(), output.size());
  return output;
}

GraphText dense_graph() {
  GraphText graph;
  graph.dense(graph.variable("data", R"j("__shape__": "(128, 7)")j"));
  return graph;
}

TEST(Model, WeightsOfAnyTypeAndPrefixRunOnFloatInputWhateverTheShapeHint) {
  for (const char* name : {"arg:w", "aux:w", "w"}) {
    for (const DType dtype : {DType::float32, DType::float16, DType::float64, DType::int8, DType::int64}) {
      Predictor predictor(dense_graph().load({dense_weight(name, dtype)}), batch_of(1));
      EXPECT_THAT(predict(predictor, {1, 10}), ElementsAre(21, 43)) << name << " " << to_string(dtype);
    }
  }
}

TEST(Model, AMissingWeightIsNamedBesideWhatTheFileHas) {
  EXPECT_THAT([] { Predictor(dense_graph().load({dense_weight("dense.0.weight")}), batch_of(1)); },
              ThrowsMessage<Error>(AllOf(HasSubstr("lacks the weight 'w'"), HasSubstr("'dense.0.weight'"))));
}

TEST(Model, AMissingOperandIsAnErrorEvenWhereItsShapeCouldBeInferred) {
  GraphText graph;
  graph.add("elemwise_add", "sum", {graph.variable("data"), graph.variable("positions")});
  EXPECT_THAT([&] { Predictor(graph.load({}), batch_of(1)); },
              ThrowsMessage<Error>(HasSubstr("'positions'")));
}

TEST(Model, AMisspeltInputIsNamedBesideTheRealOne) {
  const std::vector<InputSpec> inputs = {{"input", {1, 2}}};
  EXPECT_THAT([&] { Predictor(dense_graph().load({dense_weight()}), inputs); },
              ThrowsMessage<Error>(AllOf(HasSubstr("needs 'data'"), HasSubstr("no input named 'input'"))));
}

TEST(Model, ALabelOfAnyNameMayBeLeftOutEvenBehindAReshape) {
  GraphText graph;
  const int scores = graph.dense(graph.variable("data"));
  const int label = graph.add("Reshape", "flat", {graph.variable("truth")}, R"j("shape": "(-1,)")j");
  graph.add("LinearRegressionOutput", "out", {scores, label});
  Predictor predictor(graph.load({dense_weight()}), batch_of(1));
  const Floats truth = {0, 0};
  predictor.set_input("truth", truth.data(), truth.size());
  EXPECT_THAT(predict(predictor, {1, 10}), ElementsAre(21, 43));
}

TEST(Model, ALeftOutTargetOfALossIsZeroAndFollowsAReshape) {
  GraphText graph;
  const int scores = graph.dense(graph.variable("data"));
  graph.add("MakeLoss", "loss", {graph.add("elemwise_sub", "error", {scores, graph.variable("target")})});
  const Predictor first(graph.load({dense_weight()}), batch_of(1));
  EXPECT_THAT(predict(*first.reshape(batch_of(2)), {1, 10, 1, 0}), ElementsAre(21, 43, 1, 3));
}

TEST(Model, AnUnknownBatchInAnInitialStateFollowsTheInput) {
  GraphText graph;
  const int state = graph.dense(graph.add("_ones", "state", {}, R"j("shape": "(0, 2)")j"));
  graph.add("_Plus", "sum", {graph.variable("data"), state});
  Predictor predictor(graph.load({dense_weight()}), batch_of(2));
  EXPECT_THAT(predict(predictor, {0, 0, 10, 10}), ElementsAre(3, 7, 13, 17));
}

TEST(Model, VariablesOfOneNameShareOneArray) {
  GraphText graph;
  graph.dense(
      graph.dense(graph.add("elemwise_add", "twice", {graph.variable("data"), graph.variable("data")})));
  Predictor predictor(graph.load({dense_weight()}), batch_of(1));
  EXPECT_THAT(predict(predictor, {0.5, 0}), ElementsAre(7, 15));
}

TEST(Predictor, AWeightThatIsSetChangesThatPredictorAndItsLaterReshapesOnly) {
  const std::shared_ptr<Model> model = dense_graph().load({dense_weight()});
  Predictor changed(model, batch_of(1));
  Predictor other(model, batch_of(1));
  const Floats identity = {1, 0, 0, 1};
  changed.set_input("w", identity.data(), identity.size());
  EXPECT_THAT(predict(changed, {1, 10}), ElementsAre(1, 10));
  EXPECT_THAT(predict(*changed.reshape(batch_of(2)), {1, 2, 3, 4}), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(predict(other, {1, 10}), ElementsAre(21, 43));
}

TEST(Predictor, AReshapeKeepsAnUnchangedInputButDoesNotShareLaterWrites) {
  Predictor first(dense_graph().load({dense_weight()}), batch_of(1));
  predict(first, {1, 10});
  const std::unique_ptr<Predictor> second = first.reshape(batch_of(1));
  EXPECT_THAT(predict(first, {1, 0}), ElementsAre(1, 3));
  EXPECT_THAT(predict(*second, {}), ElementsAre(21, 43));
}

}  // namespace
}  // namespace ebb
