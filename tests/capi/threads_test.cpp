// Handles among threads, and the library in a process that forks, unloads it or exits.
#include <unistd.h>

#include <array>
#include <atomic>
#include <deque>
#include <latch>
#include <mutex>
#include <thread>

#include "harness.h"

namespace ebb::test {
namespace {

const Dims image = {1, 3, 12, 12};

class Threads : public LibraryTest {
 protected:
  static constexpr int answer_count = 4;

  void SetUp() override {
    LibraryTest::SetUp();
    const Predictor alone = create(model, image);
    for (int seed = 0; seed < answer_count; ++seed) answers.push_back(predict_pattern(alone, image, seed));
  }

  // Requests differ, so that a mix-up shows.
  void serve(PredictorHandle handle, int request) const {
    const int seed = request % answer_count;
    EXPECT_THAT(predict(handle, pattern(element_count(image), seed)), close_to(answers[seed]));
  }

  const Checkpoint model = classifier();
  std::vector<Floats> answers;
};

// apache/mxnet#19159: a thread for each request grows without end, and emptying the cache from two crashes.
TEST_F(Threads, RequestThreadsLeaveNothingWhileTwoOthersEmptyTheCache) {
  Predictor base = create(model, {1, 3, 64, 64});
  expect_no_growth(25, 150, [&](int round) {
    on_threads(3, [&](int thread) {
      const Dims shape = {1, 3, 24U - round * 7 % 17, 24U - round * 5 % 19};
      if (thread == 0) predict_pattern(reshape(base, shape), shape);
      for (int i = 0; i < 20; ++i) EXPECT_EQ(MXStorageEmptyCache(1, 0), 0);
    });
    base.forward();  // so that every round is measured at the same, largest, shape
  });
}

// deepjavalibrary/djl#1110: thread-local storage makes a fixed pool of threads necessary.
TEST_F(Threads, MemoryDoesNotDependOnHowManyThreadsHaveExisted) {
  const Predictor predictor = create(model, image);
  expect_no_growth(10, sanitized ? 200 : 2000,
                   [&](int round) { std::thread([&] { serve(predictor.handle(), round); }).join(); });
}

// deepjavalibrary/djl#72: freeing what still has work in progress leaks or crashes.
TEST_F(Threads, FreeingDuringAPassNeedsNoWait) {
  const CreateArguments arguments(model, {1, 3, 32, 32});
  for (int round = 0; round < 30; ++round) {
    PredictorHandle handle = nullptr;
    ASSERT_EQ(arguments.pass_to(MXPredCreate, &handle), 0);
    std::atomic<int> freed = 0;
    std::atomic<bool> running = false;
    on_threads(3, [&](int thread) {
      if (thread == 0) {
        do {
          running = true;
          running.notify_all();
        } while (MXPredForward(handle) == 0);
        EXPECT_TRUE(refused(-1, {"already been freed"}));
      } else {
        running.wait(false);
        if (MXPredFree(handle) == 0) ++freed;
      }
    });
    EXPECT_EQ(freed, 1);
    EXPECT_EQ(memory_statistics().tensor_bytes, 0U);
  }
}

TEST_F(Threads, ACollectorFreesReshapesWhileAnotherThreadPredicts) {
  const Predictor base = create(model, image);
  std::jthread collector;
  for (int round = 0; round < 20; ++round) {
    std::vector<Predictor> garbage;
    for (int i = 0; i < 20; ++i) serve(garbage.emplace_back(reshape(base, image)).handle(), i);
    collector = std::jthread([owned = std::move(garbage)]() mutable { owned.clear(); });
  }
}

// apache/mxnet#11458: one of fifty simultaneous requests blocks for ever.
TEST_F(Threads, FiftyRequestsAtOnceAllGetTheirAnswers) {
  const Predictor shared = create(model, image);
  on_threads(50, [&](int thread) {
    serve(shared.reshaped({}).handle(), thread);
    // Calls on one handle take turns, so threads that give it the same input all get the same answer.
    serve(shared.handle(), 0);
  });
}

// apache/mxnet#14260: predictors lent from a pool deadlock in forward.
TEST_F(Threads, PooledPredictorsMoveBetweenThreads) {
  std::deque<Predictor> pool;
  for (int i = 0; i < 20; ++i) pool.push_back(create(model, image));
  std::mutex mutex;
  on_threads(10, [&](int thread) {
    for (int request = 0; request < 30; ++request) {
      std::unique_lock lock(mutex);
      Predictor borrowed = std::move(pool.front());
      pool.pop_front();
      lock.unlock();
      serve(borrowed.handle(), thread + request);
      lock.lock();
      pool.push_back(std::move(borrowed));
    }
  });
}

// apache/mxnet#3020: ten threads with a predictor each are no faster than one.
TEST_F(Threads, TenPredictorsAreInTheMiddleOfAPassAtOnce) {
  std::array<PredictorHandle, 10> handles{};
  ASSERT_EQ(CreateArguments(model, image).pass_to(MXPredCreateMultiThread, 10, handles.data()), 0);
  // No pass gets past this layer until all have reached it. Passes that took turns would hang.
  std::latch meeting(10);
  const auto meet = [](const char* name, NDArrayHandle, void* latch) {
    if (std::string_view(name) == "conv1_output") static_cast<std::latch*>(latch)->arrive_and_wait();
  };
  on_threads(10, [&](int thread) {
    ASSERT_EQ(MXPredSetMonitorCallback(handles.at(thread), meet, &meeting, false), 0);
    serve(handles.at(thread), thread);
    EXPECT_EQ(MXPredFree(handles.at(thread)), 0);
  });
  EXPECT_TRUE(meeting.try_wait());
}

// apache/mxnet#12876: MXPredFree crashes now and then while a threaded program shuts down.
TEST_F(Threads, PredictorsForEachBatchSizeAreFreedBesideALoader) {
  for (int round = 0; round < 15; ++round) {
    on_threads(5, [&](int thread) {
      if (thread == 0) return serve(create(model, image).handle(), round);
      const Dims shape = {static_cast<uint32_t>(thread), 3, 12, 12};
      EXPECT_EQ(predict_pattern(create(model, shape), shape).size(), 10U * thread);
    });
    EXPECT_EQ(memory_statistics().tensor_bytes, 0U);
  }
}

TEST_F(Threads, ChildOfAForkUsesInheritedAndNewHandles) {
  const Dims large = {2, 3, 64, 64};  // enough to start the workers, which the child will not have
  const Predictor inherited = create(model, large);
  const Floats expected = predict_pattern(inherited, large);
  expect_in_child([&] {
    EXPECT_THAT(predict_pattern(inherited, large), close_to(expected));
    serve(create(model, image).handle(), 1);
    EXPECT_EQ(MXPredFree(inherited.handle()), 0);
    EXPECT_EQ(memory_statistics().tensor_bytes, 0U);
  });
  EXPECT_THAT(predict_pattern(inherited, large), close_to(expected));
}

TEST_F(Threads, ForkIsSafeWhileOtherThreadsAreInTheLibrary) {
  if (sanitized) GTEST_SKIP() << "a child can inherit the sanitizer's own locks";
  const Predictor idle = create(model, image);
  const auto churn = [&](const std::stop_token& stop) {
    const Predictor busy = create(model, image);
    while (!stop.stop_requested()) reshape(busy, {1, 3, 4, 4}).forward();
  };
  const std::array<std::jthread, 2> others = {std::jthread(churn), std::jthread(churn)};
  for (int round = 0; round < 30; ++round) {
    expect_in_child([&] {
      serve(idle.handle(), round);
      serve(create(model, image).handle(), round);
    });
  }
}

// Each scenario is a function of host.cpp.
void expect_host_succeeds(const char* scenario, int runs) {
  for (int run = 0; run < runs; ++run) {
    expect_in_child([&] {
      // A sanitizer's heap is the host's, so there the library cannot unmap its tables when it is unloaded.
      setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
      execl(EBB_HOST, EBB_HOST, EBB_LIBRARY, scenario, nullptr);
      FAIL() << "cannot run " << EBB_HOST;
    });
  }
}

using Host = LibraryTest;

// apache/mxnet#5720: a script that has finished hangs at exit, joining worker threads.
TEST_F(Host, ExitsAtOnceWithAHandleStillLive) { expect_host_succeeds("exit", 5); }

TEST_F(Host, ExitsWhileOtherThreadsAreStillPredicting) { expect_host_succeeds("exit-busy", 10); }

TEST_F(Host, GetsErrorsFromCallsAfterTheLibraryHasShutDown) { expect_host_succeeds("call-late", 1); }

// apache/mxnet#16840: unloading the library from a threaded host crashes.
TEST_F(Host, UnloadsTheLibraryAndIsLeftAsItWas) { expect_host_succeeds("unload", 1); }

TEST_F(Host, UnloadsTheLibraryWithAHandleStillLive) { expect_host_succeeds("unload-live", 1); }

}  // namespace
}  // namespace ebb::test
