// The memory contract, as a host sees it. Reports about a GPU's memory are run on the CPU.
#include <sys/resource.h>

#include <array>
#include <cstdlib>
#include <optional>

#include "harness.h"

namespace ebb::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsNull;

const Dims row = {1, 1024};
const Dims image = {1, 3, 16, 16};

// A different size for each number up to 1,600, the largest first.
Dims nth_size(int number) {
  const auto position = static_cast<uint32_t>(number * 77 % 1600);
  return {1, 3, 44 - position / 40, 44 - position % 40};
}

using Memory = LibraryTest;

// apache/mxnet#19718: a predictor's memory stays taken after MXPredFree.
TEST_F(Memory, EveryFreeReturnsThePredictorsMemory) {
  const Checkpoint model = wide_dense();
  const int64_t before = resident_bytes();
  for (int cycle = 0; cycle < 10; ++cycle) {
    {
      const Predictor predictor = create(model, row);
      predict_pattern(predictor, row);
      EXPECT_GE(memory_statistics().tensor_bytes, wide_dense_bytes);
      EXPECT_GE(resident_bytes(), before + 3 * mebibyte);
    }
    EXPECT_EQ(memory_statistics().tensor_bytes, 0U);
    expect_resident_near(before);
  }
}

// apache/mxnet#7973: not even MXNotifyShutdown brings memory back.
TEST_F(Memory, ShutdownFindsNothingLeftToReturn) {
  // What is left at this point is the operators' declarations, which last as long as the library.
  EXPECT_EQ(MXNotifyShutdown(), 0);
  const uint64_t declarations = memory_statistics().metadata_bytes;
  predict_pattern(create(classifier(), {4, 3, 64, 64}), {4, 3, 64, 64});
  const EbbMemoryStatistics freed = memory_statistics();
  EXPECT_EQ(freed.tensor_bytes, 0U);
  EXPECT_LE(freed.metadata_bytes, declarations);
  EXPECT_EQ(MXNotifyShutdown(), 0);
  EXPECT_EQ(memory_statistics().metadata_bytes, freed.metadata_bytes);
}

// apache/mxnet#21076: deleting a huge array leaves resident memory as it was.
TEST_F(Memory, LargeArrayGoesBackWhileOtherHandlesLive) {
  const Predictor bystander = create(tiny_dense(), {1, 3});
  const std::string file = params_file({{"large", {16 << 20}, std::string(16 << 20, '\1'), 3}});
  const int64_t before = resident_bytes();
  NDListHandle list = nullptr;
  uint32_t length = 0;
  ASSERT_EQ(MXNDListCreate(file.data(), static_cast<int>(file.size()), &list, &length), 0);
  EXPECT_GE(resident_bytes(), before + 63 * mebibyte);
  EXPECT_EQ(MXNDListFree(list), 0);
  EXPECT_LT(memory_statistics().tensor_bytes, mebibyte);
  expect_resident_near(before);
}

// apache/mxnet#21052: valgrind finds lost blocks and an uninitialised read with Dropout.
TEST_F(Memory, DropoutIsTheIdentityAndLosesNothing) {
  const Checkpoint model = one_operator("Dropout", {{"p", "0.5"}});
  expect_no_growth(2, 200,
                   [&](int) { EXPECT_THAT(predict(create(model, {3}), {1, 2, 3}), ElementsAre(1, 2, 3)); });
}

// dmlc/gluon-cv#1477: a detector grows on every inference, and MXStorageEmptyCache does nothing.
TEST_F(Memory, DetectorStaysFlatAndEmptyingTheCacheReleasesIt) {
  const Predictor predictor = create(detector(), {1, 3, 8, 8});
  const Floats first = predict_pattern(predictor, {1, 3, 8, 8});
  expect_no_growth(5, 200, [&](int round) { predict_pattern(predictor, {1, 3, 8, 8}, round); });
  ASSERT_EQ(MXStorageEmptyCache(1, 0), 0);
  const uint64_t emptied = memory_statistics().metadata_bytes;
  {
    std::vector<Predictor> twins;
    twins.reserve(2000);
    for (int i = 0; i < 2000; ++i) twins.push_back(predictor.reshaped({}));
  }
  ASSERT_EQ(MXStorageEmptyCache(1, 0), 0);
  EXPECT_LE(memory_statistics().metadata_bytes, emptied + mebibyte / 16);
  EXPECT_THAT(predict_pattern(predictor, {1, 3, 8, 8}), close_to(first));
}

