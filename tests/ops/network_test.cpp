// What the recorded cases cannot show of the network and detection operators: their errors, inference from
// partial shapes, wild data, and the options that MXNet has only on a GPU.
#include <cmath>

#include "support/strided_array.h"
#include "support/test_node.h"
#include "trace/arrays.h"

namespace ebb {
namespace {

using strided::expect_close;
using strided::inf;
using strided::Numbers;

constexpr int64_t any = unknown_dim;

TEST(NetworkOperators, RefuseParametersThatNoInputCouldSatisfy) {
  expect_refused({
      {"Convolution",
       "kernel=(3,3) num_filter=4 stride=(0,1)",
       {},
       "each element of stride must be between 1"},
      {"Convolution", "kernel=(3,3) num_filter=4 dilate=(1,99999999999)", {}, "each element of dilate"},
      {"Convolution", "kernel=(3,3) num_filter=4 pad=(1,)", {}, "as many elements as kernel (3, 3)"},
      {"Convolution", "kernel=() num_filter=4", {}, "one to three dimensions"},
      {"Convolution", "kernel=(3,) num_filter=4 layout=NHWC", {}, "layout NHWC does not suit kernel (3,)"},
      {"Convolution", "kernel=(3,3) num_filter=4 num_group=0", {}, "num_group must be positive"},
      {"Convolution", "kernel=(3,3) num_filter=4 num_group=3", {}, "3 does not divide num_filter 4"},
      {"Deconvolution", "kernel=(3,3) num_filter=4 adj=(1,1)", {}, "must be less than the stride"},
      {"Pooling", "kernel=(2,2) stride=(0,0)", {}, "each element of stride"},
      {"Pooling", "kernel=(2,2) pool_type=lp", {}, "needs a positive p_value"},
      {"Pooling", "kernel=(2,2) pooling_convention=same", {}, "one-dimensional kernel"},
      {"FullyConnected", "num_hidden=0", {}, "num_hidden must be positive"},
      {"Dropout", "p=1.5", {}, "between 0 and 1"},
      {"LRN", "nsize=4", {}, "positive and odd"},
      {"GroupNorm", "num_groups=0", {}, "num_groups must be positive"},
      {"RNN", "mode=gru state_size=0 num_layers=1", {}, "state_size must be between 1"},
      {"RNN", "mode=gru state_size=2 num_layers=1 projection_size=1", {}, "needs mode 'lstm'"},
      {"RNN", "mode=lstm state_size=2 num_layers=1 lstm_state_clip_min=0", {}, "must both be given"},
      {"SequenceMask", "axis=2", {}, "axis must be 0 or 1"},
      {"UpSampling", "scale=0 sample_type=nearest num_args=1", {}, "scale must be between 1"},
      {"Pad", "mode=edge pad_width=(0,-1)", {}, "each element of pad_width"},
      {"Crop", "num_args=1", {}, "each element of h_w"},
      {"_contrib_AdaptiveAvgPooling2D", "output_size=(0,0)", {}, "each element of output_size"},
      {"_contrib_interleaved_matmul_selfatt_qk", "heads=0", {}, "heads must be between 1"},
      {"_contrib_box_nms", "score_index=3", {}, "must not share a column"},
      {"_contrib_ROIAlign", "pooled_size=(7,) spatial_scale=1", {}, "must have two elements"},
      {"MultiBoxPrior", "sizes=()", {}, "must not be empty"},
      {"MultiBoxDetection", "variances=(1,1)", {}, "must have four elements"},
      {"_contrib_Proposal", "feature_stride=0", {}, "feature_stride must be between 1"},
  });
}

TEST(NetworkOperators, RefuseShapesThatDoNotFit) {
  const char* conv = "kernel=(3,3) num_filter=4 no_bias=1";
  const Shape image = {1, 3, 4, 4};
  expect_refused({
      {"Convolution",
       conv,
       {{1, 4, 8, 8}, {4, 3, 3, 3}},
       "the input has 4 channels, but input 1 has shape (4, 3, 3, 3)"},
      {"Convolution", conv, {{1, 3, 2, 8}, {4, 3, 3, 3}}, "kernel (3, 3) spans 3 positions"},
      {"Convolution", conv, {{3, 8, 8}, {4, 3, 3, 3}}, "the form (batch, channels, height, width)"},
      {"Convolution",
       "kernel=(1,1) num_filter=2 num_group=2 no_bias=1",
       {image, {2, 1, 1, 1}},
       "does not divide the input's 3 channels"},
      {"Deconvolution", "kernel=(1,1) num_filter=1 pad=(2,2)", {image, {3, 1, 1, 1}}, "leaves nothing"},
      {"Deconvolution",
       "kernel=(1,1) num_filter=1 target_shape=(9,9)",
       {image, {3, 1, 1, 1}},
       "is too large"},
      {"Pooling", "kernel=(7,7)", {image}, "has only 4 there"},
      {"FullyConnected", "num_hidden=2 no_bias=1", {image, {2, 50}}, "has 48 features"},
      {"BatchNorm", "", {image, {4}, {4}, {4}, {4}}, "the input has 3 channels"},
      {"BatchNorm", "axis=4", {image, {3}, {3}, {3}, {3}}, "axis 4 is out of range"},
      {"LeakyReLU", "act_type=prelu", {image, {5}}, "does not suit an input of shape"},
      {"GroupNorm", "num_groups=2", {image, {2}, {2}}, "does not divide the input's 3 channels"},
      {"SoftmaxOutput", "", {{2, 5}, {3}}, "input 1 has shape (3,)"},
      {"LinearRegressionOutput", "", {{2, 5}, {2}}, "the prediction has shape (2, 5)"},
      {"RNN", "mode=gru state_size=2 num_layers=1", {{3, 1, 2}, {35}, {1, 1, 2}}, "call for (36,)"},
      {"Pad", "mode=reflect pad_width=(0,0,0,0,4,0,0,0)", {image}, "too short"},
      {"Pad", "mode=edge pad_width=(1,1)", {image}, "two numbers for each axis"},
      {"Crop", "h_w=(3,3) offset=(2,0)", {image}, "does not fit"},
      {"UpSampling", "scale=2 sample_type=nearest", {image, {1, 3, 3, 3}}, "cannot be enlarged to 8 by 8"},
      {"_contrib_BilinearResize2D", "scale_height=0.1 scale_width=1", {image}, "leaves no pixels"},
      {"_contrib_box_nms", "", {{8, 5}}, "refer to column 5"},
      {"_contrib_ROIAlign", "pooled_size=(2,2) spatial_scale=1", {image, {3, 4}}, "call for (?, 5)"},
      {"MultiBoxDetection", "", {{1, 3, 5}, {1, 20}, {1, 6, 4}}, "call for (1, 5, 4)"},
  });
}

std::vector<Shape> inferred_inputs(const char* op, const char* attributes, const std::vector<Shape>& shapes,
                                   const Shape& output = Shape::unknown()) {
  TestNode node(op, attributes, shapes);
  node.outputs[0].shape = output;
  node.infer();
  std::vector<Shape> result;
  result.reserve(shapes.size());
  for (const TensorType& input : node.inputs) result.push_back(input.shape);
  return result;
}

TEST(NetworkOperators, InferWeightsLabelsAndStatesFromPartialShapes) {
  using Shapes = std::vector<Shape>;
  const Shape none = Shape::unknown();
  EXPECT_EQ(inferred_inputs("Convolution", "kernel=(3,3) pad=(1,0) num_filter=8",
                            {{any, 4, any, any}, none, none}, {5, 8, 9, 9}),
            (Shapes{{5, 4, 9, 11}, {8, 4, 3, 3}, {8}}));
  EXPECT_EQ(inferred_inputs("FullyConnected", "num_hidden=3", {{any, 2, 4}, none, none}, {7, 3}),
            (Shapes{{7, 2, 4}, {3, 8}, {3}}));
  EXPECT_EQ(
      inferred_inputs("RNN", "mode=lstm state_size=2 num_layers=1", {{5, 3, 4}, none, {1, any, 2}, none}),
      (Shapes{{5, 3, 4}, {64}, {1, 3, 2}, {1, 3, 2}}));
  EXPECT_EQ(inferred_inputs("SoftmaxOutput", "multi_output=1", {{2, 3, 4, 5}, none})[1], (Shape{2, 20}));
  EXPECT_EQ(inferred_inputs("LogisticRegressionOutput", "", {{6, 1}, none})[1], Shape{6});
}

// Executes operators on given elements.
class NetworkValues : public testing::Test {
 protected:
  static Value array(const Shape& shape, Numbers values) {
    return literal({shape, DType::float32}, std::move(values));
  }

