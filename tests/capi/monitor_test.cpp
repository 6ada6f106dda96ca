// The monitor callback, and the arrays that it is given.
#include <pthread.h>

#include <thread>

#include "harness.h"

namespace ebb::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Key;
using ::testing::Pair;

using Callback = std::function<void(const std::string&, NDArrayHandle)>;

void watch(PredictorHandle handle, Callback& callback, bool inputs_too = false) {
  const auto relay = [](const char* name, NDArrayHandle array, void* context) {
    (*static_cast<Callback*>(context))(name, array);
  };
  ASSERT_EQ(MXPredSetMonitorCallback(handle, relay, &callback, inputs_too), 0);
}

Floats read(NDArrayHandle array) {
  uint32_t rank = 0;
  const uint32_t* dims = nullptr;
  EXPECT_EQ(MXNDArrayWaitToRead(array), 0);
  EXPECT_EQ(MXNDArrayGetShape(array, &rank, &dims), 0);
  Floats values(element_count({dims, dims + rank}));
  EXPECT_EQ(MXNDArraySyncCopyToCPU(array, values.data(), values.size()), 0);
  return values;
}

class Monitor : public LibraryTest {
 protected:
  std::map<std::string, NDArrayHandle> arrays;
  Callback keep = [this](const std::string& name, NDArrayHandle array) { arrays[name] = array; };
};

TEST_F(Monitor, ReportsEachOperatorInOrderUntilItIsRemoved) {
  const Predictor predictor = create(tiny_dense(), {1, 3});
  std::vector<std::pair<std::string, Floats>> seen;
  Callback record = [&](const std::string& name, NDArrayHandle array) {
    seen.emplace_back(name, read(array));
    EXPECT_EQ(MXNDArrayFree(array), 0);
  };
  watch(predictor.handle(), record);
  EXPECT_THAT(predict(predictor, {1, 2, 3}), ElementsAre(15, 0));
  ASSERT_EQ(MXPredSetMonitorCallback(predictor.handle(), nullptr, nullptr, false), 0);
  EXPECT_THAT(predict(predictor, {0, 0, 0}), ElementsAre(1, 0));
  EXPECT_THAT(seen, ElementsAre(Pair("fc_output", Floats{15, -2}), Pair("relu_output", Floats{15, 0})));
}

TEST_F(Monitor, ReportsInputsAndWeightsWhenAskedForAll) {
  const Predictor predictor = create(tiny_dense(), {1, 3});
  watch(predictor.handle(), keep, true);
  predict(predictor, {1, 2, 3});
  EXPECT_THAT(arrays, ElementsAre(Key("data"), Key("fc_bias"), Key("fc_data"), Key("fc_output"),
                                  Key("fc_weight"), Key("relu_input0"), Key("relu_output")));
  EXPECT_THAT(read(arrays["fc_weight"]), ElementsAre(1, 2, 3, -1, 0, 0));
}

TEST_F(Monitor, ArraysDescribeThemselvesAndAreRowMajor) {
  const Checkpoint model = classifier();
  const Dims shape = {2, 3, 4, 5};
  const Floats expected =
      predict_pattern(Predictor(model.graph, model.params, {{"data", shape}}, {"conv0"}), shape);
  const Predictor predictor = create(model, shape);
  watch(predictor.handle(), keep);
  predict_pattern(predictor, shape);
  ASSERT_THAT(arrays, Contains(Key("conv0_output")));
  NDArrayHandle array = arrays["conv0_output"];

  int rank = 0;
  const int* dims = nullptr;
  ASSERT_EQ(MXNDArrayGetShapeEx(array, &rank, &dims), 0);
  EXPECT_THAT(std::vector(dims, dims + rank), ElementsAre(2, 16, 4, 5));
  int type = -1;
  int device = -1;
  int device_id = -1;
  EXPECT_EQ(MXNDArrayGetDType(array, &type), 0);
  EXPECT_EQ(MXNDArrayGetContext(array, &device, &device_id), 0);
  EXPECT_THAT((std::vector{type, device, device_id}), ElementsAre(0, 1, 0));
  void* data = nullptr;
  ASSERT_EQ(MXNDArrayGetData(array, &data), 0);
  EXPECT_THAT(Floats(static_cast<float*>(data), static_cast<float*>(data) + expected.size()),
              close_to(expected));
  EXPECT_THAT(read(array), close_to(expected));
}

