// Bad handles and bad arguments, and how errors are reported.
#include <algorithm>
#include <array>
#include <bit>
#include <random>
#include <set>
#include <thread>

#include "harness.h"

namespace ebb::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::IsNull;

NDListHandle empty_list() {
  const std::string file = params_file({});
  NDListHandle list = nullptr;
  uint32_t length = 0;
  EXPECT_EQ(MXNDListCreate(file.data(), static_cast<int>(file.size()), &list, &length), 0);
  return list;
}

void expect_predictor_functions_refuse(void* handle, const std::string& cause) {
  const std::vector<std::string> words = {"MXNetError: ", "'handle'", "a predictor", cause};
  float value = 0;
  int number = 0;
  uint32_t* dims = nullptr;
  uint32_t rank = 0;
  PredictorHandle out = nullptr;
  EXPECT_TRUE(refused(MXPredReshape(0, nullptr, nullptr, nullptr, handle, &out), words));
  EXPECT_TRUE(refused(MXPredGetOutputShape(handle, 0, &dims, &rank), words));
  EXPECT_TRUE(refused(MXPredGetOutputType(handle, 0, &number), words));
  EXPECT_TRUE(refused(MXPredSetInput(handle, "data", &value, 1), words));
  EXPECT_TRUE(refused(MXPredForward(handle), words));
  EXPECT_TRUE(refused(MXPredPartialForward(handle, 0, &number), words));
  EXPECT_TRUE(refused(MXPredGetOutput(handle, 0, &value, 1), words));
  EXPECT_TRUE(refused(MXPredSetMonitorCallback(handle, nullptr, nullptr, false), words));
  EXPECT_TRUE(refused(MXPredFree(handle), words));
}

using Handles = LibraryTest;

TEST_F(Handles, NullIsRefused) {
  expect_predictor_functions_refuse(nullptr, "is null");
  EXPECT_TRUE(refused(MXNDListFree(nullptr), {"is null", "an array list"}));
  EXPECT_TRUE(refused(MXNDArrayWaitToRead(nullptr), {"is null", "an NDArray"}));
}

// Python's front end does so for an array that it has not yet unpickled.
TEST_F(Handles, ANullArrayMayBeFreed) { EXPECT_EQ(MXNDArrayFree(nullptr), 0); }

TEST_F(Handles, AFreedOneStaysFreedWhenAnotherIsMade) {
  PredictorHandle stale = create(tiny_dense(), {1, 3}).handle();
  const Predictor fresh = create(tiny_dense(), {1, 3});
  expect_predictor_functions_refuse(stale, "already been freed");
  EXPECT_THAT(predict(fresh, {1, 2, 3}), ElementsAre(15, 0));
}

TEST_F(Handles, OneThatWasNeverIssuedIsRefused) {
  Predictor predictor = create(tiny_dense(), {1, 3});
  expect_predictor_functions_refuse(&predictor, "never issued");
  expect_predictor_functions_refuse(std::bit_cast<void*>(std::bit_cast<uintptr_t>(predictor.handle()) + 1),
                                    "never issued");
  expect_predictor_functions_refuse(std::bit_cast<void*>(~uintptr_t{0}), "never issued");
}

TEST_F(Handles, OneOfAnotherKindIsRefusedAndUnharmed) {
  const Predictor predictor = create(tiny_dense(), {1, 3});
  NDListHandle list = empty_list();
  expect_predictor_functions_refuse(list, "but is an array list handle");
  EXPECT_TRUE(refused(MXNDListFree(predictor.handle()), {"but is a predictor handle"}));
  EXPECT_TRUE(refused(MXNDArrayWaitToRead(list), {"must be an NDArray handle"}));
  EXPECT_EQ(MXNDListFree(list), 0);
  EXPECT_THAT(predict(predictor, {1, 2, 3}), ElementsAre(15, 0));
}

TEST_F(Handles, ThousandsComeAndGoInAnyOrderAndTheTableShrinks) {
  NDListHandle survivor = empty_list();
  const uint64_t before = memory_statistics().metadata_bytes;
  std::set<void*> issued;
  std::vector<NDListHandle> live;
  std::mt19937 random(1);
  for (const size_t level : {20'000, 100, 3'000, 0}) {
    while (live.size() < level) ASSERT_TRUE(issued.insert(live.emplace_back(empty_list())).second);
    std::ranges::shuffle(live, random);
    for (; live.size() > level; live.pop_back()) {
      ASSERT_EQ(MXNDListFree(live.back()), 0) << MXGetLastError();
      ASSERT_EQ(MXNDListFree(live.back()), -1);
    }
    EXPECT_EQ(memory_statistics().live_handles, level + 1);
  }
  EXPECT_LE(memory_statistics().metadata_bytes, before + mebibyte / 4);
  EXPECT_EQ(MXNDListFree(survivor), 0);
}