// apache/mxnet#14211: resident memory grows in step with the number of predictions.
TEST_F(Memory, ThousandsOfPredictionsAddNothing) {
  const Predictor predictor = create(classifier(), {1, 3, 6, 6});
  const Floats input = pattern(108);
  expect_no_growth(5, 3000, [&](int) { predict(predictor, input); });
}

// awslabs/multi-model-server#999: memory rises with each request when models share a server.
TEST_F(Memory, FourModelsInTurnAreBoundedByTheModels) {
  const std::array<Predictor, 4> models = {create(classifier(), image), create(detector(), {1, 3, 6, 6}),
                                           create(tiny_dense(), {1, 3}), create(one_operator("relu"), row)};
  const std::array<Dims, 4> shapes = {image, {1, 3, 6, 6}, {1, 3}, row};
  expect_no_growth(8, 400, [&](int round) { predict_pattern(models.at(round % 4), shapes.at(round % 4)); });
}

// microsoft/onnxruntime#26831: a service grows each time that it swaps in refreshed models.
TEST_F(Memory, SwappingInNewModelsLeavesTheSameFootprint) {
  const Checkpoint model = wide_dense();
  std::vector<Predictor> serving;
  expect_no_growth(2, 8, [&](int) {
    std::vector<Predictor> fresh;
    for (int i = 0; i < 3; ++i) predict_pattern(fresh.emplace_back(create(model, row)), row);
    serving = std::move(fresh);
  });
}

// tensorflow/java#304: a container is killed just after a model is reloaded.
TEST_F(Memory, ReloadingWhileServingFitsInRoomForTwoModels) {
  const Checkpoint model = wide_dense();
  Predictor serving = create(model, row);
  const Floats expected = predict_pattern(serving, row);
  // A weight and its packed form exist together while it is being packed.
  ebbnet::set_memory_limit(2 * memory_statistics().tensor_bytes + wide_dense_bytes + mebibyte / 4);
  for (int reload = 0; reload < 6; ++reload) {
    Predictor fresh = create(model, row);
    EXPECT_THAT(predict_pattern(serving, row), close_to(expected));
    EXPECT_THAT(predict_pattern(fresh, row), close_to(expected));
    serving = std::move(fresh);
  }
}

// apache/mxnet#10867: memory climbs whenever a model is resized to a larger batch.
TEST_F(Memory, AlternatingBatchSizesAreBoundedByTheLarger) {
  Predictor predictor = create(classifier(), image);
  expect_no_growth(4, 200, [&](int round) {
    const Dims shape = {round % 2 == 0 ? 1U : 6U, 3, 12, 12};
    predictor = reshape(predictor, shape);
    predict_pattern(predictor, shape);
  });
}

// apache/mxnet#13265: reshaping before each inference leaks, whichever handle is freed.
TEST_F(Memory, EitherHandleOfAReshapeMayBeFreedFirst) {
  Predictor kept = create(classifier(), image);
  const Floats expected = predict_pattern(kept, image);
  expect_no_growth(4, 200, [&](int round) {
    Predictor newer = reshape(kept, image);
    EXPECT_THAT(predict_pattern(newer, image), close_to(expected));
    if (round % 2 == 0) kept = std::move(newer);
  });
  EXPECT_THAT(predict_pattern(kept, image), close_to(expected));
}