  // Each element is drawn from `choices`.
  Value drawn(const Shape& shape, const Numbers& choices = {-0.9, -0.6, -0.25, 0.1, 0.35, 0.5, 0.8}) {
    Numbers values(shape.elements());
    for (double& value : values) value = choices[random_.between(0, std::ssize(choices) - 1)];
    return array(shape, values);
  }

  static Values run(const char* op, const std::string& attributes, const Values& inputs) {
    std::vector<Shape> shapes;
    for (const Value& input : inputs) shapes.push_back(input.shape());
    return TestNode(op, attributes, shapes).apply(inputs);
  }

  static Numbers numbers(const Value& x) {
    const Value flat = reshape(cast(x, DType::float64), {x.elements()});
    Numbers result(x.elements());
    for (int64_t i = 0; i < x.elements(); ++i)
      result[i] = flat.tensor().as<double>()[i * flat.tensor().layout.strides[0]];
    return result;
  }

 private:
  EagerTracer tracer_{cpu_device()};
  strided::Random random_{1};
};

TEST_F(NetworkValues, ChannelsLastConvolutionsAreTheTransposeOfChannelsFirst) {
  const Value x = drawn({2, 4, 5, 6});
  const Value weight = drawn({4, 2, 2, 3});
  const Value bias = drawn({4});
  const std::string attributes = "kernel=(2,3) stride=(2,1) pad=(0,1) num_filter=4 num_group=2 no_bias=0";
  for (const char* op : {"Convolution", "Deconvolution"}) {
    const Value expected = move_axis(run(op, attributes, {x, weight, bias})[0], 1, 3);
    const Value actual =
        run(op, attributes + " layout=NHWC", {move_axis(x, 1, 3), move_axis(weight, 1, 3), bias})[0];
    EXPECT_EQ(actual.shape(), expected.shape());
    expect_close(numbers(actual), numbers(expected), 1e-6);
  }
}

TEST_F(NetworkValues, AShortSequenceGivesWhatItWouldAlone) {
  const std::string attributes = "mode=lstm state_size=2 num_layers=2 bidirectional=1 state_outputs=1";
  const Values batch = {drawn({4, 2, 3}), drawn({240}), drawn({4, 2, 2}), drawn({4, 2, 2}),
                        array({2}, {4, 2})};
  const auto second = [](const Value& x) { return slice_axis(x, 1, 1, 2); };
  const Values together = run("RNN", attributes + " use_sequence_length=1", batch);
  const Values alone =
      run("RNN", attributes,
          {slice_axis(second(batch[0]), 0, 0, 2), batch[1], second(batch[2]), second(batch[3])});
  expect_close(numbers(second(together[0])), numbers(pad(alone[0], {0, 0, 0}, {2, 0, 0}, 0)), 1e-6);
  for (const size_t i : {1, 2}) expect_close(numbers(second(together[i])), numbers(alone[i]), 1e-6);
}

TEST_F(NetworkValues, ClippingLimitsTheCellBeforeTheOutputReadsIt) {
  // With no weights every gate is a half and the candidate is zero, so the cell halves.
  const Values outputs =
      run("RNN",
          "mode=lstm state_size=1 num_layers=1 state_outputs=1 lstm_state_clip_min=-1 lstm_state_clip_max=2 "
          "lstm_state_clip_nan=1",
          {drawn({1, 4, 1}), drawn({16}, {0}), drawn({1, 4, 1}), array({1, 4, 1}, {-8, 1, 8, strided::nan})});
  expect_close(numbers(outputs[2]), {-1, 0.5, 2, -1});
  expect_close(numbers(outputs[0]),
               {std::tanh(-1) / 2, std::tanh(0.5) / 2, std::tanh(2) / 2, std::tanh(-1) / 2}, 1e-6);
}

TEST_F(NetworkValues, ARandomisedRectifierUsesItsMeanSlopeInInference) {
  const Values outputs =
      run("LeakyReLU", "act_type=rrelu lower_bound=0.25 upper_bound=0.75", {array({2}, {-4, 4})});
  EXPECT_EQ(numbers(outputs[0]), (Numbers{-2, 4}));
  EXPECT_EQ(numbers(outputs[1]), (Numbers{0.5, 0.5}));
}

TEST_F(NetworkValues, GroupNormTakesAScaleForEachChannel) {
  const Value y =
      run("GroupNorm", "eps=0", {array({1, 2, 2}, {1, 3, 3, 1}), array({2}, {2, 3}), array({2}, {0, 10})})[0];
  expect_close(numbers(y), {-2, 2, 13, 7}, 1e-6);
}

TEST_F(NetworkValues, ALengthPastTheSequenceIsAnError) {
  for (const char* op : {"SequenceLast", "SequenceReverse"}) {
    EXPECT_THROW(run(op, "use_sequence_length=1", {drawn({3, 1, 2}), array({1}, {4})}), Error) << op;
  }
}

TEST_F(NetworkValues, WildRegionsStayWithinTheImagesValues) {
  const Value regions =
      concat({drawn({300, 1}, {0, 0, 0, -1, 7, strided::nan}),
              drawn({300, 4}, {0, 2, 5, -3, 1e7, -1e7, 3e38, -3e38, inf, -inf, strided::nan})},
             1);
  const std::pair<const char*, const char*> operators[] = {
      {"_contrib_ROIAlign", "pooled_size=(2,2) spatial_scale=1"},
      {"_contrib_ROIAlign", "pooled_size=(2,2) spatial_scale=1 aligned=1 sample_ratio=2"},
      {"_contrib_PSROIPooling", "pooled_size=2 spatial_scale=1 output_dim=1"},
      {"ROIPooling", "pooled_size=(2,2) spatial_scale=1"}};
  for (const auto& [op, attributes] : operators) {
    EXPECT_THAT(numbers(run(op, attributes, {drawn({1, 4, 5, 5}, {1}), regions})[0]),
                testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1.0001))))
        << op;
  }
}

TEST_F(NetworkValues, SuppressionOfWildBoxesStillSortsThem) {
  const Numbers wild = {0.1, 0.4, 0.9, -1, 3e38, inf, -inf, strided::nan};
  const Numbers scores =
      numbers(slice_axis(run("_contrib_box_nms", "id_index=0", {drawn({200, 6}, wild)})[0], 1, 1, 2));
  EXPECT_EQ(scores.front(), inf);
  EXPECT_TRUE(std::ranges::is_sorted(scores, std::greater()));

  const Value rows = run("MultiBoxDetection", "",
                         {drawn({1, 3, 50}, wild), drawn({1, 200}, wild), drawn({1, 50, 4}, wild)})[0];
  EXPECT_THAT(numbers(slice_axis(rows, 2, 0, 1)), testing::Each(testing::AnyOf(-1, 0, 1)));

  const Value regions = run("_contrib_Proposal", "",
                            {drawn({1, 24, 3, 3}, wild), drawn({1, 48, 3, 3}, wild), drawn({1, 3}, wild)})[0];
  EXPECT_EQ(numbers(slice_axis(regions, 1, 0, 1)), Numbers(300, 0));
}

}  // namespace
}  // namespace ebb
