// What each function does with good arguments.
#include <array>
#include <filesystem>
#include <fstream>

#include "harness.h"

namespace ebb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Predict = LibraryTest;

TEST_F(Predict, ComputesAndNeedsTheFilesNoLonger) {
  const Predictor predictor = create(tiny_dense(), {2, 3});
  EXPECT_THAT(predictor.output_shape(), ElementsAre(2, 2));
  EXPECT_THAT(predict(predictor, {1, 2, 3, -4, 0, 0}), ElementsAre(15, 0, 0, 3));
  EXPECT_THAT(predict(predictor, {0, 0, 0, 1, 1, 1}), ElementsAre(1, 0, 7, 0));
}

TEST_F(Predict, TakesSeveralInputsAndGivesSeveralOutputs) {
  const Checkpoint model = CheckpointWriter()
                               .input("a")
                               .input("b")
                               .node("broadcast_add", "sum", {"a", "b"})
                               .node("relu", "positive", {"b"})
                               .finish({"sum", "positive"});
  Predictor predictor(model.graph, model.params, {{"b", {2}}, {"a", {2, 1}}});
  predictor.set_input("a", {10, 20});
  predictor.set_input("b", {-1, 2});
  predictor.forward();
  EXPECT_THAT(predictor.output(0), ElementsAre(9, 12, 19, 22));
  EXPECT_THAT(predictor.output(1), ElementsAre(0, 2));

  Predictor taller = predictor.reshaped({{"a", {3, 1}}});
  taller.set_input("a", {1, 2, 3});
  taller.forward();
  EXPECT_THAT(taller.output(0), ElementsAre(0, 3, 1, 4, 2, 5)) << "'b' keeps its shape and contents";
}

TEST_F(Predict, PinnedAndSharedMemoryDevicesAreTheCpu) {
  const Checkpoint model = tiny_dense();
  CreateArguments arguments(model, {1, 3});
  for (const int device : {1, 3, 5}) {
    arguments.device = device;
    EXPECT_EQ(arguments.try_create(), 0) << MXGetLastError();
  }
}

// apache/mxnet#20988: no build for a current CUDA, and no word on what to do instead.
TEST_F(Predict, AskingForAnAbsentGpuSaysToUseTheCpu) {
  int count = -1;
  ASSERT_EQ(MXGetGPUCount(&count), 0);
  const Checkpoint model = tiny_dense();
  CreateArguments arguments(model, {1, 3});
  arguments.device = 2;
  if (count > 0) GTEST_SKIP() << "this machine has a GPU";
  EXPECT_TRUE(refused(arguments.try_create(), {"there is no gpu(0)", "Pass 1 to use the CPU"}));
  arguments.device = 1;
  EXPECT_EQ(arguments.try_create(), 0);
}

TEST_F(Predict, CreateExCarriesElementsInTheirOwnType) {
  const Checkpoint model = CheckpointWriter()
                               .input("data")
                               .node("Cast", "real", {"data"}, {{"dtype", "float64"}})
                               .node("Cast", "whole", {"data"}, {{"dtype", "int32"}})
                               .finish({"real", "whole"});
  const char* name = "data";
  const int uint8 = 3;
  PredictorHandle handle = nullptr;
  ASSERT_EQ(CreateArguments(model, {4}).pass_to(MXPredCreateEx, 1, &name, &uint8, &handle), 0);
  alignas(float) const std::array<uint8_t, 4> input = {1, 2, 200, 255};
  EXPECT_EQ(MXPredSetInput(handle, "data", reinterpret_cast<const float*>(input.data()), 4), 0);
  EXPECT_EQ(MXPredForward(handle), 0);

  std::array<int, 2> types = {-1, -1};
  EXPECT_EQ(MXPredGetOutputType(handle, 1, types.data()), 0);
  EXPECT_THAT(types, ElementsAre(4, -1)) << "the type goes to *out_dtype, whatever the index";
  std::array<double, 4> output{};
  EXPECT_EQ(MXPredGetOutput(handle, 0, reinterpret_cast<float*>(output.data()), 4), 0);
  EXPECT_THAT(output, ElementsAre(1, 2, 200, 255));
  EXPECT_EQ(MXPredFree(handle), 0);
}

TEST_F(Predict, PartialOutGivesInnerNodesInTheOrderAsked) {
  const Checkpoint model = tiny_dense();
  const Predictor predictor(model.graph, model.params, {{"data", {1, 3}}}, {"relu", "fc"});
  EXPECT_THAT(predict(predictor, {1, 2, 3}), ElementsAre(15, 0));
  EXPECT_THAT(predictor.output(1), ElementsAre(15, -2));
}