using Arguments = LibraryTest;

TEST_F(Arguments, CreateNamesTheOneThatIsWrong) {
  const Checkpoint model = tiny_dense();
  const auto spoiled = [&](const std::function<void(CreateArguments&)>& spoil) {
    CreateArguments arguments(model, {1, 3});
    spoil(arguments);
    return arguments.try_create();
  };
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.graph = nullptr; }), {"'symbol_json_str' is null"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.params = nullptr; }), {"'param_bytes' is null"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.params_size = -1; }), {"'param_size' is negative"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.device = 4; }), {"'dev_type' is 4"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.count = ~0U; }), {"'input_keys'", "limit"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.keys = nullptr; }), {"'input_keys' is null"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.key = nullptr; }), {"'input_keys[0]' is null"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.bounds = nullptr; }), {"'input_shape_indptr' is null"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.bound_values[0] = 3; }), {"'input_shape_indptr'", "3 to 2"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.bound_values[1] = 224; }), {"'data'", "32 dimensions"}));
  EXPECT_TRUE(refused(spoiled([](auto& a) { a.dims = nullptr; }), {"'input_shape_data' is null"}));
  const std::string long_name(100'000, 'x');
  EXPECT_TRUE(refused(spoiled([&](auto& a) { a.key = long_name.c_str(); }), {"'input_keys[0]'", "limit"}));
}

TEST_F(Arguments, EachWayOfCreatingChecksItsOwn) {
  const Checkpoint model = tiny_dense();
  const CreateArguments good(model, {1, 3});
  std::array<PredictorHandle, 2> out{};
  const char* name = "data";
  const int type = 99;
  EXPECT_TRUE(refused(good.pass_to(MXPredCreate, nullptr), {"'out' is null"}));
  EXPECT_TRUE(
      refused(good.pass_to(MXPredCreateEx, 1, nullptr, &type, out.data()), {"'provided_arg_dtype_names'"}));
  EXPECT_TRUE(
      refused(good.pass_to(MXPredCreateEx, 1, &name, nullptr, out.data()), {"'provided_arg_dtypes'"}));
  EXPECT_TRUE(refused(good.pass_to(MXPredCreateEx, 1, &name, &type, out.data()), {"'data'", "99"}));
  EXPECT_TRUE(refused(good.pass_to(MXPredCreatePartialOut, 1, nullptr, out.data()), {"'output_keys'"}));
  name = "fc7";
  EXPECT_TRUE(refused(good.pass_to(MXPredCreatePartialOut, 1, &name, out.data()), {"'fc7'"}));
  for (const int count : {0, -1, 1 << 30}) {
    EXPECT_TRUE(refused(good.pass_to(MXPredCreateMultiThread, count, out.data()), {"'num_threads'"}));
  }
  EXPECT_THAT(out, Each(IsNull()));
}

TEST_F(Arguments, PredictorFunctionsNameTheOneThatIsWrong) {
  const Predictor predictor = create(tiny_dense(), {1, 3});
  PredictorHandle handle = predictor.handle();
  Floats values(8);
  uint32_t* dims = nullptr;
  uint32_t rank = 0;
  int number = 0;
  EXPECT_TRUE(refused(MXPredReshape(0, nullptr, nullptr, nullptr, handle, nullptr), {"'out' is null"}));
  EXPECT_TRUE(refused(MXPredSetInput(handle, nullptr, values.data(), 3), {"'key' is null"}));
  EXPECT_TRUE(refused(MXPredSetInput(handle, "data", nullptr, 3), {"'data' is null"}));
  EXPECT_TRUE(refused(MXPredSetInput(handle, "image", values.data(), 3), {"'image'", "'data'"}));
  EXPECT_TRUE(refused(MXPredSetInput(handle, "data", values.data(), 7), {"'data'", "7", "(1, 3)"}));
  EXPECT_TRUE(refused(MXPredPartialForward(handle, 0, nullptr), {"'step_left' is null"}));
  EXPECT_TRUE(refused(MXPredPartialForward(handle, -1, &number), {"'step' is negative"}));
  EXPECT_TRUE(refused(MXPredGetOutputShape(handle, 0, nullptr, &rank), {"'shape_data' is null"}));
  EXPECT_TRUE(refused(MXPredGetOutputShape(handle, 0, &dims, nullptr), {"'shape_ndim' is null"}));
  EXPECT_TRUE(refused(MXPredGetOutputShape(handle, 6, &dims, &rank), {"output", "6"}));
  EXPECT_TRUE(refused(MXPredGetOutputType(handle, 0, nullptr), {"'out_dtype' is null"}));
  EXPECT_TRUE(refused(MXPredGetOutputType(handle, 6, &number), {"output", "6"}));
  EXPECT_TRUE(refused(MXPredGetOutput(handle, 0, nullptr, 2), {"'data' is null"}));
  EXPECT_TRUE(refused(MXPredGetOutput(handle, 6, values.data(), 2), {"output", "6"}));
  EXPECT_TRUE(refused(MXPredGetOutput(handle, 0, values.data(), 7), {"7", "(1, 2)"}));
  EXPECT_THAT(predict(predictor, {1, 2, 3}), ElementsAre(15, 0));
}

