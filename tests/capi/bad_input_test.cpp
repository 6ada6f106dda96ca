// Broken files and shapes get an error that names the place and the cause, and the process lives.
#include <cstring>

#include "harness.h"

namespace ebb::test {
namespace {

using ::testing::IsEmpty;

class BadInput : public LibraryTest {
 protected:
  int with_params(const std::string& params) const { return try_create({good.graph, params}, {1, 3}); }
  int with_graph(const std::string& graph) const { return try_create({graph, good.params}, {1, 3}); }

  int with_graph_edit(const std::string& from, const std::string& to) const {
    std::string graph = good.graph;
    return with_graph(graph.replace(graph.find(from), from.size(), to));
  }

  template <class T>
  int with_params_edit(size_t offset, T value) const {
    std::string params = good.params;
    std::memcpy(&params[offset], &value, sizeof value);
    return with_params(params);
  }

  // A changed byte may be harmless. If so, the model must still run or fail cleanly.
  static void expect_survives(const Checkpoint& model) {
    try {
      create(model, {1, 3}).forward();
    } catch (const ebbnet::Error& error) {
      EXPECT_THAT(error.what(), ::testing::ContainsRegex("^[A-Za-z]+Error: .* .* "));
    }
  }

  const Checkpoint good = tiny_dense();
  const SavedArray bias = {"arg:fc_bias", {2}, bytes_of<float>({1, -1})};
};

TEST_F(BadInput, EveryTruncationNamesItsFile) {
  for (size_t size = 0; size < good.params.size(); ++size) {
    // On the heap at its exact size, where a sanitizer sees a read past the end.
    const std::vector<char> cut(good.params.data(), good.params.data() + size);
    CreateArguments arguments(good, {1, 3});
    arguments.params = cut.data();
    arguments.params_size = static_cast<int>(size);
    ASSERT_TRUE(refused(arguments.try_create(), {"the parameter file"})) << size << " bytes";
    NDListHandle list = nullptr;
    uint32_t length = 0;
    ASSERT_TRUE(
        refused(MXNDListCreate(cut.data(), arguments.params_size, &list, &length), {"the array file"}));
  }
  for (size_t size = 0; size < good.graph.size(); ++size) {
    ASSERT_TRUE(refused(with_graph(good.graph.substr(0, size)), {"the graph JSON"})) << size << " bytes";
  }
}

TEST_F(BadInput, NoChangedByteCrashesOrLeaks) {
  for (size_t index = 0; index < good.params.size(); ++index) {
    for (const char byte : {'\x00', '\x03', '\x7F', '\xFF'}) {
      Checkpoint model = good;
      model.params[index] = byte;
      expect_survives(model);
    }
  }
  for (size_t index = 0; index < good.graph.size(); ++index) {
    for (const char byte : {'0', '9', '-', '[', '"', '\xFF'}) {
      Checkpoint model = good;
      model.graph[index] = byte;
      expect_survives(model);
    }
  }
}

TEST_F(BadInput, SizesThatTheFileCannotHoldAreRefusedBeforeAllocating) {
  constexpr size_t array_count = 16;
  constexpr size_t rank = 32;
  constexpr size_t first_dim = 36;
  constexpr size_t type = 60;
  const uint64_t peak = memory_statistics().peak_tensor_bytes;
  EXPECT_TRUE(refused(with_params_edit<uint64_t>(array_count, 900'000), {"the parameter file", "900000"}));
  EXPECT_TRUE(refused(with_params_edit<int32_t>(rank, 5000), {"the parameter file", "5000"}));
  EXPECT_TRUE(refused(with_params_edit<int64_t>(first_dim, 100'000'000), {"the parameter file"}));
  EXPECT_TRUE(refused(with_params_edit<int64_t>(first_dim, int64_t{1} << 62), {"the parameter file"}));
  EXPECT_TRUE(refused(with_params_edit<int32_t>(type, 77), {"the parameter file", "77"}));
  EXPECT_EQ(memory_statistics().peak_tensor_bytes, peak);
}

TEST_F(BadInput, GitLfsPointerIsRecognised) {
  const std::string pointer =
      "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') + "\nsize 102400\n";
  EXPECT_TRUE(refused(with_params(pointer), {"the parameter file", "Git LFS"}));
  EXPECT_TRUE(refused(with_graph(pointer), {"the graph JSON", "Git LFS"}));
}

TEST_F(BadInput, SwappedFilesAreRefused) {
  EXPECT_TRUE(refused(with_params(good.graph), {"the parameter file", "JSON"}));
  EXPECT_TRUE(refused(with_graph(good.params), {"the graph JSON"}));
}

TEST_F(BadInput, UnknownOperatorIsNamed) {
  EXPECT_TRUE(refused(with_graph_edit("Activation", "Levitation"), {"Levitation"}));
}

TEST_F(BadInput, BadAttributeNamesItsNode) {
  EXPECT_TRUE(refused(with_graph_edit(R"("2")", R"("two")"), {"'fc'", "num_hidden", "two"}));
  EXPECT_TRUE(refused(with_graph_edit(R"("num_hidden": "2")", ""), {"'fc'", "num_hidden"}));
}

TEST_F(BadInput, CycleIsNamed) {
  EXPECT_TRUE(refused(with_graph_edit("[0, 0, 0]", "[4, 0, 0]"), {"cycle"}));
  EXPECT_TRUE(refused(with_graph_edit("[3, 0, 0]", "[4, 0, 0]"), {"cycle", "'relu'"}));
}

TEST_F(BadInput, IndexOutOfRangeIsNamed) {
  EXPECT_TRUE(refused(with_graph_edit("[3, 0, 0]", "[31, 0, 0]"), {"'relu'", "31"}));
  EXPECT_TRUE(refused(with_graph_edit("[3, 0, 0]", "[3, 17, 0]"), {"'relu'", "17"}));
  EXPECT_TRUE(refused(with_graph_edit("[4, 0, 0]", "[55, 0, 0]"), {"the graph JSON", "55"}));
}

TEST_F(BadInput, DeepNestingIsRefused) {
  EXPECT_TRUE(refused(with_graph_edit("{", R"({"extra": )" + std::string(1'000'000, '[')), {"64"}));
}

TEST_F(BadInput, MissingWeightIsNamed) {
  EXPECT_TRUE(refused(with_params(params_file({bias})), {"'fc_weight'", "the parameter file"}));
}

TEST_F(BadInput, WeightOfTheWrongShapeIsNamed) {
  const SavedArray weight = {"arg:fc_weight", {3, 2}, bytes_of(Floats(6))};
  EXPECT_TRUE(refused(with_params(params_file({weight, bias})), {"'fc_weight'", "(3, 2)"}));
}

TEST_F(BadInput, ShapeThatDoesNotFitNamesTheNodeAndTheInput) {
  EXPECT_TRUE(refused(try_create(classifier(), {1, 4, 8, 8}), {"'conv0'", "'data'", "(1, 4, 8, 8)"}));
  EXPECT_TRUE(refused(try_create(classifier(), {3, 8, 8}), {"'conv0'", "(3, 8, 8)"}));
  EXPECT_TRUE(refused(try_create(classifier(), {~0U, 3, ~0U, ~0U}), {"limit"}));
}

TEST_F(BadInput, MisspeltOrMissingInputIsNamed) {
  CreateArguments arguments(good, {1, 3});
  arguments.key = "image";
  EXPECT_TRUE(refused(arguments.try_create(), {"'data'"}));
  arguments.count = 0;
  EXPECT_TRUE(refused(arguments.try_create(), {"'data'"}));
}

// apache/mxnet#16275: a dimension of length zero kills the process with an arithmetic signal.
TEST_F(BadInput, ZeroDimensionGivesAnEmptyResultOrAnError) {
  for (const Checkpoint& model :
       {classifier(), detector(), one_operator("softmax"), one_operator("Flatten")}) {
    for (size_t axis = 0; axis < 4; ++axis) {
      Dims shape = {1, 3, 4, 4};
      shape[axis] = 0;
      try {
        EXPECT_THAT(predict_pattern(create(model, shape), shape), IsEmpty());
      } catch (const ebbnet::Error& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("'data'"));
      }
    }
  }
}

}  // namespace
}  // namespace ebb::test