TEST_F(Predict, MultiThreadPredictorsShareWeightsButNotInputs) {
  const Checkpoint model = wide_dense();
  const Floats expected = predict_pattern(create(model, {1, 1024}), {1, 1024});
  std::array<PredictorHandle, 8> handles{};
  ASSERT_EQ(CreateArguments(model, {1, 1024}).pass_to(MXPredCreateMultiThread, 8, handles.data()), 0);
  const Floats input = pattern(1024);
  EXPECT_EQ(MXPredSetInput(handles[0], "data", input.data(), 1024), 0);
  on_threads(7, [&](int thread) { predict(handles.at(thread + 1), pattern(1024, thread + 2)); });
  EXPECT_LT(memory_statistics().tensor_bytes, 3 * wide_dense_bytes);

  Floats output(1024);
  EXPECT_EQ(MXPredForward(handles[0]), 0);
  EXPECT_EQ(MXPredGetOutput(handles[0], 0, output.data(), 1024), 0);
  EXPECT_THAT(output, close_to(expected));
  for (PredictorHandle handle : handles) EXPECT_EQ(MXPredFree(handle), 0);
}

// apache/mxnet#12814: a reshape to a larger input fails, and nothing says why.
TEST_F(Predict, ReshapeGrowsOrNamesTheWeightThatNoLongerFits) {
  const Predictor small = create(tiny_dense(), {1, 3});
  EXPECT_THAT(predict(reshape(small, {2, 3}), {1, 2, 3, -4, 0, 0}), ElementsAre(15, 0, 0, 3));
  EXPECT_TRUE(refused(try_reshape(small, {1, 5}), {"'fc_weight'", "(2, 3)", "'data'", "(1, 5)"}));
  EXPECT_THAT(predict(small, {1, 2, 3}), ElementsAre(15, 0));
}

TEST_F(Predict, ReshapedPredictorAgreesWithAFreshOneAndTheLabelFollows) {
  const Dims shape = {3, 3, 21, 10};
  const Predictor reshaped = reshape(create(classifier(), {1, 3, 8, 8}), shape);
  EXPECT_THAT(reshaped.output_shape(), ElementsAre(3, 10));
  EXPECT_THAT(predict_pattern(reshaped, shape),
              close_to(predict_pattern(create(classifier(), shape), shape)));
}

TEST_F(Predict, ShapePointersLastAsLongAsTheHandle) {
  const Checkpoint model = classifier();
  const Predictor predictor(model.graph, model.params, {{"data", {2, 3, 5, 6}}}, {"conv0", "fc"});
  uint32_t* first = nullptr;
  uint32_t rank = 0;
  ASSERT_EQ(MXPredGetOutputShape(predictor.handle(), 0, &first, &rank), 0);
  EXPECT_THAT(predictor.output_shape(1), ElementsAre(2, 10));
  predict_pattern(reshape(predictor, {1, 3, 9, 9}), {1, 3, 9, 9});
  EXPECT_THAT(Dims(first, first + rank), ElementsAre(2, 16, 5, 6));
}

TEST_F(Predict, PartialForwardCountsDownToTheSameResult) {
  const Dims shape = {1, 3, 8, 8};
  Predictor predictor = create(classifier(), shape);
  const Floats expected = predict_pattern(predictor, shape, 1);
  predict_pattern(predictor, shape, 2);
  predictor.set_input("data", pattern(element_count(shape), 1));
  int steps = 0;
  ASSERT_EQ(MXPredPartialForward(predictor.handle(), 0, &steps), 0);
  EXPECT_GT(steps, 0);
  int left = -1;
  for (int step = 1; step <= steps; ++step) {
    ASSERT_EQ(MXPredPartialForward(predictor.handle(), step, &left), 0);
    EXPECT_EQ(left, steps - step);
  }
  EXPECT_THAT(predictor.output(), close_to(expected));
  EXPECT_EQ(MXPredPartialForward(predictor.handle(), steps + 5, &left), 0);
  EXPECT_EQ(left, 0);
}

// deepinsight/insightface#1145: these two operators keep RetinaFace from being exported.
TEST_F(Predict, LegacyOperatorsRunAsTheyAre) {
  const Checkpoint model =
      CheckpointWriter()
          .input("data")
          .node("UpSampling", "up", {"data"}, {{"scale", "2"}, {"sample_type", "nearest"}, {"num_args", "1"}})
          .node("SoftmaxActivation", "scores", {"up"}, {{"mode", "channel"}})
          .finish();
  EXPECT_THAT(predict(create(model, {1, 2, 1, 1}), {0, std::log(3.F)}),
              close_to({.25, .25, .25, .25, .75, .75, .75, .75}));
}

// onnx/models#240: other runtimes refuse ArcFace's slope.
TEST_F(Predict, PreluSlopeBroadcastsPerChannel) {
  const Checkpoint model = CheckpointWriter()
                               .input("data")
                               .weight("slope", {2}, {.5, .25})
                               .node("LeakyReLU", "prelu", {"data", "slope"}, {{"act_type", "prelu"}})
                               .finish();
  EXPECT_THAT(predict(create(model, {1, 2, 1, 2}), {-4, 4, -4, -8}), ElementsAre(-2, 4, -1, -2));
}