// deepinsight/insightface#732: a new input size costs fifty times a known one.
TEST_F(Memory, NewShapesCopyAndPackNoWeightsAgain) {
  const Predictor base = create(classifier(), nth_size(0));
  std::vector<Predictor> all;
  const auto visit = [&](int first, int last) {
    for (int i = first; i < last; ++i)
      predict_pattern(all.emplace_back(reshape(base, nth_size(i))), nth_size(i));
    const EbbMemoryStatistics held = memory_statistics();
    return held.weight_bytes + held.packed_bytes;
  };
  // The first sizes, from large to small, meet every format that a weight is packed in.
  const uint64_t held = visit(0, 21);
  EXPECT_GT(held, 0U);
  EXPECT_EQ(visit(21, 80), held);
}

// apache/mxnet#17335: batches of different shapes, queued without waiting, exhaust the memory.
TEST_F(Memory, PassesThatNobodyWaitsForNeedOnlyTheLargestShapesRoom) {
  const Predictor base = create(classifier(), nth_size(0));
  predict_pattern(base, nth_size(0));
  ebbnet::set_memory_limit(3 * memory_statistics().tensor_bytes);
  for (int i = 0; i < 100; ++i) EXPECT_NO_THROW(reshape(base, nth_size(i)).forward());
}

// microsoft/onnxruntime#5796: memory grows with each new input shape.
TEST_F(Memory, ThousandsOfDistinctShapesAddNothing) {
  // Scratch does not grow evenly with the size, so each round ends on a shape that needs far more than any.
  Predictor base = create(classifier(), {1, 3, 128, 128});
  expect_no_growth(2, sanitized ? 4 : 32, [&](int round) {
    for (int i = 0; i < 50; ++i) reshape(base, nth_size(50 * round + i)).forward();
    base.forward();
  });
}

TEST_F(Memory, StatisticsAddUpAndSuitOlderAndNewerPrograms) {
  const Predictor predictor = create(classifier(), image);
  predict_pattern(predictor, image);
  const EbbMemoryStatistics held = memory_statistics();
  EXPECT_EQ(held.tensor_bytes,
            held.weight_bytes + held.packed_bytes + held.activation_bytes + held.array_bytes);
  EXPECT_GE(held.array_bytes, element_count(image) * sizeof(float));
  EXPECT_GE(held.peak_tensor_bytes, held.tensor_bytes);
  EXPECT_EQ(held.live_handles, 1U);

  struct {
    EbbMemoryStatistics known{.limit_bytes = 7};
    uint64_t later = 7;
  } program;
  ASSERT_EQ(EbbGetMemoryStatistics(&program.known, offsetof(EbbMemoryStatistics, limit_bytes)), 0);
  EXPECT_EQ(program.known.tensor_bytes, held.tensor_bytes);
  EXPECT_EQ(program.known.limit_bytes, 7U);
  ASSERT_EQ(EbbGetMemoryStatistics(&program.known, sizeof program), 0);
  EXPECT_EQ(program.later, 0U);
}

// Some of a shape's memory is taken when it is planned, and some when it first runs.
int try_pass(const Predictor& base, const Dims& shape) {
  try {
    reshape(base, shape).forward();
    return 0;
  } catch (const ebbnet::Error&) {
    return -1;
  }
}

using Limit = LibraryTest;

TEST_F(Limit, FromTheEnvironmentFailsACallWithTheSizesAndSparesTheHandle) {
  setenv("EBB_MEMORY_LIMIT", "2M", 1);
  EXPECT_TRUE(refused(try_create(wide_dense(), row), {"EBB_MEMORY_LIMIT", "4.0 MiB", "2.0 MiB"}));
  const Predictor predictor = create(classifier(), image);
  const Floats expected = predict_pattern(predictor, image);
  EXPECT_EQ(memory_statistics().limit_bytes, 2 * mebibyte);
  for (const uint32_t side : {256, 1024}) {
    EXPECT_TRUE(refused(try_pass(predictor, {1, 3, side, side}), {"EBB_MEMORY_LIMIT", "2.0 MiB"}));
    EXPECT_THAT(predict_pattern(predictor, image), close_to(expected));
  }
  setenv("EBB_MEMORY_LIMIT", "1G", 1);
  EXPECT_EQ(try_pass(predictor, {1, 3, 256, 256}), 0);
}