TEST_F(Monitor, ArrayFunctionsNameABadArgument) {
  const Predictor predictor = create(tiny_dense(), {1, 3});
  watch(predictor.handle(), keep);
  predict(predictor, {1, 2, 3});
  NDArrayHandle array = arrays["fc_output"];
  int number = 0;
  const uint32_t* dims = nullptr;
  float value = 0;
  EXPECT_TRUE(refused(MXNDArrayGetShape(array, nullptr, &dims), {"'out_dim' is null"}));
  EXPECT_TRUE(refused(MXNDArrayGetShapeEx(array, &number, nullptr), {"'out_pdata' is null"}));
  EXPECT_TRUE(refused(MXNDArrayGetDType(array, nullptr), {"'out_dtype' is null"}));
  EXPECT_TRUE(refused(MXNDArrayGetContext(array, nullptr, &number), {"'out_dev_type' is null"}));
  EXPECT_TRUE(refused(MXNDArrayGetContext(array, &number, nullptr), {"'out_dev_id' is null"}));
  EXPECT_TRUE(refused(MXNDArrayGetData(array, nullptr), {"'out_pdata' is null"}));
  EXPECT_TRUE(refused(MXNDArraySyncCopyToCPU(array, nullptr, 2), {"'data' is null"}));
  EXPECT_TRUE(refused(MXNDArraySyncCopyToCPU(array, &value, 1), {"'size' is 1", "2 elements"}));
  EXPECT_TRUE(refused(MXPredForward(array), {"must be a predictor handle, but is an NDArray handle"}));
}

TEST_F(Monitor, ArraysThatAreNeverFreedLastUntilTheNextPassOrTheEnd) {
  {
    const Predictor predictor = create(tiny_dense(), {1, 3});
    watch(predictor.handle(), keep);
    predict(predictor, {1, 2, 3});
    NDArrayHandle early = arrays["fc_output"];
    expect_no_growth(5, 200, [&](int) { predict(predictor, {0, 0, 0}); });
    EXPECT_TRUE(refused(MXNDArrayWaitToRead(early), {"already been freed"}));
    EXPECT_EQ(memory_statistics().live_handles, 3U);
    EXPECT_THAT(read(arrays["fc_output"]), ElementsAre(1, -1));
  }
  EXPECT_TRUE(refused(MXNDArrayFree(arrays["fc_output"]), {"already been freed"}));
}

TEST_F(Monitor, CallbackMayUseReshapeAndFreeItsOwnPredictor) {
  const Checkpoint model = tiny_dense();
  PredictorHandle handle = nullptr;
  ASSERT_EQ(CreateArguments(model, {1, 3}).pass_to(MXPredCreate, &handle), 0);
  int calls = 0;
  Callback meddle = [&](const std::string&, NDArrayHandle) {
    if (++calls > 1) return;
    PredictorHandle twin = nullptr;
    ASSERT_EQ(MXPredReshape(0, nullptr, nullptr, nullptr, handle, &twin), 0);
    EXPECT_THAT(predict(twin, {1, 2, 3}), ElementsAre(15, 0));
    EXPECT_EQ(MXPredFree(twin), 0);
    EXPECT_EQ(MXPredSetInput(handle, "data", Floats(3).data(), 3), 0);
    EXPECT_EQ(MXPredFree(handle), 0);
  };
  watch(handle, meddle);
  EXPECT_EQ(MXPredForward(handle), 0);
  EXPECT_EQ(calls, 2);
}

TEST_F(Monitor, CallbackThatThrowsFailsOnlyThatPass) {
  const Predictor predictor = create(tiny_dense(), {1, 3});
  Callback callback = [](const std::string&, NDArrayHandle) { throw std::runtime_error("not this one"); };
  watch(predictor.handle(), callback);
  EXPECT_TRUE(refused(MXPredForward(predictor.handle()), {"MXNetError: not this one"}));
  EXPECT_EQ(memory_statistics().live_handles, 1U);
  callback = keep;
  EXPECT_THAT(predict(predictor, {1, 2, 3}), ElementsAre(15, 0));
}

TEST_F(Monitor, CallbackMayEndItsThread) {
  const Predictor predictor = create(tiny_dense(), {1, 3});
  Callback callback = [](const std::string&, NDArrayHandle) { pthread_exit(nullptr); };
  watch(predictor.handle(), callback);
  std::thread([&] {
    MXPredForward(predictor.handle());
    ADD_FAILURE() << "the thread went on";
  }).join();
  callback = keep;
  EXPECT_THAT(predict(predictor, {1, 2, 3}), ElementsAre(15, 0));
}

}  // namespace
}  // namespace ebb::test