TEST_F(Predict, HousekeepingCallsLeaveHandlesUsable) {
  int version = 0;
  EXPECT_EQ(MXGetVersion(&version), 0);
  EXPECT_EQ(version, 10901);
  const Predictor predictor = create(tiny_dense(), {1, 3});
  EXPECT_EQ(MXNDArrayWaitAll(), 0);
  EXPECT_EQ(MXStorageEmptyCache(1, 0), 0);
  EXPECT_EQ(MXNotifyShutdown(), 0);
  EXPECT_THAT(predict(predictor, {1, 2, 3}), ElementsAre(15, 0));
}

using Wrapper = LibraryTest;

TEST_F(Wrapper, LoadsFilesAndNamesOneThatItCannotRead) {
  const std::string prefix = ::testing::TempDir() + "ebbnet-wrapper-" + std::to_string(getpid());
  const std::string graph = prefix + ".json";
  const std::string params = prefix + ".params";
  std::ofstream(graph) << tiny_dense().graph;
  std::ofstream(params) << tiny_dense().params;
  const auto load = [&] { return Predictor::load(graph, params, {{"data", {1, 3}}}); };
  EXPECT_THAT(predict(load(), {1, 2, 3}), ElementsAre(15, 0));
  std::filesystem::remove(params);
  EXPECT_THAT(load, ThrowsMessage<ebbnet::Error>(HasSubstr(params)));
  std::filesystem::remove(graph);
}

TEST_F(Wrapper, ThrowsTheLibrarysMessageAndGuardsTheOutputType) {
  Predictor predictor = create(one_operator("Cast", {{"dtype", "float64"}}), {1});
  EXPECT_THAT([&] { predictor.set_input("dota", {1}); }, ThrowsMessage<ebbnet::Error>(HasSubstr("'dota'")));
  EXPECT_THAT([&] { predictor.output(); }, ThrowsMessage<ebbnet::Error>(HasSubstr("not float32")));
}

struct ListEntry {
  const char* name = nullptr;
  const float* data = nullptr;
  const uint32_t* dims = nullptr;
  uint32_t rank = 0;

  int get(NDListHandle list, uint32_t index) { return MXNDListGet(list, index, &name, &data, &dims, &rank); }
};

NDListHandle load_list(const std::vector<SavedArray>& arrays) {
  const std::string file = params_file(arrays);
  NDListHandle list = nullptr;
  uint32_t length = 0;
  EXPECT_EQ(MXNDListCreate(file.data(), static_cast<int>(file.size()), &list, &length), 0)
      << MXGetLastError();
  EXPECT_EQ(length, arrays.size());
  return list;
}

using ArrayList = LibraryTest;

TEST_F(ArrayList, GivesFloat32ForEveryStoredType) {
  // In the order of the type numbers; each holds 1 and 0.
  const std::vector<std::string> elements = {
      bytes_of<float>({1, 0}),        bytes_of<double>({1, 0}),   bytes_of<uint16_t>({0x3C00, 0}),
      bytes_of<uint8_t>({1, 0}),      bytes_of<int32_t>({1, 0}),  bytes_of<int8_t>({1, 0}),
      bytes_of<int64_t>({1, 0}),      bytes_of<uint8_t>({1, 0}),  bytes_of<int16_t>({1, 0}),
      bytes_of<uint16_t>({1, 0}),     bytes_of<uint32_t>({1, 0}), bytes_of<uint64_t>({1, 0}),
      bytes_of<uint16_t>({0x3F80, 0})};
  for (int type = 0; type < std::ssize(elements); ++type) {
    NDListHandle list = load_list({{"", {2}, elements[type], type}});
    ListEntry entry;
    ASSERT_EQ(entry.get(list, 0), 0);
    EXPECT_STREQ(entry.name, "");
    EXPECT_THAT(Floats(entry.data, entry.data + 2), ElementsAre(1, 0)) << "type " << type;
    EXPECT_EQ(MXNDListFree(list), 0);
  }
}

TEST_F(ArrayList, KeepsNamesAsSavedAndEarlierPointersValid) {
  NDListHandle list =
      load_list({{"mean_img", {1, 2}, bytes_of<float>({3, 4})}, {"arg:scale", {1}, bytes_of<float>({5})}});
  ListEntry first;
  ListEntry second;
  ASSERT_EQ(first.get(list, 0), 0);
  ASSERT_EQ(second.get(list, 1), 0);
  EXPECT_TRUE(refused(second.get(list, 2), {"index 2", "2 arrays"}));
  EXPECT_STREQ(first.name, "mean_img");
  EXPECT_THAT(Dims(first.dims, first.dims + first.rank), ElementsAre(1, 2));
  EXPECT_EQ(first.data[1], 4);
  EXPECT_STREQ(second.name, "arg:scale");
  EXPECT_EQ(MXNDListFree(list), 0);
}

}  // namespace
}  // namespace ebb::test
