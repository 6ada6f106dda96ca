#include "harness.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

namespace ebb::test {
namespace {

// Not a measure of speed: it is long enough that only a hang reaches it.
constexpr unsigned watchdog_seconds = 120;
const char* watched_test = "";

void report_hang(int /*signal*/) {
  for (const char* part : {watched_test, " hangs\n"}) {
    if (write(STDERR_FILENO, part, std::strlen(part)) < 0) break;
  }
  _exit(1);
}

}  // namespace

void LibraryTest::SetUp() {
  watched_test = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  std::signal(SIGALRM, report_hang);
  alarm(watchdog_seconds);
  unsetenv("EBB_MEMORY_LIMIT");
  // A driver keeps threads of its own once it is loaded.
  setenv("EBB_GPU", "off", 1);
  ebbnet::set_memory_limit(0);
  threads_ = running_threads();
}

void LibraryTest::TearDown() {
  alarm(0);
  EXPECT_EQ(memory_statistics().live_handles, 0U);
  EXPECT_EQ(memory_statistics().tensor_bytes, 0U);
  EXPECT_TRUE(sanitized || running_threads() == threads_) << running_threads() << " threads are left";
}

CreateArguments::CreateArguments(const Checkpoint& checkpoint, Dims shape)
    : shape_values(std::move(shape)),
      bound_values{0, static_cast<uint32_t>(shape_values.size())},
      graph(checkpoint.graph.c_str()),
      params(checkpoint.params.data()),
      params_size(static_cast<int>(checkpoint.params.size())) {}

int CreateArguments::try_create() const {
  PredictorHandle handle = nullptr;
  const int status = pass_to(MXPredCreate, &handle);
  EXPECT_EQ(handle != nullptr, status == 0);
  return status == 0 ? MXPredFree(handle) : status;
}

Predictor create(const Checkpoint& checkpoint, const Dims& shape) {
  return {checkpoint.graph, checkpoint.params, {{"data", shape}}};
}

Predictor reshape(const Predictor& predictor, const Dims& shape) {
  return predictor.reshaped({{"data", shape}});
}

int try_create(const Checkpoint& checkpoint, const Dims& shape) {
  return CreateArguments(checkpoint, shape).try_create();
}

int try_reshape(const Predictor& predictor, const Dims& shape) {
  const char* key = "data";
  const Dims bounds = {0, static_cast<uint32_t>(shape.size())};
  PredictorHandle handle = nullptr;
  const int status = MXPredReshape(1, &key, bounds.data(), shape.data(), predictor.handle(), &handle);
  return status == 0 ? MXPredFree(handle) : status;
}

Floats predict(PredictorHandle handle, const Floats& input) {
  uint32_t* dims = nullptr;
  uint32_t rank = 0;
  if (MXPredSetInput(handle, "data", input.data(), static_cast<uint32_t>(input.size())) != 0 ||
      MXPredForward(handle) != 0 || MXPredGetOutputShape(handle, 0, &dims, &rank) != 0) {
    ADD_FAILURE() << MXGetLastError();
    return {};
  }
  Floats output(element_count({dims, dims + rank}));
  EXPECT_EQ(MXPredGetOutput(handle, 0, output.data(), static_cast<uint32_t>(output.size())), 0);
  return output;
}

Floats predict(const Predictor& predictor, const Floats& input) { return predict(predictor.handle(), input); }

Floats predict_pattern(const Predictor& predictor, const Dims& shape, uint32_t seed) {
  return predict(predictor, pattern(element_count(shape), seed));
}

::testing::AssertionResult refused(int status, const std::vector<std::string>& words) {
  if (status != -1) return ::testing::AssertionFailure() << "the call returned " << status;
  const std::string message = MXGetLastError();
  for (const std::string& word : words) {
    if (message.find(word) == std::string::npos) {
      return ::testing::AssertionFailure() << '"' << word << "\" is not in: " << message;
    }
  }
  return ::testing::AssertionSuccess() << message;
}

::testing::Matcher<const Floats&> close_to(const Floats& expected) {
  return ::testing::Pointwise(::testing::FloatNear(1e-4F), expected);
}

void expect_no_growth(int warm_up, int rounds, const std::function<void(int)>& round) {
  // The most that is held after any round, since a round may end on a small shape or a large one.
  const auto most_held = [&](int first, int last) {
    EbbMemoryStatistics most{};
    for (int index = first; index < last; ++index) {
      round(index);
      const EbbMemoryStatistics now = memory_statistics();
      most.tensor_bytes = std::max(most.tensor_bytes, now.tensor_bytes);
      most.metadata_bytes = std::max(most.metadata_bytes, now.metadata_bytes);
    }
    return most;
  };
  const EbbMemoryStatistics warm = most_held(0, warm_up);
  const int64_t resident = resident_bytes();
  const EbbMemoryStatistics later = most_held(warm_up, rounds);
  EXPECT_LE(later.tensor_bytes, warm.tensor_bytes);
  EXPECT_LE(later.metadata_bytes, warm.metadata_bytes + mebibyte / 4);
  expect_resident_near(resident);
}

void expect_resident_near(int64_t before) {
  if (sanitized) return;
  EXPECT_LE(resident_bytes(), before + mebibyte);
}

void expect_in_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  ASSERT_NE(child, -1);
  if (child == 0) {
    alarm(watchdog_seconds / 2);
    EXPECT_NO_THROW(body());
    std::fflush(nullptr);
    _exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0) << "the child failed or was killed";
}

}  // namespace ebb::test
