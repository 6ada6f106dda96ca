// The fixture and the short forms that the tests of the C API share.
#pragma once

#include <gmock/gmock.h>
#include <mxnet/c_api.h>

#include <ebbnet/predictor.hpp>

#include "checkpoints.h"
#include "process.h"

namespace ebb::test {

using ebbnet::memory_statistics;
using ebbnet::Predictor;

// Ends a test that hangs, and fails one after which a handle, a tensor's byte or a thread is left.
class LibraryTest : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

 private:
  int threads_ = 0;
};

// The arguments that every creating function takes, for a test to spoil.
struct CreateArguments {
  // It borrows the checkpoint. The one input is "data".
  CreateArguments(const Checkpoint& checkpoint, Dims shape);
  CreateArguments(const CreateArguments&) = delete;
  CreateArguments& operator=(const CreateArguments&) = delete;

  template <class Function, class... More>
  int pass_to(Function function, More... more) const {
    return function(graph, params, params_size, device, 0, count, keys, bounds, dims, more...);
  }
  // MXPredCreate's status. A predictor that it makes is freed.
  int try_create() const;

  const char* key = "data";
  Dims shape_values;
  Dims bound_values;

  const char* graph;
  const void* params;
  int params_size;
  int device = 1;
  uint32_t count = 1;
  const char** keys = &key;
  const uint32_t* bounds = bound_values.data();
  const uint32_t* dims = shape_values.data();
};

// These are for models whose one input is "data".
Predictor create(const Checkpoint& checkpoint, const Dims& shape);
Predictor reshape(const Predictor& predictor, const Dims& shape);
int try_create(const Checkpoint& checkpoint, const Dims& shape);
int try_reshape(const Predictor& predictor, const Dims& shape);
// Sets the input, runs a pass and returns the first output.
Floats predict(PredictorHandle handle, const Floats& input);
Floats predict(const Predictor& predictor, const Floats& input);
// The same with a pattern as the input.
Floats predict_pattern(const Predictor& predictor, const Dims& shape, uint32_t seed = 1);

// Whether a call failed with a message that has all the words.
::testing::AssertionResult refused(int status, const std::vector<std::string>& words);

// Equal but for rounding: how a sum is split depends on the threads that are free.
::testing::Matcher<const Floats&> close_to(const Floats& expected);

// Runs `round` for the warm-up and then for the rest, and expects the rest to have added no memory.
void expect_no_growth(int warm_up, int rounds, const std::function<void(int)>& round);

// Expects the process to hold no more than it did when it had `before`, give or take the test's own needs.
void expect_resident_near(int64_t before);

// Runs `body` in a forked process, and expects its assertions to hold there.
void expect_in_child(const std::function<void()>& body);

}  // namespace ebb::test