TEST_F(Arguments, OtherFunctionsNameTheOneThatIsWrong) {
  NDListHandle list = empty_list();
  const char* key = nullptr;
  const float* data = nullptr;
  const uint32_t* dims = nullptr;
  uint32_t count = 0;
  EbbMemoryStatistics statistics{};
  EXPECT_TRUE(refused(MXNDListCreate(nullptr, 1, &list, &count), {"'nd_file_bytes' is null"}));
  EXPECT_TRUE(refused(MXNDListCreate("", -1, &list, &count), {"'nd_file_size' is negative"}));
  EXPECT_TRUE(refused(MXNDListCreate("", 1, nullptr, &count), {"'out' is null"}));
  EXPECT_TRUE(refused(MXNDListCreate("", 1, &list, nullptr), {"'out_length' is null"}));
  EXPECT_TRUE(refused(MXNDListGet(list, 0, nullptr, &data, &dims, &count), {"'out_key' is null"}));
  EXPECT_TRUE(refused(MXNDListGet(list, 0, &key, nullptr, &dims, &count), {"'out_data' is null"}));
  EXPECT_TRUE(refused(MXNDListGet(list, 0, &key, &data, nullptr, &count), {"'out_shape' is null"}));
  EXPECT_TRUE(refused(MXNDListGet(list, 0, &key, &data, &dims, nullptr), {"'out_ndim' is null"}));
  EXPECT_TRUE(refused(MXGetVersion(nullptr), {"'out' is null"}));
  EXPECT_TRUE(refused(MXGetGPUCount(nullptr), {"'out' is null"}));
  EXPECT_TRUE(refused(MXStorageEmptyCache(0, 0), {"'dev_type' is 0"}));
  EXPECT_TRUE(refused(EbbGetMemoryStatistics(nullptr, sizeof statistics), {"'out' is null"}));
  EXPECT_TRUE(refused(EbbGetMemoryStatistics(&statistics, 3), {"'size' is 3"}));
  EXPECT_EQ(MXNDListFree(list), 0);
}

using LastError = LibraryTest;

TEST_F(LastError, BelongsToItsThreadAndOutlastsSuccess) {
  ASSERT_EQ(MXGetVersion(nullptr), -1);
  std::thread([] {
    EXPECT_STREQ(MXGetLastError(), "");
    EXPECT_TRUE(refused(MXPredFree(nullptr), {"'handle'"}));
  }).join();
  EXPECT_EQ(MXNDArrayWaitAll(), 0);
  EXPECT_STREQ(MXGetLastError(), "MXNetError: argument 'out' is null");
}

TEST_F(LastError, IsCutBetweenCharactersWhenItIsTooLong) {
  const Predictor predictor = create(tiny_dense(), {1, 3});
  const auto throw_text = [](const char*, NDArrayHandle, void* message) {
    throw std::runtime_error(*static_cast<std::string*>(message));
  };
  for (std::string message : {"", "a", "ab"}) {
    for (int i = 0; i < 5000; ++i) message += "€";
    ASSERT_EQ(MXPredSetMonitorCallback(predictor.handle(), throw_text, &message, false), 0);
    ASSERT_EQ(MXPredForward(predictor.handle()), -1);
    EXPECT_THAT(MXGetLastError(), EndsWith("€..."));
  }
}

}  // namespace
}  // namespace ebb::test
