#include <filesystem>

#include "ebb/arrays.h"
#include "ebb/checkpoint.h"
#include "ebb/soak/shapes.h"
#include "io/npy.h"
#include "io/npz.h"
#include "workspace.h"

namespace ebb::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Tensor array_of(const Shape& shape, const std::vector<double>& values) {
  Tensor tensor = Tensor::empty({shape, DType::float64});
  std::ranges::copy(values, tensor.as<double>());
  return tensor;
}

class Command : public Workspace {
 protected:
  // The model "pair", which applies one operator to the inputs a and b.
  void write_pair(const std::string& op) const {
    write(
        "pair-symbol.json",
        R"({"nodes": [{"op": "null", "name": "a", "inputs": []}, {"op": "null", "name": "b", "inputs": []},
        {"op": ")" +
            op +
            R"(", "name": "result", "inputs": [[0, 0, 0], [1, 0, 0]]}], "arg_nodes": [0, 1], "heads": [[2, 0, 0]]})");
    write("pair.params", write_params({}));
  }
};

TEST_F(Command, FindsAModelByAnyOfItsNames) {
  for (const char* name :
       {"net-50-symbol.json", "net-50-0009.params", "net-50-0010.params", "net-50-b-0099.params"})
    write(name);
  for (const char* name : {"net-50", "net-50-", "net-50-symbol.json", "net-50-0010.params", ""}) {
    const Checkpoint found = find_checkpoint({.model = path(name)});
    EXPECT_EQ(found.graph, path("net-50-symbol.json"));
    EXPECT_EQ(found.params, path("net-50-0010.params"));
  }
  EXPECT_EQ(find_checkpoint({.model = path("net-50-0009")}).params, path("net-50-0009.params"));
  EXPECT_EQ(find_checkpoint({.model = path("net-50"), .epoch = 9}).params, path("net-50-0009.params"));
  EXPECT_THAT([&] { find_checkpoint({.model = path("net-50"), .epoch = 3}); },
              fails_with("net-50-0009.params"));
  write("other-symbol.json");
  EXPECT_THAT([&] { find_checkpoint({.model = path("")}); }, fails_with("2 models"));
}

TEST_F(Command, RunClassifiesEachHeldOutImage) {
  const Finished result = ebb("run demo demo/images/* --json");
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(result.at(text("/results/{}/outputs/0/top/0/0/label", i)),
              std::filesystem::path(result.at(text("/results/{}/files/0", i))).stem());
  }
}

TEST_F(Command, RunTakesArraysByNameByOrderOrFromAnArchive) {
  write_pair("elemwise_sub");
  const NamedTensor arrays[] = {{"b", array_of({2}, {1, 2})}, {"a", array_of({2}, {10, 30})}};
  write("b.npy", write_npy(arrays[0].tensor));
  write("a.npy", write_npy(arrays[1].tensor));
  write("both.npz", write_npz(arrays));
  for (const char* inputs : {"b=b.npy a=a.npy", "a.npy b.npy", "b.npy a=a.npy", "both.npz"}) {
    ASSERT_EQ(ebb(text("run pair {} -o out.npz", inputs)).err, "");
    const std::vector<NamedTensor> saved = read_arrays(read("out.npz"));
    EXPECT_EQ(saved.at(0).name, "result_output");
    EXPECT_THAT(to_doubles(saved[0].tensor), ElementsAre(9, 28));
  }
  EXPECT_THAT(ebb("run pair a.npy").err, HasSubstr("no file is given for the input 'b'"));
  EXPECT_EQ(ebb("run pair both.npz -o both.npz").status, exit_usage);
}

TEST_F(Command, RunJoinsPassesAndSavesAllOrNothing) {
  ASSERT_EQ(ebb("run demo demo/images/bag.png demo/images/coat.png -o out.npy").err, "");
  const std::string saved = read("out.npy");
  EXPECT_EQ(read_arrays(saved)[0].tensor.shape(), (Shape{2, 10}));
  write("cut.png", read("demo/images/bag.png").substr(0, 100));
  EXPECT_THAT(ebb("run demo demo/images/bag.png cut.png -o out.npy").err,
              HasSubstr("'cut.png': the PNG image"));
  EXPECT_EQ(read("out.npy"), saved);
}

TEST_F(Command, RunEscapesLabelsAndRefusesTheWrongNumber) {
  write("odd.txt", "0\n1\n2\n3\n4\n5\n6\n7\n\x1b[2J\n9\n");
  EXPECT_THAT(ebb("run demo demo/images/bag.png --labels odd.txt").out, HasSubstr("\\x1b[2J"));
  write("two.txt", "a\nb\n");
  EXPECT_THAT(ebb("run demo demo/images/bag.png --labels two.txt").err, HasSubstr("has 2 labels"));
}