TEST_F(Limit, ThatIsMalformedIsNamed) {
  setenv("EBB_MEMORY_LIMIT", "plenty", 1);
  EXPECT_TRUE(refused(try_create(tiny_dense(), {1, 3}), {"EBB_MEMORY_LIMIT", "'plenty'"}));
}

TEST_F(Limit, SetByTheProgramOverridesTheEnvironment) {
  setenv("EBB_MEMORY_LIMIT", "1M", 1);
  ebbnet::set_memory_limit(64 * mebibyte);
  EXPECT_EQ(try_create(wide_dense(), row), 0) << MXGetLastError();
}

TEST_F(Limit, HitAtAnyPointLeavesTheHandleRight) {
  const Checkpoint model = classifier();
  const Dims larger = {1, 3, 32, 32};
  const Floats expected = predict_pattern(create(model, larger), larger);
  const Predictor base = create(model, {1, 3, 4, 4});
  int failures = 0;
  for (uint64_t room = 1;; room += 2048, ++failures) {
    ebbnet::set_memory_limit(memory_statistics().tensor_bytes + room);
    if (try_pass(base, larger) == 0) break;
    ASSERT_TRUE(refused(-1, {"out of memory"}));
  }
  EXPECT_GT(failures, 2);
  ebbnet::set_memory_limit(0);
  EXPECT_THAT(predict_pattern(reshape(base, larger), larger), close_to(expected));
}

TEST_F(Limit, MakesMultiThreadHandOutNothing) {
  const Checkpoint model = one_operator("relu");
  const CreateArguments arguments(model, {1 << 18});
  ebbnet::set_memory_limit(8 * mebibyte);
  ASSERT_EQ(arguments.try_create(), 0);
  std::array<PredictorHandle, 16> handles{};
  EXPECT_TRUE(refused(arguments.pass_to(MXPredCreateMultiThread, 16, handles.data()), {"out of memory"}));
  EXPECT_THAT(handles, Each(IsNull()));
}

// While it lives, the system refuses to map more than `room` further bytes.
class AddressSpaceCap {
 public:
  explicit AddressSpaceCap(int64_t room) {
    getrlimit(RLIMIT_AS, &before_);
    const rlimit capped = {static_cast<rlim_t>(address_space_bytes() + room), before_.rlim_max};
    setrlimit(RLIMIT_AS, &capped);
  }
  AddressSpaceCap(const AddressSpaceCap&) = delete;
  AddressSpaceCap& operator=(const AddressSpaceCap&) = delete;
  ~AddressSpaceCap() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

TEST_F(Limit, OfTheSystemFailsACallWithTheSizeAndSparesTheHandle) {
  if (sanitized) GTEST_SKIP() << "a sanitizer dies when it cannot map memory";
  expect_in_child([] {
    const Predictor predictor = create(classifier(), image);
    const Floats expected = predict_pattern(predictor, image);
    const AddressSpaceCap cap(32 * mebibyte);
    EXPECT_TRUE(refused(try_pass(predictor, {16, 3, 1024, 1024}), {"out of memory", "192.0 MiB"}));
    EXPECT_TRUE(refused(try_pass(predictor, {1, 3, 1024, 1024}), {"out of memory", "MiB"}));
    EXPECT_THAT(predict_pattern(predictor, image), close_to(expected));
  });
}

TEST_F(Limit, OfTheSystemAtAnyPointOfCreationLeaksNothing) {
  if (sanitized) GTEST_SKIP() << "a sanitizer dies when it cannot map memory";
  expect_in_child([] {
    const Checkpoint model = classifier();
    const CreateArguments arguments(model, image);
    int failures = 0;
    for (int64_t room = 0;; room += 16 << 10, ++failures) {
      std::optional<AddressSpaceCap> cap(room);
      const int status = arguments.try_create();
      cap.reset();
      if (status == 0) break;
      ASSERT_TRUE(refused(status, {"out of memory"}));
      ASSERT_EQ(memory_statistics().tensor_bytes, 0U);
    }
    EXPECT_GT(failures, 0);
  });
}

}  // namespace
}  // namespace ebb::test
