// Replays the cases of tests/ops/cases, and compares each with what MXNet 1.9.1 gave.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "base/element.h"
#include "io/params.h"
#include "ops/operator.h"
#include "runtime/predictor.h"
#include "symbol/json_reader.h"

namespace ebb {
namespace {

std::filesystem::path fixtures() { return EBB_SOURCE_DIR "/tests/ops/fixtures"; }

std::vector<std::string> families() {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(fixtures())) names.insert(entry.path().stem());
  return {names.begin(), names.end()};
}

struct Case {
  std::string name;
  std::string op;
  std::string graph;
  std::vector<NamedTensor> inputs;
  std::set<size_t> weights;
  std::vector<Tensor> outputs;
  std::vector<double> tolerances;
};

std::map<std::string, Tensor> read_arrays(const std::filesystem::path& path) {
  std::ostringstream stream;
  stream << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string file = stream.str();
  std::map<std::string, Tensor> arrays;
  for (const StoredArray& array : read_params(std::as_bytes(std::span(file)))) {
    arrays[array.name] = array.load(Use::arrays);
  }
  return arrays;
}

// The scalars under each key, at any depth, in order.
struct Fields final : JsonListener {
  void value(JsonKind kind, std::string_view scalar) override {
    if (kind != JsonKind::object && kind != JsonKind::list) values[last_key].emplace_back(scalar);
  }
  void key(std::string_view name) override { last_key = name; }
  void close() override {}

  std::string last_key;
  std::map<std::string, std::vector<std::string>> values;
};

std::vector<Case> read_cases(const std::string& family) {
  const auto arrays = read_arrays(fixtures() / (family + ".params"));
  std::vector<Case> cases;
  std::ifstream lines(fixtures() / (family + ".jsonl"));
  for (std::string line; std::getline(lines, line);) {
    Fields fields;
    read_json_object(line, "a case", fields);
    Case& next = cases.emplace_back();
    next.name = fields.values["name"].front();
    next.op = fields.values["op"].back();
    // The graph is the line's last member.
    const size_t graph = line.find('{', 1);
    next.graph = line.substr(graph, line.size() - 1 - graph);
    for (size_t i = 0; i + 1 < fields.values["op"].size(); ++i) {
      next.inputs.push_back({text("in{}", i), arrays.at(text("{}/in{}", next.name, i))});
    }
    for (const std::string& index : fields.values["weights"]) next.weights.insert(std::stoul(index));
    for (const std::string& tolerance : fields.values["tolerances"]) {
      next.outputs.push_back(arrays.at(text("{}/out{}", next.name, next.outputs.size())));
      next.tolerances.push_back(std::stod(tolerance));
    }
  }
  return cases;
}

double element(const Tensor& tensor, int64_t index) {
  return visit_element(tensor.dtype(), [&]<class T>() { return convert<double>(tensor.as<T>()[index]); });
}

void expect_output(const Predictor& predictor, const Case& test, size_t index) {
  const Tensor& expected = test.outputs[index];
  const TensorType& type = predictor.output_type(index);
  ASSERT_EQ(to_string(type.shape), to_string(expected.shape())) << "output " << index;
  ASSERT_EQ(to_string(type.dtype), to_string(expected.dtype())) << "output " << index;
  const Tensor actual = Tensor::empty(type);
  predictor.get_output(index, actual.data(), type.shape.elements());
  for (int64_t i = 0; i < type.shape.elements(); ++i) {
    const double got = element(actual, i);
    const double wanted = element(expected, i);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    const double allowed = std::isfinite(wanted) ? test.tolerances[index] * (1 + std::abs(wanted)) : 0;
    ASSERT_NEAR(got, wanted, allowed) << "output " << index << ", element " << i;
  }
}

enum class Way : uint8_t { all_given, weights_in_file, monitored };

void replay(const Case& test, Way way) {
  ModelSource source;
  std::vector<NamedTensor> stored;
  std::vector<NamedTensor> given;
  std::vector<InputSpec> specs;
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    const auto& [name, tensor] = test.inputs[i];
    // A case without weights has all its inputs stored, so that the whole operator is folded.
    const bool is_weight = test.weights.empty() || test.weights.contains(i);
    // To the predict API a dimension of 0 is unknown, so only the file can supply an empty array.
    if ((way == Way::weights_in_file && is_weight) || tensor.shape().elements() == 0) {
      stored.push_back({"arg:" + name, tensor});
      continue;
    }
    given.push_back(test.inputs[i]);
    specs.push_back({name, tensor.shape()});
    source.input_types.emplace_back(name, tensor.dtype());
  }
  const std::string params = write_params(stored);
  source.graph_json = test.graph;
  source.params = std::as_bytes(std::span(params));

  Predictor predictor(std::make_shared<Model>(source), specs);
  int reports = 0;
  if (way == Way::monitored)
    predictor.set_monitor([&](const std::string&, const Tensor&) { ++reports; }, false);
  for (const auto& [name, tensor] : given)
    predictor.set_input(name, tensor.data(), tensor.shape().elements());
  predictor.forward();

  EXPECT_EQ(reports > 0, way == Way::monitored);
  ASSERT_EQ(predictor.output_count(), test.outputs.size());
  for (size_t i = 0; i < test.outputs.size(); ++i) expect_output(predictor, test, i);
}

void replay_family(const std::string& family, Way way) {
  const std::vector<Case> cases = read_cases(family);
  ASSERT_FALSE(cases.empty());
  for (const Case& test : cases) {
    SCOPED_TRACE(test.name);
    EXPECT_NO_THROW(replay(test, way));
  }
}

using OperatorCases = testing::TestWithParam<std::string>;

TEST_P(OperatorCases, MatchMxnetWithEveryInputGiven) { replay_family(GetParam(), Way::all_given); }
TEST_P(OperatorCases, MatchMxnetWithWeightsInTheFile) { replay_family(GetParam(), Way::weights_in_file); }
TEST_P(OperatorCases, MatchMxnetUnderAMonitor) { replay_family(GetParam(), Way::monitored); }

INSTANTIATE_TEST_SUITE_P(Recorded, OperatorCases, testing::ValuesIn(families()),
                         [](const auto& family) { return family.param; });

// Each line of the list names a file under tests/python, and then the operators that it tests.
std::set<const Operator*> tested_in_python() {
  std::set<const Operator*> tested;
  std::ifstream lines(EBB_SOURCE_DIR "/tests/ops/tested_in_python.txt");
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string file;
    if (!(words >> file)) continue;
    EXPECT_TRUE(std::filesystem::exists(EBB_SOURCE_DIR "/tests/python/" + file)) << file;
    for (std::string name; words >> name;) {
      EXPECT_NE(find_operator(name), nullptr) << name;
      tested.insert(find_operator(name));
    }
  }
  return tested;
}

TEST(OperatorCaseList, CoversEveryOperator) {
  std::set<const Operator*> covered = tested_in_python();
  for (const std::string& family : families()) {
    for (const Case& test : read_cases(family)) covered.insert(find_operator(test.op));
  }
  for (const Operator* op : all_operators()) {
    EXPECT_TRUE(covered.contains(op)) << op->name << " has no case in tests/ops/cases";
  }
}

}  // namespace
}  // namespace ebb