TEST_F(Command, ErrorsAreJsonTooAndSetTheStatus) {
  const Finished absent = ebb("inspect absent --json");
  EXPECT_EQ(absent.status, exit_failure);
  EXPECT_THAT(absent.at("/error"), testing::StartsWith("there is no model 'absent'"));
  const Finished misused = ebb("--json bench demo --seconds nan");
  EXPECT_EQ(misused.status, exit_usage);
  EXPECT_EQ(misused.at("/kind"), "UsageError");
  EXPECT_THAT(ebb("bench demo", "EBB_MEMORY_LIMIT=1K").err, HasSubstr("limit"));
}

TEST_F(Command, HelpHasExamples) {
  for (const char* command : {"run", "inspect", "bench", "soak"}) {
    EXPECT_THAT(ebb(text("{} --help", command)).out, HasSubstr(text("Examples:\n  ebb {} ", command)));
  }
  EXPECT_EQ(ebb("--version --json").at("/version"), EBB_VERSION);
}

TEST_F(Command, InspectPlansAtTheHintedOrGivenShape) {
  EXPECT_EQ(ebb("inspect demo --json").at("/inputs/0/shape"), "[1,1,28,28]");
  const Finished result = ebb("inspect --shape 4,1,40,40 demo --json");
  EXPECT_EQ(result.at("/outputs/0/shape"), "[4,10]");
  EXPECT_GE(std::stoi(result.at("/memory/input_output_bytes")), 4 * 40 * 40 * 4);
}

TEST_F(Command, InspectListsWhatIsMissing) {
  write_pair("NoSuchOperator");
  const Finished pair = ebb("inspect pair --json");
  EXPECT_EQ(pair.status, exit_faults_found);
  EXPECT_EQ(pair.at("/missing_operators"), R"(["NoSuchOperator"])");
  write("bare-symbol.json", read("demo/fashion-symbol.json"));
  EXPECT_EQ(ebb("inspect bare --json").at("/missing_weights/0"), "conv1_weight");
  EXPECT_THAT(ebb("bench bare --params pair.params").err, HasSubstr("'conv1_weight'"));
}

TEST_F(Command, BenchNamesEachStep) {
  const Finished result = ebb("bench demo --runs 3 --json");
  EXPECT_EQ(result.at("/runs"), "3");
  EXPECT_THAT(result.at("/steps"), HasSubstr(R"("layer":"conv4)"));
}

TEST_F(Command, BenchCountsEachStepsWork) {
  const Finished one = ebb("bench demo --runs 1 --json");
  const Finished two = ebb("bench demo --runs 1 --json --shape 2,1,28,28");
  for (const char* key : {"/steps/0/operations", "/steps/0/activation_bytes"}) {
    EXPECT_GE(std::stod(one.at(key)), 28 * 28);  // the first step is one operation on each pixel
    EXPECT_EQ(std::stod(two.at(key)), 2 * std::stod(one.at(key)));
  }
  EXPECT_GT(std::stod(one.at("/steps/1/weight_bytes")), 0);
  EXPECT_EQ(two.at("/steps/1/weight_bytes"), one.at("/steps/1/weight_bytes"));
}

TEST_F(Command, SoakFindsEachFault) {
  const std::pair<const char*, const char*> cases[] = {
      {"pool", "kept"},    {"leak", "grew"},     {"thread", "left 1 thread"},
      {"freeze", "froze"}, {"crash", "crashed"}, {"error", "MXPredForward failed: no reason"}};
  for (const auto& [fault, finding] : cases) {
    const Finished result =
        ebb(text("soak demo --library '{}' --scenario threads --seconds 0.1 --timeout 1 --json",
                 EBB_FAULTY_LIBRARY),
            text("FAULT={}", fault));
    EXPECT_EQ(result.status, exit_faults_found) << fault;
    EXPECT_THAT(result.at("/scenarios/0/faults"), HasSubstr(finding));
  }
}

TEST_F(Command, SoakGivesLabelsTheirShapesAsMxnetNeeds) {
  const Checkpoint checkpoint = find_checkpoint({.model = demo_folder});
  const std::shared_ptr<Model> model = load_model(checkpoint, {});
  Job job{.graph = checkpoint.graph};
  choose_shapes(*model, bind_inputs(model, {}), job);
  EXPECT_THAT(job.inputs, ElementsAre("data", "softmax_label"));
  ASSERT_FALSE(job.varied.empty());
  for (const ShapeSet& shapes : job.varied) EXPECT_EQ(shapes.at(1), Shape{shapes[0][0]});
}

TEST_F(Command, SoakRefusesWhatIsNotALibrary) {
  const Finished result = ebb("soak demo --library demo/synset.txt");
  EXPECT_EQ(result.status, exit_failure);
  EXPECT_THAT(result.err, HasSubstr("cannot load the library"));
}

TEST_F(Command, SoakFindsNoFaultInOurLibrary) {
  const Finished result = ebb("soak demo --seconds 0.1 --json");
  for (int i = 0; i < 4; ++i) EXPECT_EQ(result.at(text("/scenarios/{}/end", i)), "finished");
#ifndef EBB_SANITIZED  // the sanitizers hold on to freed memory
  EXPECT_EQ(result.status, exit_success) << result.out;
#endif
}

}  // namespace
}  // namespace ebb::cli
